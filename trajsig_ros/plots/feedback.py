"""The picture of a trial against its reference."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from trajsig_ros.feedback.comparison import Comparison
from trajsig_ros.feedback.model.geometry import norms
from trajsig_ros.feedback.reference import Reference
from trajsig_ros.feedback.scene import BAND_COLOUR, DEVIATION_COLOURS, MEAN_COLOUR, Scene, lines_of
from trajsig_ros.trajectory.directions import axis_vector
from trajsig_ros.trajectory.resampling import interpolate
from trajsig_ros.trajectory.rest import LEVER

MAX_PARTS = 4
AXIS_COLOURS = ("tab:red", "tab:green", "tab:blue")
SCALE = LinearSegmentedColormap.from_list("deviation", DEVIATION_COLOURS)
RANGE = Normalize(0, len(DEVIATION_COLOURS) - 1)


def plot_comparison(reference: Reference, comparison: Comparison) -> Figure:
    """Two views of the mean, its band and the trial; and curves over the trial's time."""
    space, alignment = reference.space, comparison.alignment
    # Of many orientations and channels, those that stray the most.
    worst = np.argsort(-np.nan_to_num(comparison.deviations).max(axis=0), kind="stable")
    parts = sorted(worst[worst >= len(space.points)][:MAX_PARTS].tolist())
    rows = (len(parts) + 3) // 2
    figure = Figure(figsize=(11, 4.3 * bool(space.points) + 2.1 * rows + 0.4), layout="constrained")
    heights = [2.0] * bool(space.points) + [1.0] * rows
    panels = list(figure.subplots(len(heights), 2, gridspec_kw={"height_ratios": heights}).ravel())
    title = f"Score {comparison.score:.2f}"
    if space.points:
        _draw_views(figure, panels[:2], Scene.of(comparison.variant, comparison), reference)
        panels, title = panels[2:], f"{title}, DTW distance {comparison.distance * 100:.1f} cm"
    if len(reference.variants) > 1:
        title += f", variant {comparison.variant_number + 1}"
    figure.suptitle(title)

    elapsed = comparison.times - comparison.times[0]
    _draw_deviation(panels[0], comparison)
    speeds = np.where([alignment.frames.tracked, np.ones(len(elapsed))], comparison.speeds, np.nan)
    panels[1].plot(elapsed, speeds[1], color=MEAN_COLOUR, label="reference, at the same place")
    panels[1].plot(elapsed, speeds[0], color="black", label="trial")
    panels[1].set(ylabel="speed (m/s)" if space.points else "speed", ylim=(0, None))
    panels[1].legend(fontsize="small")
    for panel, part in zip(panels[2:], parts, strict=False):
        _draw_part(panel, comparison, part)
    for panel in panels[: 2 + len(parts)]:
        panel.set_xlabel("time in the trial (s)")
    for panel in panels[2 + len(parts) :]:
        panel.remove()
    return figure


def _draw_views(figure: Figure, panels: list[Any], scene: Scene, reference: Reference) -> None:
    up, known = reference.preprocessing.up, reference.preprocessing.up_is_known
    vertical = "xyz".index(up[1])
    flat = sorted({0, 1, 2} - {vertical}, key=lambda axis: -np.ptp(scene.mean[..., axis]))
    views = ("From the side", [flat[0], vertical]), ("From above", flat)
    for panel, (title, view) in zip(panels, views, strict=True):
        trial, (across, upward) = _draw_view(panel, scene, view), ("xyz"[axis] for axis in view)
        title = title if known else f"The {across}-{upward} plane"
        panel.set(title=title, xlabel=f"{across} (m)", ylabel=f"{upward} (m)")
        panel.locator_params(nbins=6)
    if up[0] == "-":
        panels[0].invert_yaxis()
    # Seen from above, not from below, so that left is left.
    if np.cross(*np.eye(3)[flat]) @ axis_vector(up) < 0 and known:
        panels[1].invert_yaxis()
    panels[0].legend(fontsize="small")
    figure.colorbar(trial, ax=panels[1], label="deviation (1 = edge of the band)", extend="max")


def _draw_deviation(panel: Any, comparison: Comparison) -> None:
    begin = comparison.times[0]
    panel.axhspan(0, 1, color=BAND_COLOUR, linewidth=0)
    panel.plot(comparison.times - begin, comparison.deviation, color="black")
    panel.set(ylabel="deviation", ylim=(0, 1.4 * np.nanmax(comparison.deviation, initial=1.0)))
    for number, advice in enumerate(comparison.advice):
        panel.axvspan(
            advice.start - begin, advice.end - begin, color=DEVIATION_COLOURS[-1], alpha=0.12
        )
        late = advice.start - begin > 0.7 * np.ptp(comparison.times)
        panel.text(
            (advice.end if late else advice.start) - begin,
            0.88 - 0.11 * number,
            f" {number + 1}. {advice.kind.replace('_', ' ')} ",
            ha="right" if late else "left",
            transform=panel.get_xaxis_transform(),
        )


def _draw_part(panel: Any, comparison: Comparison, part: int) -> None:
    """A channel's value, or how far an orientation has turned from the reference's first."""
    alignment, space = comparison.alignment, comparison.variant.space
    (kind, name), mean = space.parts[part], alignment.course.path
    stations = np.arange(float(len(mean)))
    paths = alignment.placed, interpolate(stations, mean, alignment.stations)
    radii = np.interp(alignment.stations, stations, comparison.evidence.band.reaches(part))
    if kind == "channel":
        column = space.channels.index(name)
        got, due = (space.values(path)[:, column] for path in paths)
        radii = radii * LEVER / space.gains[space.axes.stop + column]
    else:
        turns = (space.offsets(path, mean[:1].repeat(len(path), 0))[:, part] for path in paths)
        got, due = (np.degrees(norms(turn)) for turn in turns)
        radii, name = np.degrees(radii), f"{name} turned (°)"
    elapsed = comparison.times - comparison.times[0]
    panel.fill_between(elapsed, due - radii, due + radii, color=BAND_COLOUR, linewidth=0)
    panel.plot(elapsed, due, color=MEAN_COLOUR)
    if alignment.motion.known[space.columns_of(part)].all():
        panel.plot(elapsed, np.where(alignment.frames.tracked, got, np.nan), color="black")
    panel.set_ylabel(name, parse_math=False)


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
    for ends, width, alpha in (scene.mean_axes, 0.8, 0.5), (scene.trial_axes, 1.6, 1.0):
        axes.add_collection(
            LineCollection(list(ends[..., view]), colors=AXIS_COLOURS, linewidth=width, alpha=alpha)
        )
    lines: Any = lines_of(scene.trial[..., view])
    trial = LineCollection(lines, cmap=SCALE, norm=RANGE, linewidth=2.5)
    trial.set_array(np.repeat(scene.deviation[1:], scene.trial.shape[1]))
    axes.add_collection(trial)
    axes.set_aspect("equal", "datalim")
    axes.autoscale_view()
    return trial
