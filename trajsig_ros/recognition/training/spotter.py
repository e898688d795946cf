"""Trains the spotter: a chain of phases for each gesture."""

from dataclasses import replace
from itertools import compress

import numpy as np

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.descriptors.catalog import Descriptor
from trajsig_ros.models.kernel import KernelMachines, fit_machine
from trajsig_ros.recognition.methods.method import Method
from trajsig_ros.recognition.spotting.chains import EXAMPLE_FRAMES, PhaseChain
from trajsig_ros.recognition.spotting.evidence import FREE_JOINING
from trajsig_ros.recognition.spotting.frames import STEP, FrameFeatures, frames_of, vigour
from trajsig_ros.recognition.spotting.phases import PhaseSpotter
from trajsig_ros.recognition.training.augmentation import stretch_of
from trajsig_ros.recognition.training.mistakes import fit_stream_classifier, with_look_alikes
from trajsig_ros.recognition.training.synthetic import Clip, Performer, phases_of
from trajsig_ros.recognition.training.training_set import TrainingSet, due_part
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.resampling import to_length

# Seconds between phases, and the most that a gesture has.
PHASE_SECONDS, MAX_PHASES = 0.25, 14
# A limb is idle in a gesture if it moves less than this share of what the busiest one does.
IDLE_SHARE = 0.35
# A still limb that lies this far (units) from where another gesture has it shows another pose.
POSED = 1.0
# Examples are copied up to COPIES times, to fill between these numbers of simulated gestures.
COPIES, SIMULATED = 10, (80, 600)
MAX_KEPT = 24
# Shares of a modest example's speed and reach that a gesture needs. One along a line needs more,
# since any move from one place to another has its shape.
LEAST_VIGOUR, STRAIGHT_VIGOUR = 0.2, (0.6, 1.0)
# Later attempts differ from the examples by at least this much, in units; and at most by this
# share of what standing still does.
LEAST_SPREAD, MOST_SPREAD = 0.2, 0.8


def fit_spotter(
    training_set: TrainingSet, descriptor: Descriptor, method: type[Method]
) -> PhaseSpotter:
    features = training_set.frame_features(descriptor)
    chains, frames = chains_and_frames(training_set, features)
    rows = features.moving(frames.parts)
    # The kernel is as wide as all gestures' frames are spread.
    width = np.sqrt(rows[frames.chains >= 0].var(axis=0).sum() + 1e-9)
    machines = []
    for number, chain in enumerate(chains):
        positive, keyframes = frames.chains == number, np.linspace(0, 1, chain.phases)
        offsets = (frames.phases[positive, None] - keyframes) / max(keyframes[1], 0.1)
        gains = features.gains(chain.used.astype(float)) / width
        machines.append(fit_machine(rows, gains, positive, np.exp(-0.5 * offsets**2)))
    spotter = PhaseSpotter(features, tuple(chains), KernelMachines.joined(machines))
    spotter = with_look_alikes(spotter, training_set.background)
    if not training_set.streams and not training_set.has_actions:
        return spotter
    classifier = fit_stream_classifier(training_set, spotter, descriptor, method)
    return replace(spotter, classifier=classifier)


def chains_and_frames(
    training_set: TrainingSet, features: FrameFeatures
) -> tuple[list[PhaseChain], Clip]:
    """A chain for each gesture and for its mirror image, and the frames that they learn from."""
    keys = [(one.segments[0].label, training_set.is_mirrored(one)) for one in training_set.examples]
    numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
    clips = [
        Clip.of(frames_of(due_part(one.trajectory, one.segments[0])), numbers[key])
        for one, key in zip(training_set.examples, keys, strict=True)
    ]
    own = [[c.parts for c in clips if c.chains[0] == number] for number in range(len(numbers))]
    limbs = training_set.layout.limbs
    chains = [
        _chain(label, own[number], _moving(own[number], limbs), features)
        for (label, _), number in numbers.items()
    ]
    chains = [
        _chain(chain.label, parts, chain.used | more, features)
        if (more := _telling(chain, chains, limbs, features)).any()
        else chain
        for chain, parts in zip(chains, own, strict=True)
    ]
    return chains, _frames(training_set, clips, numbers, Performer(features))


def _moving(examples: list[Floats], limbs: Ints) -> Bools:
    """The parts of the limbs that move in a gesture."""
    motions = [np.bincount(limbs, parts.var(axis=0).sum(axis=1)) ** 0.5 for parts in examples]
    usual = np.quantile(motions, 0.6, axis=0)
    return np.asarray((usual >= IDLE_SHARE * usual.max())[limbs])


