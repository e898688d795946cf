"""The picture of a trial against its reference."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from trajsig_ros.arrays import Floats
from trajsig_ros.feedback.comparison import Comparison
from trajsig_ros.feedback.reference import Reference
from trajsig_ros.feedback.scene import BAND_COLOUR, DEVIATION_COLOURS, MEAN_COLOUR, Scene

SCALE = LinearSegmentedColormap.from_list("deviation", DEVIATION_COLOURS)
RANGE = Normalize(0, len(DEVIATION_COLOURS) - 1)


def plot_comparison(reference: Reference, comparison: Comparison) -> Figure:
    """Two views of the mean, its band and the trial; and the deviation and progress over time."""
    figure = Figure(figsize=(11, 6.5), layout="constrained")
    axes = figure.subplot_mosaic("AB;AB;CD")
    scene = Scene.of(comparison.variant, comparison)
    vertical = "xyz".index(reference.preprocessing.up[1])
    flat = sorted({0, 1, 2} - {vertical}, key=lambda axis: -np.ptp(scene.mean[..., axis]))
    for key, title, view in ("A", "From the side", [flat[0], vertical]), ("B", "From above", flat):
        trial = _draw_view(axes[key], scene, view)
        axes[key].set(title=title, xlabel=f"{'xyz'[view[0]]} (m)", ylabel=f"{'xyz'[view[1]]} (m)")
    if reference.preprocessing.up[0] == "-":
        axes["A"].invert_yaxis()
    axes["A"].legend(fontsize="small")
    axes["B"].locator_params(nbins=6)
    figure.colorbar(trial, ax=axes["B"], label="deviation (1 = edge of the band)", extend="max")

    elapsed, variant = comparison.times - comparison.times[0], comparison.variant
    axes["C"].axhspan(0, 1, color=BAND_COLOUR, linewidth=0)
    axes["C"].plot(elapsed, comparison.deviation, color="black")
    top = 1.4 * np.nanmax(comparison.deviation, initial=1.0)
    axes["C"].set(xlabel="time in the trial (s)", ylabel="deviation", ylim=(0, top))
    for number, advice in enumerate(comparison.advice):
        start, end = np.array([advice.start, advice.end]) - comparison.times[0]
        axes["C"].axvspan(start, end, color=DEVIATION_COLOURS[-1], alpha=0.12)
        label = f" {number + 1}. {advice.kind.replace('_', ' ')}"
        axes["C"].text(
            start, 0.88 - 0.11 * number, label, transform=axes["C"].get_xaxis_transform()
        )
    axes["D"].plot([0, variant.duration], [0, 100], color=MEAN_COLOUR, label="reference")
    axes["D"].plot(elapsed, 100 * comparison.progress, color="black", label="trial")
    axes["D"].set(xlabel="time in the trial (s)", ylabel="progress (%)")
    axes["D"].legend(fontsize="small")
    figure.suptitle(
        f"Score {comparison.score:.2f}, DTW distance {comparison.distance * 100:.1f} cm"
    )
    return figure


def _draw_view(axes: Any, scene: Scene, view: list[int]) -> Any:
    rims = scene.band[..., view, :].reshape(-1, 2, 3)
    turns, radii, _ = np.linalg.svd(rims, full_matrices=False)
    angles = np.degrees(np.arctan2(turns[:, 1, 0], turns[:, 0, 0]))
    ellipses = [
        Ellipse(tuple(centre), *(2 * radius), angle=angle)
        for centre, radius, angle in zip(
            scene.centres[..., view].reshape(-1, 2), radii, angles, strict=True
        )
    ]
    axes.add_collection(PatchCollection(ellipses, facecolor=BAND_COLOUR, linewidth=0))
    axes.fill([], [], color=BAND_COLOUR, label="band")
    axes.add_collection(
        LineCollection(list(scene.links[..., view]), color="0.5", linewidth=0.5, label="warping")
    )
    axes.plot(*scene.mean[..., view].transpose(2, 0, 1), color=MEAN_COLOUR)[0].set_label(
        "reference"
    )
    axes.plot(*scene.mean[0][:, view].T, "o", color=MEAN_COLOUR, label="start")
    trial = LineCollection(_segments(scene.trial[..., view]), cmap=SCALE, norm=RANGE, linewidth=2.5)
    trial.set_array(np.repeat(scene.deviation[1:], scene.trial.shape[1]))
    axes.add_collection(trial)
    axes.set_aspect("equal", "datalim")
    axes.autoscale_view()
    return trial


def _segments(path: Floats) -> Any:
    return np.stack([path[:-1], path[1:]], axis=2).reshape(-1, 2, 2)
