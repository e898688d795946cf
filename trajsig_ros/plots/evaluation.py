"""Figures of an evaluation. Labels and names are left to the page that shows them."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from trajsig_ros.arrays import Floats
from trajsig_ros.plots.colours import COLOURS


def plot_sensitivity(curves: Sequence[Sequence[Mapping[str, float]]]) -> Figure:
    """Each model's F1, recall and false alarms against sensitivity, in the order of COLOURS."""
    figure = Figure(figsize=(10, 2.8), layout="constrained")
    titles = {"f1": "F1", "recall": "Recall", "false_alarms_per_minute": "False alarms a minute"}
    for axes, (key, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
        for index, curve in enumerate(curves):
            levels, values = [row["sensitivity"] for row in curve], [row[key] for row in curve]
            axes.plot(levels, values, "o-", color=COLOURS[index % len(COLOURS)], clip_on=False)
        axes.set(title=title, xlabel="sensitivity", xlim=(0, 1))
        axes.set_ylim(0, 1.02 if key != "false_alarms_per_minute" else max(axes.get_ylim()[1], 1))
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def plot_mistake(path: Floats, example: Floats | None) -> Figure:
    """(samples, points, 3) positions, z up, from the side and from above, over a grey example."""
    figure = Figure(figsize=(3.6, 2.0))
    figure.subplots_adjust(0.01, 0.02, 0.99, 0.88, 0.04)
    drawn: list[tuple[Floats, Sequence[str]]] = [(_centred(path), COLOURS)]
    if example is not None:
        drawn.insert(0, (_centred(example), ("#bbbbbb",) * len(COLOURS)))
    both = np.concatenate([positions.reshape(-1, 3) for positions, _ in drawn])
    reach = np.nanmax(np.abs(both), axis=0)
    across = int(reach[1] > reach[0])
    limit = max(float(reach.max()) * 1.1, 0.01)
    views = {"from the side": 2, "from above": 1 - across}
    for axes, (title, upward) in zip(figure.subplots(1, 2), views.items(), strict=True):
        for positions, colours in drawn:
            for index, point in enumerate(positions.swapaxes(0, 1)):
                colour = colours[index % len(colours)]
                axes.plot(point[:, across], point[:, upward], "-o", color=colour, markevery=[0])
        axes.set(xlim=(-limit, limit), ylim=(-limit, limit), xticks=[], yticks=[], aspect=1)
        axes.set_title(title, fontsize=9)
        axes.spines[:].set_color("#dddddd")
    axes.text(0.97, 0.03, f"{2 * limit:.2f} m wide", ha="right", size=8, transform=axes.transAxes)
    return figure


def _centred(positions: Floats) -> Floats:
    values = np.ma.masked_invalid(positions.reshape(-1, 3))
    return np.asarray(positions - ((values.min(axis=0) + values.max(axis=0)) / 2).filled(0))
