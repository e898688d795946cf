"""Trains the spotter on windows of a simulated stream and of any labelled recordings."""

from collections.abc import Sequence

import numpy as np

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.descriptors.catalog import Descriptor
from trajsig_ros.descriptors.motion import blocks, describe_windows
from trajsig_ros.models.fisher import FisherEncoder
from trajsig_ros.models.linear import fit_softmax, softmax
from trajsig_ros.recognition.material import Material
from trajsig_ros.recognition.practice import simulated_stream, varied_stream
from trajsig_ros.recognition.spotter import MAX_WINDOW, Spotter, WindowEncoder
from trajsig_ros.trajectory.activity import window_measures
from trajsig_ros.trajectory.recording import Recording

COMPONENTS = 8
PYRAMID = (4,)
# The windows' lengths span the examples' durations, times these, for quicker and slower people.
WINDOW_COUNT = 10
# Up to an action time, gestures are told apart by what led to it, so short windows mislead.
LENGTHS, EARLY_LENGTHS = (0.6, 1.6), (1.2, 2.2)
# A lot has this many windows: whole gestures, begun ones and neither, in these shares.
LOT = 4096
SHARES = (0.15, 0.1, 0.75)
LOTS, MAX_LOTS = 9, 45
REAL_GESTURES_A_LOT = 45
GESTURES_A_LOT = 110
# When a gesture is due (s), around its action time or after its end.
ACTION_SPAN = (-0.15, 0.4)
AFTER_END = 0.3
UNSURE = -1


def fit_spotter(material: Material, descriptor: Descriptor) -> Spotter:
    random = np.random.default_rng(0)
    durations = np.array(
        [example.segments[0].due - example.segments[0].start for example in material.examples]
    )
    ends = np.quantile(durations, (0.05, 0.95)) * (
        EARLY_LENGTHS if material.has_actions else LENGTHS
    )
    ends = np.clip(ends + np.array([0, 0.2]), 0.05, MAX_WINDOW)
    lengths = np.geomspace(ends[0], ends[1], WINDOW_COUNT)
    size, duration = float(np.median(material.reaches)), float(np.median(durations))
    min_reach = max(0.25 * float(np.quantile(material.reaches, 0.05)), 0.05 * size)

    def lesson(stream: Recording, count: int) -> tuple[Floats, Ints]:
        windows, outputs = choose_windows(stream, count, material.labels, lengths, random)
        times, positions = stream.trajectory.times, stream.trajectory.positions
        measures = window_measures(times, positions, windows)
        moving = measures[:, 0] > min_reach
        return encoder.encode(times, positions, windows[moving], measures[moving]), outputs[moving]

    def lot() -> tuple[Floats, Ints]:
        """With real streams, most of the windows come from those."""
        parts = 6 if material.streams else 1
        simulated = simulated_stream(material, GESTURES_A_LOT // parts, descriptor.anchored, random)
        lessons = [lesson(simulated, LOT // parts)]
        if material.streams:
            rows = random.permutation(len(material.streams))[:GESTURES_A_LOT]
            lessons.append(
                lesson(
                    varied_stream([material.streams[row] for row in rows], random),
                    LOT - LOT // parts,
                )
            )
        vectors, outputs = (np.concatenate(column) for column in zip(*lessons, strict=True))
        order = random.permutation(len(outputs)) if material.streams else slice(None)
        return vectors[order], outputs[order]

    stream = simulated_stream(material, GESTURES_A_LOT, descriptor.anchored, random)
    sample = describe_windows(
        stream.trajectory.times,
        stream.trajectory.positions,
        choose_windows(stream, 1000, material.labels, lengths, random)[0],
        descriptor.anchored,
        descriptor.view_invariant,
        brief=True,
    )
    fisher = FisherEncoder.fit(
        sample, blocks(len(stream.trajectory.names), brief=True), COMPONENTS, PYRAMID
    )
    typical = np.array([size, duration, 2 * size / duration])
    encoder = WindowEncoder(fisher, typical, descriptor.anchored, descriptor.view_invariant)

    classes = len(material.labels)
    real = sum(len(stream.segments) for stream in material.streams)
    lots = max(LOTS, classes // 8, min(real // REAL_GESTURES_A_LOT, MAX_LOTS))
    linear = fit_softmax((lot() for _ in range(lots)), lots, 2 * classes + 1)
    vectors, outputs = lot()
    chances = softmax(vectors @ linear.weights.T + linear.bias)[:, :classes].max(axis=1)
    return Spotter(encoder, linear, lengths, min_reach, _threshold(chances, outputs < classes))


def _threshold(chances: Floats, whole: Bools) -> float:
    """From fresh windows: above nearly all non-gestures, unless that loses too many gestures."""
    quiet = np.quantile(np.append(chances[~whole], 0), 0.985)
    keen = np.quantile(np.append(chances[whole], 1), 0.15)
    return float(np.clip(min(quiet, keen), 0.45, 0.7))


def choose_windows(
    stream: Recording,
    count: int,
    labels: Sequence[str],
    lengths: Floats,
    random: np.random.Generator,
) -> tuple[Floats, Ints]:
    """About `count` windows in random order, and the output that each should give."""
    times = stream.trajectory.times
    ends = times[random.integers(len(times), size=15 * count)]
    starts = ends - lengths[0] * (lengths[-1] / lengths[0]) ** random.random(len(ends))
    outputs = _wanted_outputs(stream, starts, ends, labels)
    kinds = outputs // len(labels)
    rows = np.concatenate(
        [np.flatnonzero(kinds == kind)[: int(share * count)] for kind, share in enumerate(SHARES)]
    )
    random.shuffle(rows)
    return np.column_stack([starts[rows], ends[rows]]), outputs[rows]


def _wanted_outputs(stream: Recording, starts: Floats, ends: Floats, labels: Sequence[str]) -> Ints:
    """Windows that nearly fit a gesture are UNSURE: it does no harm whether they fire or not."""
    neither = 2 * len(labels)
    outputs = np.full(len(starts), neither)
    begins, dues = np.array([(segment.start, segment.due) for segment in stream.segments]).T
    timed = np.array([segment.action is not None for segment in stream.segments])
    classes = np.array([labels.index(segment.label) for segment in stream.segments])
    latest = np.searchsorted(begins, ends) - 1
    for row in (np.maximum(latest, 0), np.maximum(latest - 1, 0)):
        span = np.maximum(dues - begins, 0.05)[row]
        # Where a gesture with an action time begins is vague, so its windows may fit less tightly.
        lead = (begins[row] - starts) / span / np.where(timed[row], 2.5, 1.0)
        lag = ends - dues[row]
        first = np.where(timed[row], ACTION_SPAN[0], -0.03 * span)
        last = np.where(timed[row], ACTION_SPAN[1], AFTER_END)
        almost = first - np.where(timed[row], 0.3, 0.12 * span)
        aligned, near = (lead > -0.08) & (lead < 0.25), (lead > -0.2) & (lead < 0.6)
        outputs[(outputs == neither) & near & (lag > almost) & (lag < last + 0.25)] = UNSURE
        begun = aligned & (lag > -0.7 * span) & (lag <= almost)
        outputs[begun] = len(labels) + classes[row][begun]
        whole = aligned & (lag > first) & (lag < last)
        outputs[whole] = classes[row][whole]
    return outputs
