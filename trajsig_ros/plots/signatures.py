"""The figures of the two papers, for any motion."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from mpl_toolkits.mplot3d.art3d import Line3DCollection

from trajsig_ros.arrays import Floats, Ints
from trajsig_ros.descriptors.lrfb import LRFB_COLUMNS
from trajsig_ros.descriptors.signature import Signature
from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.perception import Perception
from trajsig_ros.io.atomic import atomic_write
from trajsig_ros.models.mixture import Mixture, Regression
from trajsig_ros.plots.colours import COLOURS

SYMBOLS = ("κ", "κ$_s$", "τ", "τ$_s$")
SI_LABELS = tuple(
    f"{name} (1/m{power})" for name, power in zip(SYMBOLS, ["", "²"] * 2, strict=True)
)
MARKERS = {"fastest": "^", "slowest": "v", "sharpest": "*", "most twisted": "x"}


def picture_format(path: str | Path) -> str:
    kind = Path(path).suffix[1:].lower()
    if kind not in FigureCanvasBase.get_supported_filetypes():
        raise TrajsigError(f"{path}: a picture's name must end in .png, .svg or .pdf")
    return kind


def save_figure(path: str | Path, figure: Figure) -> None:
    with atomic_write(path) as file:
        figure.savefig(file, format=picture_format(path), dpi=110)


def plot_signature(
    xyz: Floats, signature: Signature, perception: Perception, area: Any = None
) -> Any:
    """The path with its pauses and salient points, the four profiles and the two sub-signatures.

    These are figures 3, 6 and 8 of Wu and Li. `area` is a figure or subfigure to draw in.
    """
    area = area or Figure(figsize=(13, 5.5), layout="constrained")
    grid = area.add_gridspec(4, 3, width_ratios=(1.3, 1.6, 0.9))
    space = _space(area, grid[:, 0], xyz)
    space.plot(*xyz.T, "-o", color=COLOURS[0], markevery=[0], label="path from its start")
    for kind, marker in MARKERS.items():
        if points := [one.position for one in perception.salient_points if one.kind == kind]:
            space.plot(*np.transpose(points), marker, color=COLOURS[1], markersize=8, label=kind)
    if pauses := [pause.position for pause in perception.pauses]:
        space.plot(*np.transpose(pauses), "ko", markersize=12, fillstyle="none", label="pause")
    space.legend(fontsize=8, ncol=2, loc="upper center")
    values = np.where(signature.stationary[:, None], np.nan, signature.values)
    for column, label in enumerate(SI_LABELS):
        axes = area.add_subplot(grid[column, 1], ylabel=label)
        axes.plot(signature.times, values[:, column], color=COLOURS[0])
        _scale(axes, "y", values[:, column])
        for pause in perception.pauses:
            axes.axvspan(pause.start, pause.end, color="#eeeeee")
        for symmetry in perception.symmetries:
            axes.axvline(symmetry.centre, color=COLOURS[2], linestyle=":", label="symmetry")
        axes.tick_params(labelbottom=column == 3)
    axes.set_xlabel("time (s)\npauses grey, centres of symmetry dotted")
    for column in (0, 2):
        axes = area.add_subplot(grid[column : column + 2, 2])
        axes.plot(values[:, column], values[:, column + 1], ".-", color=COLOURS[0], linewidth=0.6)
        axes.set(xlabel=SI_LABELS[column], ylabel=SI_LABELS[column + 1])
        for axis, which in (("x", column), ("y", column + 1)):
            _scale(axes, axis, values[:, which])
    return area


def plot_lrfb(times: Floats, xyz: Floats, frames: Floats, values: Floats, area: Any = None) -> Any:
    """The local frames along the path (figure 1 of Shao et al.) and the LRFb profiles."""
    area = area or Figure(figsize=(13, 5.5), layout="constrained")
    grid = area.add_gridspec(2, 2, width_ratios=(1, 1.6))
    space = _space(area, grid[:, 0], xyz)
    space.plot(*xyz.T, "-o", color="#777777", markevery=[0])
    shown, length = slice(None, None, len(xyz) // 25 + 1), 0.1 * np.ptp(xyz, axis=0).max()
    for axis, name in enumerate(("tangent", "normal", "binormal")):
        lines = np.stack([xyz[shown], xyz[shown] + length * frames[shown, :, axis]], axis=1)
        space.add_collection(Line3DCollection(lines, color=COLOURS[axis], label=name))
    space.legend(fontsize=8, ncol=3, loc="upper center")
    for row, (label, columns) in enumerate(
        {"rotation": slice(4), "root velocity (√(m/s))": slice(4, 7)}.items()
    ):
        axes = area.add_subplot(grid[row, 1], xlabel="time (s)", ylabel=label)
        axes.set_prop_cycle(color=("#777777", *COLOURS)[columns.start is not None :])
        axes.plot(times, values[:, columns], label=LRFB_COLUMNS[columns])
        axes.legend(fontsize=8, ncol=4)
    return area


def plot_warping(first: Floats, second: Floats, path: Ints) -> Figure:
    """Two (frames, 3) paths, set apart, with a line for each pair of `path` (figures 11-18)."""
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    extent = np.ptp(np.vstack([first, second]), axis=0)
    second = second + 0.7 * extent.max() * np.eye(3)[extent[:2].argmin()]
    figure = Figure(figsize=(6.5, 5.5), layout="constrained")
    space = _space(figure, figure.add_gridspec()[0], np.vstack([first, second]))
    pairs = np.stack([first[path[:, 0]], second[path[:, 1]]], axis=1)
    space.add_collection(Line3DCollection(pairs, color="#bbbbbb", linewidth=0.6))
    for xyz, colour in zip((first, second), COLOURS, strict=False):
        space.plot(*xyz.T, "-o", color=colour, markevery=[0])
    return figure


def plot_profiles(sequences: Sequence[Floats], labels: Sequence[str] = SYMBOLS) -> Figure:
    """Each feature of some (frames, features) sequences over normalised time (figure 19)."""
    figure = Figure(figsize=(8, 1.7 * len(labels) + 0.5), layout="constrained")
    for column, axes in enumerate(figure.subplots(len(labels), sharex=True, squeeze=False)[:, 0]):
        for sequence, colour in zip(sequences, cycle(COLOURS)):
            axes.plot(np.linspace(0, 1, len(sequence)), sequence[:, column], color=colour, lw=0.7)
        axes.set_ylabel(labels[column])
    axes.set_xlabel("share of the motion")
    return figure


def plot_mixture(
    cluster: Mixture, sequences: Sequence[Floats], labels: Sequence[str] = SYMBOLS
) -> Figure:
    """A cluster signature's components as ellipses of two standard deviations (figure 20)."""
    figure = plot_profiles(sequences, labels)
    for column, axes in enumerate(figure.axes, 1):
        plane = [0, column]
        for mean, covariance in zip(cluster.means[:, plane], cluster.covariances, strict=True):
            variances, directions = np.linalg.eigh(covariance[np.ix_(plane, plane)])
            angle = np.degrees(np.arctan2(directions[1, 0], directions[0, 0]))
            width, height = 4 * np.sqrt(variances)
            axes.add_patch(Ellipse(mean, width, height, angle=angle, color="#555555", alpha=0.2))
        axes.plot(*cluster.means[:, plane].T, "k*")
    return figure


