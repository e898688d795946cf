"""An odd episode among the good ones."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from trajsig_ros.arrays import Floats
from trajsig_ros.io.joints import is_gripper
from trajsig_ros.plots.colours import COLOURS
from trajsig_ros.trajectory.types import Trajectory

PANELS, MOST_SAMPLES = 4, 2000


def plot_episode(
    episode: Trajectory, others: Sequence[Trajectory], reasons: Sequence[str] = ()
) -> Figure:
    """What the `reasons` name, a gripper, and what moves most, against the episode's time.

    The `others` are stretched to its duration.
    """
    own, rest, words = _curves(episode), [_curves(each) for each in others], " ".join(reasons)

    def motion(name: str) -> float:
        spans = [np.ptp(np.nan_to_num(each[name][1])) for each in (own, *rest) if name in each]
        return float(np.median(spans))

    names = sorted(own, key=motion, reverse=True)
    first = [name for name in names if f"{name} " in words]
    first += [name for name in names if is_gripper(name) or "°" in name][:1]
    names = list(dict.fromkeys([*first, *(each for each in names if not is_gripper(each))]))[
        :PANELS
    ]
    figure = Figure(figsize=(10, 2.2), layout="constrained")
    for axes, name in zip(figure.subplots(1, PANELS), [*names, *[""] * PANELS], strict=False):
        if not name:
            axes.set_axis_off()
            continue
        for times, values in (each[name] for each in rest if name in each):
            axes.plot(times * episode.duration / (times[-1] or 1), values, color="0.8", lw=0.6)
        axes.plot(*own[name], color=COLOURS[1], lw=1.4)
        axes.set_title(name, fontsize=10, parse_math=False)
        axes.set_xlabel("s", fontsize=8, labelpad=0)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _curves(whole: Trajectory) -> dict[str, tuple[Floats, Floats]]:
    episode = whole.take(slice(None, None, len(whole) // MOST_SAMPLES + 1))
    curves: dict[str, Floats] = {}
    for point, name in enumerate(episode.names):
        curves |= {f"{name} {a} (m)": episode.positions[:, point, i] for i, a in enumerate("xyz")}
        if episode.orientations is not None:
            turns = episode.orientations[:, point]
            cosines = np.abs(turns @ turns[np.isfinite(turns[:, 0]).argmax()]).clip(0, 1)
            curves[f"turn of {name} from its start (°)"] = np.degrees(2 * np.arccos(cosines))
    if episode.channels is not None:
        curves |= dict(zip(episode.channel_names, episode.channels.T, strict=True))
    return {name: (episode.times - episode.times[0], values) for name, values in curves.items()}
