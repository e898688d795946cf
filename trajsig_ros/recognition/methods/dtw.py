"""Solution 1: the nearest template under dynamic time warping (Wu and Li 2009, section 4.1)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from trajsig_ros.arrays import Floats, Ints, check_shape
from trajsig_ros.errors import TrajsigError
from trajsig_ros.models.dtw import Templates, barycentre_alignment, match_occluded
from trajsig_ros.models.mixture import fit_cluster
from trajsig_ros.recognition.methods.method import Method
from trajsig_ros.recognition.methods.standardising import Standardiser
from trajsig_ros.trajectory.resampling import to_length

FRAMES = 50
BAND = 0.2
# Matching time grows with the templates, so a larger class keeps this many, evenly through it.
MOST_TEMPLATES = 64
ALIGNING_ROUNDS = 3
# A reference's components are narrow in time and wide in the features, so that it keeps its detail.
TIME_FLOOR, FEATURE_FLOOR = 0.01**2, 0.3


@dataclass(frozen=True, eq=False)
class NearestWarp(Method):
    """`NearestWarp()` is an empty database; it needs no training, only examples to be added."""

    templates: Templates | None = None
    classes: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    standardiser: Standardiser | None = None

    def __post_init__(self) -> None:
        check_shape("the templates' classes", self.classes, len(self.templates or ()))
        if self.classes.dtype.kind != "i" or self.classes.min(initial=0) < 0:
            raise TrajsigError("the templates' classes must be 0, 1, ...")

    @classmethod
    def fit(
        cls,
        descriptions: Sequence[Floats],
        classes: Ints,
        blocks: Sequence[int],
        generalise: bool = False,
    ) -> "NearestWarp":
        """Keep the examples or, to `generalise`, one GMR reference a class (section 5.4)."""
        standardiser = Standardiser.fit(descriptions, blocks)
        templates, owners = [], []
        for label, group in enumerate(standardiser.by_class(descriptions, classes)):
            if generalise:
                kept = [_reference(group, blocks)]
            else:
                rows = np.linspace(0, len(group) - 1, min(len(group), MOST_TEMPLATES))
                kept = [to_length(group[round(row)], FRAMES) for row in rows]
            templates += kept
            owners += [label] * len(kept)
        return cls(Templates.of(templates), np.array(owners), standardiser)

    def with_example(self, description: Floats, label: int) -> "NearestWarp":
        """This database with one more template, of an old class or a new one."""
        known = list(self.templates or ())
        templates = Templates.of([*known, to_length(self._standard(description), FRAMES)])
        return replace(self, templates=templates, classes=np.append(self.classes, label))

    def scores(self, description: Floats) -> Floats:
        """Minus the root mean square difference from each class's nearest template."""
        if self.templates is None:
            return np.zeros(0)
        query = to_length(self._standard(description), FRAMES)
        return self._best(self.templates.distances(query, BAND) / np.sqrt(query.size))

    def occluded_scores(self, description: Floats, seen: float) -> Floats:
        """`scores` by minimal variance matching, when only the share `seen` was in view."""
        if not 0 < seen <= 1:
            raise TrajsigError(f"the share that was seen must be above 0 and at most 1, not {seen}")
        query = to_length(self._standard(description), max(round(seen * FRAMES), 1))
        distances = [match_occluded(query, template).distance for template in self.templates or ()]
        return self._best(np.array(distances) / np.sqrt(query.size))

    def _standard(self, description: Floats) -> Floats:
        return self.standardiser(description) if self.standardiser else description

    def _best(self, distances: Floats) -> Floats:
        scores = np.full(self.classes.max(initial=-1) + 1, -np.inf)
        np.maximum.at(scores, self.classes, -distances)
        return scores


def _reference(examples: Sequence[Floats], blocks: Sequence[int]) -> Floats:
    """GMR over examples warped onto their mean; unaligned, their peaks would average away."""
    aligned = barycentre_alignment([to_length(e, FRAMES) for e in examples], BAND, ALIGNING_ROUNDS)
    parts = []
    for block in np.split(aligned, np.cumsum(blocks)[:-1], axis=2):
        cluster = fit_cluster(list(block), floor=[TIME_FLOOR] + [FEATURE_FLOOR] * block.shape[2])
        parts.append(cluster.regress(np.linspace(0.0, 1.0, FRAMES)).mean)
    return np.hstack(parts)
