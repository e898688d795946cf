"""One camera's picture of a still room and of moving balls, traced through its lens."""

from typing import NamedTuple

import cv2
import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.tracking.geometry.camera import Camera
from trajsig_ros.tracking.images import Pixels

WALL_DEPTH = 3.0
TOWARDS_LIGHT = np.array([-0.4, -0.6, -0.69], np.float32)
# Depth noise at one metre (m), and the share of depth pixels that are holes.
DEPTH_NOISE = 0.002
DEPTH_HOLES = 0.05


class Ball(NamedTuple):
    """`path` is (moments, 3): where the centre is in the course of the exposure."""

    path: Floats
    radius: float
    colour: Floats


class Shot(NamedTuple):
    colour: Pixels
    depth: Pixels | None
    visible: list[float]


def paint(hue: float, saturation: float, value: float) -> Floats:
    """Blue, green and red of a colour on OpenCV's HSV scales."""
    hsv = np.array([[[hue, saturation, value]]], np.uint8)
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)[0, 0].astype(np.float32)


class Renderer:
    """Add the panels from far to near, finish the room, and then shoot."""

    def __init__(
        self, camera: Camera, blur: float, noise: float, random: np.random.Generator
    ) -> None:
        self._camera, self._blur, self._random = camera, blur, random
        height, width = camera.height, camera.width
        self._rays = self._trace_rays()
        self._room = np.empty((height, width, 3), np.uint8)
        self._room[:] = np.linspace(165, 115, height)[:, None, None] * (0.95, 1, 1.03)
        self._depth = np.full((height, width), WALL_DEPTH, np.float32)
        # Each frame takes a stretch of these at random, which is far quicker than new numbers.
        grain = random.standard_normal(2 * self._room.size, np.float32)
        self._noise = np.clip(np.rint(128 + noise * grain), 0, 255).astype(np.uint8)
        self._depth_noise = 1000 + 1000 * DEPTH_NOISE * grain[: 2 * self._depth.size]
        self._depth_noise[random.random(len(self._depth_noise)) < DEPTH_HOLES] = 0

    def _trace_rays(self) -> Pixels:
        """(height, width, 3) directions with z = 1, by fixed-point inversion of the lens."""
        camera = self._camera
        (fx, _, cx), (_, fy, cy), _ = camera.matrix.tolist()
        k1, k2, p1, p2 = camera.distortion[:4].tolist()
        v, u = np.indices((camera.height, camera.width), np.float32)
        x, y = seen_x, seen_y = (u - cx) / fx, (v - cy) / fy
        for _ in range(12):
            r2 = x * x + y * y
            radial = 1 + r2 * (k1 + k2 * r2)
            x, y = (
                (seen_x - 2 * p1 * x * y - p2 * (r2 + 2 * x * x)) / radial,
                (seen_y - 2 * p2 * x * y - p1 * (r2 + 2 * y * y)) / radial,
            )
        rays = cv2.transform(np.dstack([x, y, np.ones_like(x)]), camera.rotation)
        return rays / rays[..., 2:]

    def add_panel(self, centre: Floats, half_size: Floats, colour: Floats) -> None:
        x, y, z = (centre - self._camera.centre).tolist()
        inside = (np.abs(self._rays[..., 0] * z - x) < half_size[0]) & (
            np.abs(self._rays[..., 1] * z - y) < half_size[1]
        )
        self._room[inside] = colour
        self._depth[inside] = z

    def finish_room(self, still: list[Ball]) -> None:
        self._room = self._blurred(self._room)
        for ball in still:
            self._draw(ball, self._room, self._depth)

    def shoot(self, balls: list[Ball], light: float, depth: bool) -> Shot:
        image, distances = self._room.copy(), self._depth.copy() if depth else None
        visible = [0.0] * len(balls)
        drawn: list[tuple[int, tuple[slice, slice], Floats, float]] = []
        for index in np.argsort([-ball.path[0, 2] for ball in balls]):
            if (result := self._draw(balls[index], image, distances)) is None:
                continue
            for _, box, cover, _ in drawn:
                nearer = np.zeros(self._depth.shape, np.float32)
                nearer[result[0]] = result[1]
                cover *= 1 - nearer[box]
            drawn.append((index, *result))
        for index, _, cover, area in drawn:
            visible[index] = min(float(cover.sum()) / area, 1.0)
        cv2.addWeighted(image, light, self._stretch(self._noise, image), 1, -128, dst=image)
        if distances is None:
            return Shot(image, None, visible)
        distances *= self._stretch(self._depth_noise, distances)
        return Shot(image, (distances + 0.5).astype(np.uint16), visible)

    def _stretch(self, bank: Pixels, like: Pixels) -> Pixels:
        start = self._random.integers(like.size)
        return bank[start : start + like.size].reshape(like.shape)

    def _blurred(self, image: Pixels) -> Pixels:
        return cv2.GaussianBlur(image, (0, 0), self._blur) if self._blur else image

    def _draw(
        self, ball: Ball, image: Pixels, distances: Pixels | None
    ) -> tuple[tuple[slice, slice], Floats, float] | None:
        """Paint the ball. Returns its box, how it covers that, and its whole area."""
        path = (ball.path - self._camera.centre).astype(np.float32)
        box = self._box(path, ball.radius)
        if box is None:
            return None
        rays = self._rays[box]
        lengths = np.sqrt(np.einsum("ijk,ijk->ij", rays, rays))
        unit = rays / lengths[..., None]
        along = np.moveaxis(unit @ path.T, -1, 0)
        missed = np.sqrt(np.maximum((path**2).sum(1)[:, None, None] - along**2, 0))
        pixel = path[0, 2] / self._camera.focal_length
        covers = np.clip((ball.radius - missed) / pixel + 0.5, 0, 1)
        hits = along - np.sqrt(np.maximum(ball.radius**2 - missed**2, 0))
        facing = hits * (unit @ TOWARDS_LIGHT) - (path @ TOWARDS_LIGHT)[:, None, None]
        shades = 0.55 + 0.45 * np.clip(facing / ball.radius, 0, 1)
        cover = self._blurred(covers.mean(0, dtype=np.float32))
        shade = self._blurred((covers * shades).mean(0, dtype=np.float32))
        image[box] = image[box] * (1 - cover[..., None]) + shade[..., None] * ball.colour + 0.5
        if distances is not None:
            solid = covers[len(path) // 2] > 0.5
            distances[box][solid] = (hits[len(path) // 2] / lengths)[solid]
        cut = max(cover[[0, -1]].max(), cover[:, [0, -1]].max()) > 0.5
        return box, cover, np.pi * (ball.radius / pixel) ** 2 if cut else max(cover.sum(), 1.0)

    def _box(self, path: Floats, radius: float) -> tuple[slice, slice] | None:
        camera = self._camera
        own = path @ camera.rotation
        if not (own[:, 2] > np.maximum(2 * radius, np.hypot(own[:, 0], own[:, 1]) / 1.1)).all():
            return None
        still = np.zeros(3)
        pixels = cv2.projectPoints(own, still, still, camera.matrix, camera.distortion)[0][:, 0]
        reach = 1.3 * radius * camera.focal_length / own[:, 2].min() + 3 * self._blur + 2
        left, top = np.maximum(pixels.min(0) - reach, 0).astype(int)
        right, bottom = np.minimum(pixels.max(0) + reach, (camera.width, camera.height)).astype(int)
        return (slice(top, bottom), slice(left, right)) if left < right and top < bottom else None