def _telling(
    chain: PhaseChain, chains: list[PhaseChain], limbs: Ints, features: FrameFeatures
) -> Bools:
    """The parts of idle limbs that are all that tells a gesture from another: there they are held
    elsewhere, or move in a way of their own."""
    telling = np.zeros(len(limbs), bool)
    others = [c for c in chains if c.label != chain.label and c.used[chain.used].all()]
    if chain.used.all() or not others:
        return telling
    theirs = replace(chain, examples=np.array([other.examples[0] for other in others]))
    for other in compress(others, theirs.distances(chain.examples[0], features) < chain.spread):
        if chain.joining(example := other.examples[0], features) < FREE_JOINING:
            offset = (example - chain.calmed(example, features)).mean(axis=0) / features.unit
            telling |= other.used | (np.bincount(limbs, (offset**2).sum(axis=1)) > POSED**2)[limbs]
    return telling & ~chain.used


def _chain(label: str, examples: list[Floats], used: Bools, features: FrameFeatures) -> PhaseChain:
    duration = STEP * float(np.median([len(parts) - 1 for parts in examples]))
    phases = int(np.clip(round(duration / PHASE_SECONDS) + 1, 3, MAX_PHASES))
    rows = np.unique(np.linspace(0, len(examples) - 1, MAX_KEPT).round().astype(int))
    kept = np.array([to_length(examples[row], EXAMPLE_FRAMES) for row in rows])
    paths = kept[:, :, used].reshape(len(kept), EXAMPLE_FRAMES, -1)
    variances = np.linalg.svd(paths - paths.mean(axis=1, keepdims=True), compute_uv=False) ** 2
    straight = np.median(variances[:, 0] / (variances.sum(axis=1) + 1e-18))
    least = np.quantile([vigour(examples[row][:, used]) for row in rows], 0.2, axis=0)
    least *= LEAST_VIGOUR + straight**2 * (np.array(STRAIGHT_VIGOUR) - LEAST_VIGOUR)
    chain = PhaseChain(label, phases, duration, kept, used, least + 1e-9)
    apart = np.array([chain.distances(examples[row], features) for row in rows[:12]])
    others = apart[~np.eye(len(apart), len(rows), dtype=np.bool_)]
    typical = np.median(others) if len(others) else LEAST_SPREAD
    if features.anchored and chain.is_path(features):
        # However the examples differ, to stand still among their places is not the gesture.
        still = chain.distances(kept.mean(axis=(0, 1))[None].repeat(2, axis=0), features)
        typical = min(typical, MOST_SPREAD * np.median(still))
    return replace(chain, spread=float(np.hypot(typical, LEAST_SPREAD)))


def _frames(
    training_set: TrainingSet,
    clips: list[Clip],
    numbers: dict[tuple[str, bool], int],
    performer: Performer,
) -> Clip:
    """The real streams; and while gestures are few, copies of those and a simulated stream."""
    random = np.random.default_rng(0)
    real = [_labelled(stream, numbers, training_set) for stream in training_set.streams]
    in_streams = sum(len(stream.segments) for stream in training_set.streams)
    copies = min(SIMULATED[1] // max(in_streams, 1), COPIES // 2)
    everything = real + [performer.varied(clip, 0.0) for clip in real * copies]
    isolated = len(clips) - in_streams
    count = max(int(np.clip(COPIES * isolated, *SIMULATED)), min(isolated, MAX_KEPT * len(numbers)))
    # Each gesture equally often, and each of its examples in turn.
    each = [[clip for clip in clips if clip.chains[0] == number] for number in numbers.values()]
    turns = range(max(count // len(each), 3))
    shuffled = [[own[row] for row in random.permutation(len(own))] for own in each]
    gestures = [own[turn % len(own)] for own in shuffled for turn in turns]
    longest = 1.5 * float(training_set.durations.max())
    background = training_set.background + [pose.trajectory for pose in training_set.poses]
    stretches = sum(motion.duration for motion in background) / longest + len(background)
    others = [
        Clip.of(frames_of(stretch_of(background[row % len(background)], longest, random)))
        for row in range(min(round(COPIES * stretches), max(SIMULATED[1] // 2, len(background))))
    ]
    everything += performer.stream(gestures, others)
    parts = np.concatenate([clip.parts for clip in everything])
    return Clip(
        parts + random.normal(0, 0.005 * training_set.layout.unit, parts.shape),
        np.concatenate([clip.chains for clip in everything]),
        np.concatenate([clip.phases for clip in everything]),
    )


def _labelled(
    stream: Recording, numbers: dict[tuple[str, bool], int], training_set: TrainingSet
) -> Clip:
    clip, zero = Clip.of(frames_of(stream.trajectory)), stream.trajectory.times[0]
    for segment in stream.segments:
        ends = due_part(stream.trajectory, segment).times[[0, -1]]
        first, last = np.rint((ends - zero) / STEP).astype(int)
        if len(parts := clip.parts[rows := slice(first, last + 1)]) > 1:
            clip.chains[rows] = numbers[segment.label, training_set.is_mirrored(stream)]
            clip.phases[rows] = phases_of(parts)
    return clip
