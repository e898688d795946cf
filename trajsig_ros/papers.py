"""The experiments of the two papers: Auslan (Wu and Li 2009) and MSRC-12 (Shao et al. 2018)."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from typing import Any, TypeVar

import numpy as np

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.descriptors.catalog import Descriptor
from trajsig_ros.descriptors.joint_invariants import joint_invariants
from trajsig_ros.descriptors.lrfb import LRFB_WIDTH, PAPER_WIDTH, describe_lrfb
from trajsig_ros.descriptors.signature import SIGNATURE_COLUMNS, describe_signature
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.io.native import HANDS
from trajsig_ros.recognition.methods.dtw import NearestWarp
from trajsig_ros.recognition.methods.fourier import Fourier
from trajsig_ros.recognition.methods.fv_svm import FisherSvm
from trajsig_ros.recognition.methods.gmm_bayes import GmmBayes
from trajsig_ros.recognition.methods.mahalanobis import Mahalanobis
from trajsig_ros.recognition.methods.method import Method
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.recording import Recording, cut_gestures
from trajsig_ros.trajectory.types import Trajectory

Item = TypeVar("Item")
CLASS_COUNTS = (2, 4, 8)
UNSMOOTHED = Preprocessing(points=HANDS, smoothing="none")
# The paper's smoother: at 100 Hz this window is level 3 of db5.
WAVELET = replace(UNSMOOTHED, smoothing="wavelet", smoothing_window=0.08)
KINECT = Preprocessing(points=HANDS, smoothing_window=0.25)
# The paper's four values a point, where the `signature` descriptor has them at two scales.
paper_signature = partial(describe_signature, scales=(4.5,))


@dataclass(frozen=True)
class Solution:
    """A row of a table. `published` are the paper's accuracies, and `published_ms` its times."""

    name: str
    describe: Callable[[Trajectory], Floats]
    fit: Callable[[Sequence[Floats], Ints, Sequence[int]], Method]
    blocks: tuple[int, ...] = (len(SIGNATURE_COLUMNS),) * len(HANDS)
    preprocessing: Preprocessing = UNSMOOTHED
    published: tuple[float, ...] = ()
    published_ms: tuple[float, ...] = ()

    def varied(self, name: str, **changes: Any) -> "Solution":
        return replace(self, name=name, published=(), published_ms=(), **changes)


@dataclass(frozen=True, eq=False)
class Result:
    """One figure. Accuracies are in per cent, and `confusion` has shares by true class."""

    solution: str
    labels: tuple[str, ...]
    confusion: Floats = field(repr=False)
    milliseconds: float
    published: float | None = None
    published_ms: float | None = None

    @property
    def accuracy(self) -> float:
        tested = self.confusion.sum(axis=1) > 0
        return 100 * float(self.confusion.diagonal()[tested].mean())


def _positions(trajectory: Trajectory) -> Floats:
    return trajectory.positions.reshape(len(trajectory), -1)


def _at_every_sample(trajectory: Trajectory) -> Floats:
    curves = np.ascontiguousarray(trajectory.positions.transpose(1, 0, 2))
    return np.hstack([joint_invariants(xyz, 0.0, 0.0) for xyz in curves])


def auslan_solutions(ablations: bool = False) -> Iterator[Solution]:
    """The rows of Tables 1 and 2, then what this package does beyond them."""
    generalised = partial(NearestWarp.fit, generalise=True)
    table = [
        Solution(
            "1 DTW",
            paper_signature,
            generalised,
            published=(92.03, 87.52, 81.19),
            published_ms=(730, 1245, 2286),
        ),
        Solution(
            "2 Mahalanobis",
            paper_signature,
            Mahalanobis.fit,
            published=(89.12, 84.39, 77.27),
            published_ms=(121, 127, 138),
        ),
        Solution(
            "3 GMM-Bayes",
            paper_signature,
            GmmBayes.fit,
            published=(92.73, 88.58, 83.02),
            published_ms=(163, 187, 191),
        ),
    ]
    yield from table
    yield Solution(
        "4 Fourier",
        _positions,
        Fourier.fit,
        (6,),
        published=(87.98, 75.74, 63.85),
        published_ms=(145, 162, 179),
    )
    for row in table:
        blocks = Descriptor("signature").blocks(len(HANDS))
        yield row.varied(f"{row.name}, two scales", describe=describe_signature, blocks=blocks)
    motion = Descriptor("motion", anchored=True)
    yield Solution("GMM-Bayes on motion", motion.describe, GmmBayes.fit, motion.blocks(len(HANDS)))
    for row in table if ablations else ():
        name, one_hand = row.name, replace(UNSMOOTHED, points=HANDS[1:])
        yield row.varied(f"{name}, right hand only", preprocessing=one_hand, blocks=row.blocks[1:])
        yield row.varied(f"{name}, wavelet smoother first", preprocessing=WAVELET)
        yield row.varied(f"{name}, tails kept", describe=partial(paper_signature, compress=False))
        yield row.varied(
            f"{name}, idle hand not faded", describe=partial(paper_signature, idle_share=0.0)
        )
        yield row.varied(
            f"{name}, raw at every sample", describe=_at_every_sample, preprocessing=WAVELET
        )


