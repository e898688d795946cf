"""What a landmark model is, and what it tells about one image."""

from dataclasses import dataclass
from typing import Any, Protocol

from trajsig_ros.arrays import Bools, Floats, Ints
from trajsig_ros.tracking.detectors.landmarks.networks import Region
from trajsig_ros.tracking.images import Pixels


@dataclass(frozen=True, eq=False)
class Sighting:
    """One hand or body in one image.

    `pixels` are complex. `relief` is how far each point lies behind the others, in pixels, and
    `scale` is the pixels that a metre takes at that distance, if the subject is of average size.
    `region` is where to look next. `rightness` runs from -1 for a person's left hand to 1.
    `sides` is the recent way from each point's opposite to it (m), and `overruled` is for how many
    seconds the model has seen them exchanged.
    """

    pixels: Any
    relief: Floats
    scale: float
    confidences: Floats
    presence: float
    region: Region
    rightness: float = 0.0
    sides: Any = 0j
    overruled: float = 0.0

    def distance(self, other: "Sighting") -> float:
        """The mean distance between their points across the image, in metres."""
        return float(abs(self.pixels - other.pixels).mean()) / max(self.scale, other.scale)


class LandmarkModel(Protocol):
    """Lengths are metres, for a subject of average size."""

    # The points that are given out, and what the subjects are called that they belong to.
    names: tuple[str, ...]
    titles: tuple[str, ...]
    # For each name, whether the model's guess is given also when that point is out of view.
    essential: Bools
    # Pairs of the model's own points, to draw.
    bones: tuple[tuple[int, int], ...]
    # How far each of those points lies under the skin.
    flesh: Floats
    # For each, its like on the subject's other side.
    opposites: Ints
    # The usual error of a point across the image.
    noise: float
    # A subject that is found this near to where one was lost is the same one.
    reach: float

    def propose(self, image: Pixels, window: Region, /) -> list[Region]: ...

    def measure(self, image: Pixels, region: Region, /) -> Sighting: ...

    def region(self, pixels: Any, /) -> Region:
        """The region that the model wants for a subject with these points."""

    def named(self, values: Floats, /) -> Floats:
        """From a row for each of the model's own points to one for each name of a subject."""
