"""Who is who: matching sightings between views, and from one frame to the next."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations, product

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.tracking.detectors.landmarks.model import LandmarkModel, Sighting
from trajsig_ros.tracking.geometry import rays
from trajsig_ros.tracking.geometry.camera import Camera
from trajsig_ros.tracking.geometry.fusion import Fit, View, fit_views

# Views whose misfit is larger, in units of the model's noise, do not show the same subject.
MAX_MISFIT = 5.0
# Seconds for which a lost subject keeps its place, so that no bystander takes it.
MEMORY = 1.0
# A hand's side is judged over this many seconds, and changes only for this much more evidence.
SIDE_SECONDS, SIDE_MARGIN = 0.7, 0.4
# One person's hands are at most this far apart (m).
MAX_HAND_SPAN = 1.7


@dataclass(frozen=True, eq=False)
class Figure:
    """One subject at one moment, by the number of each camera that sees it."""

    sightings: Mapping[int, Sighting]
    views: Mapping[int, View]
    fit: Fit

    @classmethod
    def seen(cls, number: int, camera: Camera, sighting: Sighting) -> "Figure":
        pixels = sighting.pixels
        directions = rays.directions(camera.packed, pixels.view(np.float64).reshape(-1, 2))
        # Radians a pixel, here in the image.
        pitch = math.sqrt(directions.var(axis=0).sum() / pixels.var())
        relief = sighting.relief - sighting.relief.mean()
        ranges = (1 / pitch + relief) / sighting.scale
        view = View(camera.centre, directions, ranges, sighting.confidences)
        return cls({number: sighting}, {number: view}, Fit(view.points(), 1.0))

    @property
    def rightness(self) -> float:
        return sum(sighting.rightness for sighting in self.sightings.values()) / len(self.sightings)

    def joined(self, other: "Figure", noise: float) -> "Figure":
        views = {**self.views, **other.views}
        sightings = {**self.sightings, **other.sightings}
        return Figure(sightings, views, fit_views(list(views.values()), noise))

    def distance(self, other: "Figure") -> float:
        """Across the images that both are in (m); and more if one looks larger than the other."""
        pairs = [(own, other.sightings[n]) for n, own in self.sightings.items() if n in other.views]
        apart = (a.distance(b) + abs(math.log(a.scale / b.scale)) / 3 for a, b in pairs)
        return min(apart, default=0.0)


def matched(singles: Sequence[Figure], noise: float) -> list[Figure]:
    """Figures of one view each, joined where their geometry agrees; the best pairs first."""
    pairs = {
        (a, b): a.joined(b, noise)
        for a, b in combinations(singles, 2)
        if a.views.keys() != b.views.keys()
    }
    # Two hands side by side lie on the same epipolar lines, and only their sides tell them apart.
    costs = {(a, b): pairs[a, b].fit.misfit + abs(a.rightness - b.rightness) for a, b in pairs}
    groups = {single: single for single in singles}
    for a, b in sorted(pairs, key=costs.__getitem__):
        first, second = groups[a], groups[b]
        if pairs[a, b].fit.misfit < MAX_MISFIT and first.views.keys().isdisjoint(second.views):
            both = pairs[a, b] if (first, second) == (a, b) else first.joined(second, noise)
            if both.fit.misfit < MAX_MISFIT:
                groups = {s: both if g in (first, second) else g for s, g in groups.items()}
    return list(dict.fromkeys(groups.values()))


class Subject:
    """A hand or a body over time. `slot` is 0 for a left hand or a body, and 1 for a right hand."""

    def __init__(self, stamp: float, figure: Figure) -> None:
        self.figure, self.seen, self.interval = figure, stamp, math.inf
        self.rightness, self._count = figure.rightness, 1
        self.slot: int | None = None
        # What the last frame gave, for steadying the next.
        self.size = math.nan
        self.distance = math.nan
        self.shape: Floats | None = None

    def update(self, stamp: float, figure: Figure) -> None:
        self.figure, self.seen, self.interval = figure, stamp, stamp - self.seen
        self._count += 1
        gain = max(1 / self._count, 1 - math.exp(-self.interval / SIDE_SECONDS))
        self.rightness += gain * (figure.rightness - self.rightness)


class Operator:
    """The body, or the hands, of one person: the nearest when they came into view."""

    def __init__(self, model: LandmarkModel) -> None:
        self._model = model
        self._subjects: list[Subject] = []
        self._bystanders: deque[Subject] = deque(maxlen=4)

    def step(
        self, stamp: float, figures: Sequence[Figure], are_apart: Callable[[Figure, Figure], bool]
    ) -> list[Subject]:
        """The subjects among these figures. `are_apart` says that two hands are two people's."""
        self._subjects = [s for s in self._subjects if stamp - s.seen <= MEMORY]
        others = list(figures)
        for subject, figure in self._continued(stamp, figures):
            subject.update(stamp, figure)
            others.remove(figure)
        others.sort(key=lambda f: (len(f.views), max(s.scale for s in f.sightings.values())))
        for figure in reversed(others):
            if (
                len(self._subjects) < len(self._model.titles)
                and self._belongs(figure)
                and not any(are_apart(s.figure, figure) for s in self._subjects if s.seen == stamp)
            ):
                self._subjects.append(Subject(stamp, figure))
            else:
                self._bystanders.append(Subject(stamp, figure))
        present = [subject for subject in self._subjects if subject.seen == stamp]
        slots = max(
            permutations(range(len(self._model.titles)), len(present)),
            key=lambda slots: sum(
                subject.rightness * (slot - 0.5) + SIDE_MARGIN * (slot == subject.slot)
                for subject, slot in zip(present, slots, strict=True)
            ),
        )
        self._subjects = present + [
            s for s in self._subjects if s not in present and s.slot not in slots
        ]
        for subject, slot in zip(present, slots, strict=True):
            subject.slot = slot
        return present

    def _continued(self, stamp: float, figures: Sequence[Figure]) -> list[tuple[Subject, Figure]]:
        """The cheapest way for each subject to go on as one of the figures, or as none."""
        reach = self._model.reach
        bystanders = [other.figure for other in self._bystanders if stamp - other.seen <= MEMORY]

        def cost(subject: Subject, figure: Figure | None) -> float:
            if figure is None:
                return reach
            moved = subject.figure.distance(figure)
            if any(other.distance(figure) + reach / 4 < moved for other in bystanders):
                return math.inf
            return moved + 0.4 * reach * max(-subject.rightness * figure.rightness, 0)

        ways = [
            list(zip(self._subjects, way, strict=True))
            for way in product([*figures, None], repeat=len(self._subjects))
            if all(way.count(figure) < 2 for figure in figures)
        ]
        best = min(ways, key=lambda way: sum(cost(*pair) for pair in way))
        return [(subject, figure) for subject, figure in best if figure]

    def _belongs(self, figure: Figure) -> bool:
        """Whether this can be the other hand of the same person."""
        return all(
            subject.rightness * figure.rightness < 0.8
            and math.dist(subject.figure.fit.points[0], figure.fit.points[0])
            < MAX_HAND_SPAN * figure.fit.size
            for subject in self._subjects
        )