def plot_band(
    general: Regression, sequences: Sequence[Floats], labels: Sequence[str] = SYMBOLS
) -> Figure:
    """A generalised signature with its band of two standard deviations (figures 21-23)."""
    figure, times = plot_profiles(sequences, labels), np.linspace(0, 1, len(general.mean))
    for axes, mean, deviation in zip(
        figure.axes, general.mean.T, general.deviation.T, strict=False
    ):
        axes.fill_between(times, mean - 2 * deviation, mean + 2 * deviation, color="#dddddd")
        axes.plot(times, mean, "k", linewidth=2)
    return figure


def plot_confusions(matrices: Mapping[str, Floats], labels: Sequence[str]) -> Figure:
    """Titled matrices of shares, with a row for each true class (figures 25 and 26)."""
    side = 2.2 + 0.3 * len(labels) + 0.06 * max(map(len, labels))
    figure = Figure(figsize=(side * len(matrices), side + 0.4), layout="constrained")
    panels = figure.subplots(1, len(matrices), squeeze=False)[0]
    for axes, (title, shares) in zip(panels, matrices.items(), strict=True):
        # The root shows small confusions too.
        axes.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1)
        for (row, column), share in np.ndenumerate(shares):
            if share >= 0.005:
                colour = "white" if share > 0.4 else "black"
                axes.text(
                    column, row, f"{100 * share:.0f}", ha="center", va="center", c=colour, size=8
                )
        axes.set_xticks(range(len(labels)), labels, rotation=90, parse_math=False)
        axes.set_yticks(range(len(labels)), labels, parse_math=False)
        axes.set(title=title, xlabel="recognised as (%)", ylabel="true class")
    return figure


def _space(area: Any, cell: Any, xyz: Floats) -> Any:
    """3D axes around these points, with the same scale along each."""
    space = area.add_subplot(cell, projection="3d", xlabel="x (m)", ylabel="y (m)", zlabel="z (m)")
    middle, half = (xyz.min(axis=0) + xyz.max(axis=0)) / 2, max(np.ptp(xyz, axis=0).max() / 2, 1e-3)
    x, y, z = np.add.outer(middle, [-half, half])
    space.set(xlim=x, ylim=y, zlim=z)
    space.set_box_aspect((1, 1, 1), zoom=0.85)
    space.locator_params(nbins=4)
    return space


def _scale(axes: Any, axis: str, values: Floats) -> None:
    """Show zero; go logarithmic beyond the usual range if there are spikes, as near a stop."""
    sizes = np.abs(values[np.nan_to_num(values) != 0])
    usual, top = (np.median(sizes), max(sizes.max(), 1.0)) if len(sizes) else (1.0, 1.0)
    signed = bool((values < 0).any()) or not len(sizes)
    if top > 20 * max(usual, 1.0):
        knee = 10 ** np.ceil(np.log10(max(usual, top / 1000)))
        getattr(axes, f"set_{axis}scale")("symlog", linthresh=knee)
        outer = 10 ** np.ceil(np.log10(top))
        ticks = [-outer, 0, outer] if signed else [0, knee, outer]
        axes.set(**{f"{axis}ticks": ticks, f"{axis}lim": (ticks[0], outer)})
    else:
        axes.set(**{f"{axis}lim": (-1.15 * top if signed else -0.05 * top, 1.15 * top)})
