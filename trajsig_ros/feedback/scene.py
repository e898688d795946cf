"""What a picture of a trial shows, for RViz and for the report alike."""

from dataclasses import dataclass

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.feedback.comparison import Comparison
from trajsig_ros.feedback.model.alignment import IN_PLACE, Placement
from trajsig_ros.feedback.model.variant import BAND, Variant

MEAN_COLOUR = (0.0, 0.45, 0.7)
BAND_COLOUR = (0.82, 0.9, 0.96)
# At a deviation of 0, 1 and 2.
DEVIATION_COLOURS = ((0.0, 0.62, 0.45), (0.94, 0.75, 0.1), (0.8, 0.15, 0.1))
MAX_SECTIONS = 200
LINKS = 40


@dataclass(frozen=True, eq=False)
class Scene:
    """The reference is drawn where the trial is. Paths are (rows, points, 3).

    The band is an ellipsoid at each of `centres`; the columns of `band` (rows, points, 3, 3) are
    its half axes. `links` (lines, 2, 3) join places that the warping pairs.
    """

    mean: Floats
    centres: Floats
    band: Floats
    trial: Floats
    deviation: Floats
    links: Floats

    @classmethod
    def of(
        cls, variant: Variant, comparison: Comparison | None = None, placement: Placement = IN_PLACE
    ) -> "Scene":
        placement = comparison.alignment.placement if comparison else placement
        mean = placement.undo(variant.mean).reshape(len(variant), -1, 3)
        rows = slice(None, None, len(variant) // MAX_SECTIONS + 1)
        variances, axes = np.linalg.eigh(variant.band[rows])
        band = (
            placement.rotation @ axes * (BAND * placement.scale * np.sqrt(variances)[..., None, :])
        )
        if comparison is None:
            return cls(mean, mean[rows], band, mean[:0], np.empty(0), np.empty((0, 2, 3)))
        trial = comparison.alignment.frames.path.reshape(-1, *mean.shape[1:])
        pairs = comparison.warping_path[comparison.alignment.tracked]
        frames, stations = pairs[:: len(pairs) // LINKS + 1].T
        links = np.stack([trial[frames], mean[stations]], axis=2).reshape(-1, 2, 3)
        return cls(mean, mean[rows], band, trial, comparison.deviation, links)


def deviation_colours(deviation: Floats) -> Floats:
    """(rows, 3) RGB; grey where tracking was lost."""
    channels = [
        np.interp(deviation, range(3), values) for values in np.transpose(DEVIATION_COLOURS)
    ]
    return np.nan_to_num(np.column_stack(channels), nan=0.6)
