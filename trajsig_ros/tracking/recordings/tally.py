"""What came of a recording's frames."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from trajsig_ros.trajectory.types import Sample

logger = logging.getLogger(__name__)


@dataclass
class Tally:
    """`frames` came in, on the fullest stream. `errors` has each sample's reprojection error.

    `watch` is shown the images of one video or of a bag, and the detector that has just seen them.
    """

    frames: int = 0
    errors: list[float] = field(default_factory=list)
    watch: Callable[[Sequence[Any], Any], None] | None = None

    def sample_of(self, result: Any) -> Sample:
        """The sample in a tracker's or a triangulator's result."""
        if isinstance(result, Sample):
            return result
        if known := sorted(filter(math.isfinite, result.errors.tolist())):
            self.errors.append(known[len(known) // 2])
        return result.sample

    def report_unpaired(
        self, source: object, streams: Sequence[object], received: Sequence[int], paired: int
    ) -> None:
        # A recording may well start or stop between the two frames of a pair.
        if self.frames - paired > 2:
            counts = ", ".join(f"{name} has {n}" for name, n in zip(streams, received, strict=True))
            logger.warning(
                "%s: %d of %d frames found no partner in time (%s)",
                *(source, self.frames - paired, self.frames, counts),
            )
