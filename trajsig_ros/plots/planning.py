"""A plan among its demonstrations."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.transform import Rotation

from trajsig_ros.plots.colours import COLOURS
from trajsig_ros.trajectory.types import Trajectory


def plot_plan(plan: Trajectory, demonstrations: Sequence[Trajectory]) -> Figure:
    """Of one pose with z up and one channel. The demonstrations are grey."""
    figure = Figure(figsize=(10, 2.8), layout="constrained")
    above, side, tilt, channel = figure.subplots(1, 4, gridspec_kw={"width_ratios": (3, 3, 2, 2)})
    for each in (*demonstrations, plan):
        assert each.orientations is not None and each.channels is not None
        colour, width = (COLOURS[0], 2.0) if each is plan else ("0.75", 0.8)
        (x, y, z), times = each.positions[:, 0].T, each.times - each.times[0]
        upright = Rotation.from_quat(each.orientations[:, 0]).apply([0, 0, 1])[:, 2]
        for axes, height in (above, x), (side, z):
            axes.plot(y, height, "o-", color=colour, lw=width, markevery=[-1], ms=3 * width)
        tilt.plot(times, np.degrees(np.arccos(upright.clip(-1, 1))), color=colour, lw=width)
        channel.plot(times, each.channels[:, 0], color=colour, lw=width)
    above.set(title="From above", xlabel="y (m)", ylabel="x (m)")
    side.set(title="From the side", xlabel="y (m)", ylabel="z (m)")
    tilt.set(title="Tilt (°)", xlabel="s")
    channel.set(title=plan.channel_names[0], xlabel="s")
    for axes in above, side:
        axes.set_aspect("equal", "datalim")
    above.invert_xaxis()
    side.invert_xaxis()
    return figure
