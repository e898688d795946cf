"""Hands or a body in one view, with depth, or in several views."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import cv2
import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.tracking.detectors.detector import Caption, Detection, Images
from trajsig_ros.tracking.detectors.landmarks.arms import Arms
from trajsig_ros.tracking.detectors.landmarks.following import TAKE_UP, SubjectFollower
from trajsig_ros.tracking.detectors.landmarks.model import LandmarkModel, Sighting
from trajsig_ros.tracking.detectors.landmarks.networks import as_complex
from trajsig_ros.tracking.detectors.landmarks.subjects import (
    MAX_MISFIT,
    Figure,
    Operator,
    Subject,
    matched,
)
from trajsig_ros.tracking.drawing import BLACK, WHITE
from trajsig_ros.tracking.geometry.camera import Camera
from trajsig_ros.tracking.geometry.fusion import RELIEF_NOISE, Fit, fit_depth
from trajsig_ros.tracking.images import Pixels

# Changes within the noise are averaged over this many seconds; larger ones pass at once.
SHAPE_SECONDS, DISTANCE_SECONDS = 0.06, 0.15
# The share by which one camera's guess at the distance wavers.
DISTANCE_NOISE = 0.12
# Depth that makes a subject larger or smaller than this is that of something else.
MAX_SIZE = 2.0
# Blue, green and red of a left hand or a body, and of a right hand.
COLOURS = ((255, 190, 60), (60, 170, 255))
_AROUND = np.array([0, 1, -1, 1j, -1j, 0.7 + 0.7j, 0.7 - 0.7j, -0.7 + 0.7j, -0.7 - 0.7j])


class LandmarkDetector:
    """`pixels` are those of the fitted points, so that any view's rays meet in them."""

    def __init__(self, new_model: Callable[[], LandmarkModel], arms: Arms) -> None:
        self._new_model, self._model, self._arms = new_model, new_model(), arms
        # One for each view, so that the views can run at once.
        self._models = [self._model]
        self._cameras: Sequence[Camera] = ()
        self._present: list[Subject] = []
        self.finish()

    @property
    def names(self) -> tuple[str, ...]:
        return self._model.names

    @property
    def confidences(self) -> dict[str, float]:
        titles = self._model.titles
        found = {
            titles[subject.slot or 0]: max(s.presence for s in subject.figure.sightings.values())
            for subject in self._present
        }
        return dict.fromkeys(titles, 0.0) | found

    def calibrate(self, cameras: Sequence[Camera]) -> None:
        self._cameras = cameras
        self._models += [self._new_model() for _ in cameras[len(self._models) :]]
        self.finish()

    def step(self, moment: Images) -> list[Detection]:
        model, stamp, count = self._model, moment.stamps[0], len(self._cameras)
        images = [_checked(image) for image in moment.images[:count]]
        figures = matched(self._sightings(stamp, images), model.noise)
        placed = [self._completed(f, images) for f in figures if len(f.views) >= min(count, 2)]
        are_apart = partial(self._arms.are_apart, stamp, images)
        self._present = self._operator.step(stamp, placed, are_apart)
        kept = [subject.figure for subject in self._present]
        if count > 1:
            # What only one camera sees may be about to come into another's view.
            kept += [figure for figure in figures if len(figure.views) == 1]
        for number, follower in enumerate(self._followers):
            sightings = [figure.sightings[number] for figure in kept if number in figure.sightings]
            follower.kept = sightings[: len(model.titles)]
        depth = moment.images[count] if len(moment.images) > count else None
        rows = np.full((len(model.titles), len(self.names) // len(model.titles), 5), np.nan)
        rows[..., 3], self._size = 0, math.nan
        for subject in self._present:
            rows[subject.slot] = self._located(subject, depth, images[0].shape[1])
        table = rows.reshape(-1, 5)
        positions = table[:, :3].copy()
        pixels = np.stack([camera.project(positions) for camera in self._cameras], axis=1)
        sizes = np.array([image.shape[1::-1] for image in images])
        # Limbs that no camera sees are made up, and wave about as much as real ones.
        made_up = ~(_is_inside(pixels, sizes).any(axis=1) | model.essential)
        positions[made_up], pixels[made_up], table[made_up, 3:] = np.nan, np.nan, (0, np.nan)
        stamps, frame = (stamp,) * count, moment.frames[0]
        return [
            Detection(
                stamps,
                frame,
                self.names,
                pixels,
                table[:, 3],
                None,
                positions,
                table[:, 4],
                self._size,
            )
        ]

    def advance(self, now: float) -> list[Detection]:
        return []

    def finish(self) -> list[Detection]:
        self._followers = list(map(SubjectFollower, self._models[: len(self._cameras)]))
        self._operator = Operator(self._model)
        self._present = []
        return []

    def draw(self, picture: Pixels, lefts: Sequence[int]) -> list[Caption]:
        """Each skeleton, in the views that were used for it."""
        captions = []
        for subject in self._present:
            slot = subject.slot or 0
            name = self._model.titles[slot]
            for number, sighting in subject.figure.sightings.items():
                shifted = sighting.pixels + lefts[number]
                points = np.column_stack([shifted.real, shifted.imag]).round().astype(np.int32)
                bones = points[np.array(self._model.bones)]
                cv2.polylines(picture, list(bones), False, BLACK, 4, cv2.LINE_AA)
                cv2.polylines(picture, list(bones), False, COLOURS[slot], 2, cv2.LINE_AA)
                for joint in bones.reshape(-1, 2).tolist():
                    cv2.circle(picture, joint, 2, WHITE, -1)
                left, top = np.maximum(bones.min(axis=(0, 1)) - (0, 10), 14).tolist()
                captions.append((f"{name} {sighting.presence:.2f}", left, top))
        return captions or [("nobody in view", 8, len(picture) - 10)]

    def warm_up(self) -> None:
        if len(self._model.titles) > 1:
            self._arms.model()

    def _sightings(self, stamp: float, images: Sequence[Pixels]) -> list[Figure]:
        complete = len(self._present) == len(self._model.titles)
        idle = not any(follower.kept for follower in self._followers)
        first, *others = (
            partial(follower.step, stamp, image, complete, idle)
            for follower, image in zip(self._followers, images, strict=True)
        )
        with ThreadPoolExecutor() as pool:
            running = list(map(pool.submit, others))
            views = [first(), *(view.result() for view in running)]
        singles = [
            Figure.seen(number, self._cameras[number], sighting)
            for number, sightings in enumerate(views)
            for sighting in sightings
        ]
        # A lens model has no rays far outside of its image.
        return [single for single in singles if np.isfinite(single.fit.points).all()]

    def _completed(self, figure: Figure, images: Sequence[Pixels]) -> Figure:
        """With the other views in which the model finds it where it must be."""
        for number, (camera, image) in enumerate(zip(self._cameras, images, strict=True)):
            if number in figure.views:
                continue
            expected = camera.project(figure.fit.points)
            if _is_inside(expected, image.shape[1::-1]).mean() < 0.5:
                continue
            sighting = self._followers[number].measure(
                image, self._model.region(as_complex(expected))
            )
            if sighting.presence > TAKE_UP:
                both = figure.joined(Figure.seen(number, camera, sighting), self._model.noise)
                figure = both if both.fit.misfit < MAX_MISFIT else figure
        return figure

    def _located(self, subject: Subject, depth: Pixels | None, width: int) -> Floats:
        """A row for each name: x, y, z, confidence and reprojection error."""
        figure, noise = subject.figure, self._model.noise
        fit, errors = figure.fit, np.full(len(figure.fit.points), np.nan)
        if len(figure.views) > 1:
            misses = [
                abs(as_complex(self._cameras[number].project(fit.points)) - sighting.pixels) ** 2
                for number, sighting in figure.sightings.items()
            ]
            errors = np.sqrt(np.mean(misses, axis=0))
        elif depth is None:
            distance = float(figure.views[0].ranges.mean())
            gain = _gain(
                distance / subject.distance - 1, DISTANCE_NOISE, subject.interval / DISTANCE_SECONDS
            )
            subject.distance = (
                distance
                if math.isnan(gain)
                else distance + (1 - gain) * (subject.distance - distance)
            )
            fit = replace(fit, points=figure.views[0].points(subject.distance / distance))
        else:
            view = figure.views[0]
            surface = _surface(depth, figure.sightings[0], noise / 2, depth.shape[1] / width)
            surface /= view.rays @ self._cameras[0].rotation[:, 2]
            measured = fit_depth(view, surface + self._model.flesh, noise)
            self._size = measured.size if measured else self._size
            if measured and 1 / MAX_SIZE < measured.size < MAX_SIZE:
                fit, subject.size = measured, measured.size
            else:
                # With no depth on it, as too near the camera, its last size tells its distance.
                fit = Fit(view.points(subject.size), subject.size)
        centre = fit.points.mean(axis=0)
        shape = fit.points - centre
        if subject.shape is not None and np.isfinite(subject.shape).all():
            moved = np.linalg.norm(shape - subject.shape, axis=1, keepdims=True)
            gain = _gain(moved, RELIEF_NOISE * noise * fit.size, subject.interval / SHAPE_SECONDS)
            shape = subject.shape + gain * (shape - subject.shape)
        subject.shape = shape
        confidences = np.max([view.confidences for view in figure.views.values()], axis=0)
        confidences *= math.isfinite(fit.size)
        return self._model.named(np.column_stack([centre + shape, confidences, errors]))


def _is_inside(pixels: Floats, size: Any) -> Any:
    return ((pixels >= 0) & (pixels < size)).all(axis=-1)


def _gain(change: Any, noise: float, elapsed: float) -> Any:
    """How much of a change to take, after this many time constants."""
    return 1 - np.exp(-elapsed - (change / noise) ** 2)


def _surface(depth: Pixels, sighting: Sighting, radius: float, zoom: float) -> Floats:
    """The depth (m) at each point: a low quantile around it, because a finger's edge is thin."""
    spots = (sighting.pixels[:, None] + _AROUND * radius * sighting.scale + 0.5 + 0.5j) * zoom
    rows, columns = np.floor(spots.imag).astype(int), np.floor(spots.real).astype(int)
    inside = (rows >= 0) & (rows < depth.shape[0]) & (columns >= 0) & (columns < depth.shape[1])
    values = depth[rows * inside, columns * inside] * (1.0 if depth.dtype.kind == "f" else 0.001)
    valid = inside & (values > 0) & (values < np.inf)
    ordered = np.sort(np.where(valid, values, np.nan), axis=1).astype(np.float64)
    return ordered[np.arange(len(ordered)), valid.sum(axis=1) // 3]


def _checked(image: Pixels) -> Pixels:
    if image.dtype != np.uint8 or image.shape[2:] not in ((), (3,)) or image.ndim < 2:
        raise TrajsigError(
            f"an image is (height, width) or (height, width, 3) bytes, not {image.shape}"
        )
    return (
        cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else np.ascontiguousarray(image)
    )
