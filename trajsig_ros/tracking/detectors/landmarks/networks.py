"""Running a model on a square region of an image, and the single-shot detectors."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.extras import require_extra
from trajsig_ros.tracking.detectors.landmarks.weights import model_bytes
from trajsig_ros.tracking.images import Pixels

MAX_PROPOSALS = 4


class Region(NamedTuple):
    """A square in an image. Pixels are complex numbers u + iv here, so that a product turns them.

    `across` is the square's top edge, from left to right.
    """

    centre: complex
    across: complex

    @property
    def size(self) -> float:
        return abs(self.across)

    def distance(self, other: "Region") -> float:
        """How far a corner is from the other's, at most, in sizes."""
        turned = abs(self.across - other.across) / math.sqrt(2)
        return (abs(self.centre - other.centre) + turned) / self.size


class Network:
    """A model that takes red, green and blue from `low` to 1."""

    def __init__(self, name: str, folder: Path, low: float = 0.0) -> None:
        require_extra("landmarks", "ai_edge_litert", "tracking hands or a body")
        from ai_edge_litert.interpreter import Interpreter

        content = model_bytes(name, folder)
        with _no_banner():
            self._model = Interpreter(model_content=content, num_threads=1)
            self._model.allocate_tensors()
        (entry,) = self._model.get_input_details()
        self.side, self._input = int(entry["shape"][1]), self._model.tensor(entry["index"])
        self._outputs = [entry["index"] for entry in self._model.get_output_details()]
        self._low = low

    def run(self, image: Pixels, region: Region, border: int = cv2.BORDER_REPLICATE) -> None:
        step = region.across / self.side
        corner = region.centre - step * (1 + 1j) * (self.side - 1) / 2
        to_image = np.array(
            [[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(image, to_image, (self.side,) * 2, flags=flags, borderMode=border)
        tensor = self._input()[0]
        tensor[:] = cv2.cvtColor(crop, cv2.COLOR_BGR2RGB)
        tensor *= (1 - self._low) / 255
        if self._low:
            tensor += self._low
        # LiteRT refuses to run while an array points into its memory.
        del tensor
        self._model.invoke()

    def output(self, index: int) -> Any:
        return self._model.get_tensor(self._outputs[index])[0]

    def in_image(self, points: Floats, region: Region) -> Any:
        """From x and y in the model's input to pixels."""
        return region.centre + (as_complex(points) / self.side - (0.5 + 0.5j)) * region.across


class Proposer(Network):
    """A single-shot detector, with `layers` of anchors: each a stride, and how many a cell."""

    def __init__(
        self, name: str, folder: Path, low: float, min_score: float, layers: dict[int, int]
    ) -> None:
        super().__init__(name, folder, low)
        self._min_score = min_score
        cells = [
            ((np.indices((self.side // stride,) * 2)[::-1].reshape(2, -1).T + 0.5) * stride, count)
            for stride, count in layers.items()
        ]
        self._anchors = np.vstack([np.repeat(centres, count, 0) for centres, count in cells])

    def propose(self, image: Pixels, window: Region) -> Iterator[tuple[float, Any]]:
        """Each object's size, and its centre followed by its key points; the surest first."""
        self.run(image, window, cv2.BORDER_CONSTANT)
        scores = sigmoid(self.output(1)[:, 0])
        likely = np.flatnonzero(scores > self._min_score)
        rows, scores = self.output(0)[likely], scores[likely]
        sizes = rows[:, 2:4].max(axis=1) * window.size / self.side
        offsets = np.delete(rows, (2, 3), axis=1).reshape(-1, rows.shape[1] // 2 - 1, 2)
        points = self.in_image(offsets + self._anchors[likely, None], window)
        for _ in range(MAX_PROPOSALS):
            if not scores.any():
                return
            best = scores.argmax()
            weights = scores * (np.abs(points[:, 0] - points[best, 0]) <= abs(sizes[best]) / 2)
            yield float(weights @ sizes / weights.sum()), weights @ points / weights.sum()
            scores = scores - weights


def as_complex(points: Floats) -> Any:
    return points[..., 0].astype(np.float64) + 1j * points[..., 1]


def sigmoid(logits: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(logits / 2)


@contextmanager
def _no_banner() -> Iterator[None]:
    """LiteRT's native code announces itself on standard error, and has no switch for that."""
    kept = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