def msrc12_solutions(ablations: bool = False) -> Iterator[Solution]:
    fit = partial(FisherSvm.fit, components=64, pyramid=(1, 2, 4, 8), plain=True)
    row = Solution("LRFb, FV-SVM", describe_lrfb, fit, (2 * LRFB_WIDTH,), KINECT, (90.38,))
    yield row
    if ablations:
        yield row.varied("width 8", describe=partial(describe_lrfb, width=PAPER_WIDTH))
        yield row.varied("nearest key points", describe=partial(describe_lrfb, nearest=True))
        yield row.varied("frames even in time", describe=partial(describe_lrfb, pace=0.0))
        yield row.varied("no smoothing", preprocessing=UNSMOOTHED)
        yield row.varied("view-invariant", describe=partial(describe_lrfb, view_invariant=True))


def run_auslan(
    recordings: Sequence[Recording], solution: Solution, splits: int = 5, draws: int = 100
) -> list[Result]:
    """Section 5.4: half of each sign's samples train, and random sets of classes compete.

    All classes are fitted once for each split, and the draws choose among their scores. Every
    solution gets the same splits and draws.
    """
    gestures, classes, names = _gestures(recordings)
    counts = [count for count in CLASS_COUNTS if count <= len(names)]
    if not counts or np.bincount(classes).min() < 2:
        raise TrajsigError("the Auslan experiment needs two signs or more, and two samples of each")
    described, describing = _described(gestures, solution)
    random = np.random.default_rng(0)
    confusions = {count: np.zeros((count, count)) for count in counts}
    for _ in range(splits):
        training = np.zeros(len(classes), bool)
        for label in range(len(names)):
            rows = np.flatnonzero(classes == label)
            training[random.permutation(rows)[: len(rows) // 2]] = True
        scores, _ = _test_scores(solution, described, classes, training)
        for count, confusion in confusions.items():
            for _ in range(draws):
                drawn = random.choice(len(names), count, replace=False)
                confusion += _confusion(scores, classes[~training], drawn) / (splits * draws)
    results = []
    for index, (count, confusion) in enumerate(confusions.items()):
        # The time of a query depends on how many classes the model has.
        rows = np.flatnonzero(classes < count)
        few = [described[row] for row in rows]
        _, scoring = _test_scores(solution, few, classes[rows], training[rows])
        labels = tuple(f"c{number + 1}" for number in range(count))
        published = (
            values[index] if values else None
            for values in (solution.published, solution.published_ms)
        )
        results.append(Result(solution.name, labels, confusion, describing + scoring, *published))
    return results


def run_msrc12(recordings: Sequence[Recording], solution: Solution) -> list[Result]:
    """Section III-C: odd people train and even people test."""
    gestures, classes, names = _gestures(recordings)
    training = np.array([gesture.subject.endswith(tuple("13579")) for gesture in gestures], bool)
    if training.all() or len(set(classes[training])) < max(len(names), 2):
        raise TrajsigError(
            "the MSRC-12 experiment needs each gesture from an odd-numbered person, to train on, "
            "and an even-numbered person to test"
        )
    described, describing = _described(gestures, solution)
    scores, scoring = _test_scores(solution, described, classes, training)
    confusion = _confusion(scores, classes[~training], np.arange(len(names)))
    return [Result(solution.name, names, confusion, describing + scoring, *solution.published)]


def _gestures(recordings: Sequence[Recording]) -> tuple[list[Recording], Ints, tuple[str, ...]]:
    gestures = list(cut_gestures(recordings))
    names, classes = np.unique([one.segments[0].label for one in gestures], return_inverse=True)
    return gestures, classes, tuple(names.tolist())


def _described(gestures: Sequence[Recording], solution: Solution) -> tuple[list[Floats], float]:
    def describe(gesture: Recording) -> Floats:
        with error_context(gesture.name):
            return solution.describe(solution.preprocessing.apply(gesture.trajectory))

    return _timed(describe, gestures)


def _test_scores(
    solution: Solution, described: Sequence[Floats], classes: Ints, training: Bools
) -> tuple[Floats, float]:
    examples = list(compress(described, training))
    model = solution.fit(examples, classes[training], solution.blocks)
    scores, each = _timed(model.scores, list(compress(described, ~training)))
    return np.array(scores), each


def _timed(work: Callable[[Item], Floats], items: Sequence[Item]) -> tuple[list[Floats], float]:
    """The results, and the CPU milliseconds for each once any compiling is over."""
    work(items[0])
    start = time.process_time()
    results = [work(item) for item in items]
    return results, 1e3 * (time.process_time() - start) / len(items)


def _confusion(scores: Floats, truth: Ints, competing: Ints) -> Floats:
    choices = scores[:, competing].argmax(axis=1)
    counts = np.array(
        [np.bincount(choices[truth == one], minlength=len(competing)) for one in competing]
    )
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
