"""The spotter: frames are matched with each gesture's phases, and paths join the matches."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from trajsig_ros.arrays import Floats, Ints, check_shape
from trajsig_ros.errors import TrajsigError
from trajsig_ros.models.kernel import KernelMachines
from trajsig_ros.recognition.calibration import CalibratedClassifier
from trajsig_ros.recognition.spotting.chains import PhaseChain
from trajsig_ros.recognition.spotting.frames import LAGS, STEP, FrameFeatures
from trajsig_ros.recognition.spotting.paths import STRETCH, Paths, gap_costs
from trajsig_ros.recognition.spotting.spotter import RecognizerSettings
from trajsig_ros.trajectory.resampling import interpolate
from trajsig_ros.trajectory.types import Trajectory

if TYPE_CHECKING:
    from trajsig_ros.recognition.model import GestureModel
    from trajsig_ros.recognition.spotting.peaks import PeakDecoder

# A phase that is matched better than this cannot make up for another that is missing.
BEST_MATCH = 1.2


@dataclass(frozen=True, eq=False)
class Frame:
    """The paths at one time. Each array is (chains, phases): how well this frame `matches` the
    phase, the score of the best path that is in it now, and when that path began.

    Decoders at several sensitivities mostly weigh the same candidates, and share the `verdicts`.
    """

    stream: Trajectory
    time: float
    matches: Floats
    scores: Floats
    starts: Floats
    verdicts: dict[tuple[float, ...], tuple[float, str]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class PhaseSpotter:
    """`machines` has one machine for each of the `chains`, with an output for each phase.

    If it learnt from streams, `classifier` knows gestures as it cuts them, and its own mistakes.
    """

    features: FrameFeatures
    chains: tuple[PhaseChain, ...]
    machines: KernelMachines
    classifier: CalibratedClassifier | None = None

    def __post_init__(self) -> None:
        if not self.chains:
            raise TrajsigError("a spotter must have gestures")
        phases = max(chain.phases for chain in self.chains)
        check_shape("the phases' weights", self.machines.weights, len(self.chains), phases, None)

    @cached_property
    def last_phases(self) -> tuple[Ints, Ints]:
        """Indexes a frame's arrays where the chains end."""
        return np.arange(len(self.chains)), np.array([chain.phases - 1 for chain in self.chains])

    @cached_property
    def span(self) -> float:
        return STRETCH * max(chain.duration for chain in self.chains) + (LAGS[-1] + 2) * STEP

    @property
    def typical_duration(self) -> float:
        return float(np.median([chain.duration for chain in self.chains]))

    def scorer(self) -> "PhaseScorer":
        return PhaseScorer(self)

    def decoder(self, model: "GestureModel", settings: RecognizerSettings) -> "PeakDecoder":
        from trajsig_ros.recognition.spotting.peaks import PeakDecoder

        return PeakDecoder(self, model, settings)


class PhaseScorer:
    def __init__(self, spotter: PhaseSpotter) -> None:
        self._spotter, self._first = spotter, np.nan
        costs = gap_costs(np.array([chain.gap for chain in spotter.chains]))
        self._paths = Paths(costs, spotter.machines.weights.shape[1])

    def score(self, stream: Trajectory) -> list[Frame]:
        """The frames since the last call. They lie STEP apart, whatever the stream's rate."""
        done, spotter = self._paths.frames, self._spotter
        if not done:
            self._first = float(stream.times[0])
        count = int((stream.times[-1] - self._first) / STEP + 0.25) + 1 - done
        if count <= 0:
            return []
        times = self._first + STEP * np.arange(done - LAGS[-1], done + count)
        features = spotter.features.moving(interpolate(stream.times, stream.positions, times))
        matches = spotter.machines(features[-count:])
        scores, starts = path_scores(self._paths, matches)
        return [
            Frame(stream, min(time, float(stream.times[-1])), *arrays)
            for time, *arrays in zip(
                times[-count:].tolist(),
                matches,
                scores,
                self._first + STEP * starts,
                strict=True,
            )
        ]


def path_scores(paths: Paths, matches: Floats) -> tuple[Floats, Ints]:
    """A path's score is the mean of its matches' roots, squared, so that poor ones weigh more."""
    means, starts = paths.extend(np.sqrt(np.minimum(np.maximum(matches, 0), BEST_MATCH)))
    return np.maximum(means, 0) ** 2, starts
