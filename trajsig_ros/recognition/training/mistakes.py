"""Learning from the spotter's own cuts and false alarms."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from trajsig_ros.arrays import Bools
from trajsig_ros.descriptors.catalog import Descriptor
from trajsig_ros.recognition.calibration import CalibratedClassifier
from trajsig_ros.recognition.methods.method import Method
from trajsig_ros.recognition.spotting.chains import EXAMPLE_FRAMES
from trajsig_ros.recognition.spotting.evidence import cut_out
from trajsig_ros.recognition.spotting.frames import STEP, frames_of
from trajsig_ros.recognition.spotting.paths import Paths, gap_costs
from trajsig_ros.recognition.spotting.peaks import FLOOR
from trajsig_ros.recognition.spotting.phases import PhaseSpotter, path_scores
from trajsig_ros.recognition.training.classifiers import fit_classifier
from trajsig_ros.recognition.training.training_set import TrainingSet, due_part
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.resampling import to_length
from trajsig_ros.trajectory.types import Trajectory

# A path that ends this near (s) to when a gesture is due has found that gesture.
ON_TIME = 0.6
# False alarms that are kept, for each example and at least.
MISTAKES, LEAST_MISTAKES = 0.3, 100
LOOK_ALIKES = 24


def fit_stream_classifier(
    training_set: TrainingSet, spotter: PhaseSpotter, descriptor: Descriptor, method: type[Method]
) -> CalibratedClassifier:
    cuts = replace(training_set, examples=[], streams=[], background=[*training_set.background])
    for example in training_set.isolated:
        motion = due_part(example.trajectory, example.segments[0])
        cuts.examples.append(replace(example, trajectory=motion))
    mistakes = [one for stream in training_set.streams for one in _cut(stream, spotter, cuts)]
    mistakes.sort(key=lambda mistake: -mistake[0])
    count = max(round(MISTAKES * len(cuts.examples)), LEAST_MISTAKES)
    extra = [search.motion(row, chain, True) for _, search, row, chain in mistakes[:count]]
    return fit_classifier(cuts, descriptor, method, extra)[0]


def with_look_alikes(spotter: PhaseSpotter, background: Sequence[Trajectory]) -> PhaseSpotter:
    """Each chain keeps the motions in `background` that it comes nearest to taking for its own."""
    searches, chains = [_Search(spotter, _at_rest_after(one)) for one in background], []
    for number, chain in enumerate(spotter.chains):
        peaks = [
            (search.scores[row, number], search, row)
            for search in searches
            for row in np.flatnonzero(search.peaks(FLOOR / 3)[:, number]).tolist()
        ]
        peaks.sort(key=lambda peak: -peak[0])
        cuts = [search.motion(row, number) for _, search, row in peaks[:LOOK_ALIKES]]
        kept = [to_length(cut.positions, EXAMPLE_FRAMES) for cut in cuts]
        chains.append(
            replace(chain, examples=np.array([*chain.examples, *kept]), unwanted=len(kept))
        )
    return replace(spotter, chains=tuple(chains))


def _at_rest_after(motion: Trajectory) -> Trajectory:
    rows = np.append(np.arange(len(motion)), -1)
    return replace(motion.take(rows), times=np.append(motion.times, motion.times[-1] + ON_TIME))


class _Search:
    """The score of each chain at each frame of a whole recording."""

    def __init__(self, spotter: PhaseSpotter, whole: Trajectory) -> None:
        self._spotter, self._whole = spotter, whole
        matches = spotter.machines(spotter.features.moving(frames_of(whole)))
        paths = Paths(gap_costs(np.array([c.gap for c in spotter.chains])), matches.shape[2])
        ends = (slice(None), *spotter.last_phases)
        self.scores, self._starts = (values[ends] for values in path_scores(paths, matches))
        self.times = whole.times[0] + STEP * np.arange(len(matches))

    def peaks(self, floor: float) -> Bools:
        highest = maximum_filter1d(self.scores, 2 * round(ON_TIME / STEP) - 1, axis=0)
        return np.asarray((self.scores > floor) & (self.scores == highest))

    def motion(self, row: int, chain: int, in_context: bool = False) -> Trajectory:
        span, spotter = (self.times[self._starts[row, chain]], self.times[row]), self._spotter
        return cut_out(self._whole, span, spotter.chains[chain], spotter.features, in_context)


def _cut(
    stream: Recording, spotter: PhaseSpotter, cuts: TrainingSet
) -> list[tuple[float, _Search, int, int]]:
    """Adds the stream's gestures to `cuts`, and gives its other peaks with their scores."""
    search = _Search(spotter, stream.trajectory)
    times, false = search.times, search.peaks(FLOOR)
    for segment in stream.segments:
        labelled = due_part(stream.trajectory, segment)
        own = np.array([chain.label == segment.label for chain in spotter.chains])
        due = abs(times - labelled.times[-1]) <= ON_TIME
        found = search.scores * np.outer(due, own)
        row, chain = map(int, np.unravel_index(found.argmax(), found.shape))
        gesture = search.motion(row, chain, True) if found.max() > FLOOR else labelled
        cuts.examples.append(replace(stream, trajectory=gesture, segments=(segment,)))
        false[due] = False
        if segment.action is None:
            within = (times >= segment.start) & (times <= segment.end + 2 * ON_TIME)
            false[np.outer(within, own)] = False
    return [(search.scores[row, chain], search, row, chain) for row, chain in np.argwhere(false)]
