"""The demo's overview."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure

from trajsig_ros.recognition.recognizer import Gesture
from trajsig_ros.trajectory.types import Trajectory

COLUMNS = 10


def plot_session(picture: Any, tracked: Trajectory, gestures: Sequence[Gesture]) -> Figure:
    """The tracker's BGR debug image above the path of each gesture, as the camera saw it."""
    figure = Figure(figsize=(10, 5.6), layout="constrained")
    grid = figure.add_gridspec(2, COLUMNS, height_ratios=(3, 1))
    top = figure.add_subplot(grid[0, :], title="Left and right camera (simulated)")
    top.imshow(picture[..., ::-1])
    top.set_axis_off()
    for column, gesture in enumerate(gestures[:COLUMNS]):
        x, y, _ = tracked.between(gesture.start, gesture.end).positions[:, 0].T
        axes = figure.add_subplot(grid[1, column], aspect="equal", adjustable="datalim")
        axes.plot(x, -y, color="tab:red", linewidth=2)
        axes.plot(x[:1], -y[:1], "o", color="black", markersize=4)
        axes.set_title(f"“{gesture.label}” {gesture.confidence:.0%}", fontsize=10)
        axes.set_axis_off()
    return figure
