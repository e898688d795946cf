"""From any recording and the nodes' configuration to a stream of samples.

The heavy imports are made where they are needed, so that a table loads neither rosbags nor OpenCV.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.io.archive import read_archive
from trajsig_ros.io.config import node_kind
from trajsig_ros.io.datasets import NoLandmarksError, is_archive, read_dataset
from trajsig_ros.io.inputs import collect, order_checked, read_trajectory, stream_samples
from trajsig_ros.io.joints import JOINTS_TYPE
from trajsig_ros.io.labels import LabelSource
from trajsig_ros.io.messages import point_name
from trajsig_ros.io.paths import is_bag, is_video
from trajsig_ros.io.tables.reader import TableSettings
from trajsig_ros.tracking.recordings import sources
from trajsig_ros.tracking.recordings.sources import CAMERAS, MONO, POSES, SKELETON, STEREO
from trajsig_ros.tracking.recordings.tally import Tally
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.types import Sample, Trajectory

if TYPE_CHECKING:
    from trajsig_ros.io.bags.reader import Bag

Config = Mapping[str, Mapping[str, Any]]
Parameters = dict[str, dict[str, Any]]
# Beside the nodes' sections, a configuration has these for how to read tables and videos.
# What is under VIDEOS overrides the parameters of whichever tracker runs.
TABLES, VIDEOS = "tables", "videos"


def open_samples(
    path: str | Path,
    topics: Sequence[str] = (),
    config: Config | None = None,
    tally: Tally | None = None,
) -> Iterator[Sample]:
    """The samples that the live trackers of `config` would publish for this recording."""
    if is_video(path):
        with error_context(path):
            yield from track_videos([Path(path)], config, tally or Tally())
        return
    if not (Path(path).exists() and is_bag(Path(path))):
        yield from stream_samples(path, topics, table_settings(config))
        return
    from trajsig_ros.io.bags.reader import Bag

    with error_context(path), Bag(path) as bag:
        parameters = trackers_for(bag, topics, config)
        if POSES in parameters:
            yield from order_checked(path, _recorded_points(bag, topics, parameters[POSES], config))
        else:
            yield from track(bag, topics, parameters, tally or Tally())


def open_trajectory(
    path: str | Path, topics: Sequence[str] = (), config: Config | None = None
) -> Trajectory:
    """All of `open_samples` at once."""
    if not (is_video(path) or (Path(path).exists() and is_bag(Path(path)))):
        return read_trajectory(path, topics, table_settings(config))
    with error_context(path):
        return collect(open_samples(path, topics, config))


def open_archive(path: str | Path, split: str, config: Config | None) -> list[Recording]:
    with error_context(path):
        refuse_reading_options(config, "an archive")
    return read_archive(path, split)


def open_dataset(
    path: str | Path, split: str, topics: Sequence[str], labels: LabelSource, config: Config | None
) -> list[Recording]:
    """`read_dataset`, for recordings that may need tracking."""
    if is_archive(path):
        return open_archive(path, split, config)
    return read_dataset(path, split, topics, labels, partial(open_trajectory, config=config))


def needs_tracking(
    path: str | Path, topics: Sequence[str] = (), config: Config | None = None
) -> bool:
    """Whether `open_samples` would take its samples from images."""
    if not (Path(path).exists() and is_bag(Path(path))):
        return is_video(path)
    from trajsig_ros.io.bags.reader import Bag

    with error_context(path), Bag(path) as bag:
        return not trackers_for(bag, topics, config).keys().isdisjoint(CAMERAS)


def table_settings(config: Config | None) -> TableSettings:
    return TableSettings.from_mapping((config or {}).get(TABLES, {}))


def refuse_reading_options(config: Config | None, what: str) -> None:
    """For input that is in metres and seconds for sure, and holds no joints."""
    settings = table_settings(config)
    unused = {
        "--length-unit": settings.length_unit not in ("", "m"),
        "--time-unit": settings.time_unit not in ("", "s"),
        "--rate": settings.rate,
        "--tool": settings.tool,
    }
    for option in filter(unused.get, unused):
        raise TrajsigError(f"{option} does not apply to {what}; leave it out")


def tracker_parameters(config: Config | None) -> Parameters:
    """The parameters of each kind of tracker. The triangulator's go with the stereo tracker's."""
    found: Parameters = {}
    for name, values in (config or {}).items():
        kind = STEREO if node_kind(name) == "triangulator" else node_kind(name)
        if kind in (*CAMERAS, SKELETON, POSES):
            found[kind] = {**values, **found.get(kind, {})}
    return found


def trackers_for(
    bag: "Bag", topics: Sequence[str], config: Config | None, points: bool = True
) -> Parameters:
    """The kinds of tracker that may suit the bag, with their parameters."""
    configured, given = tracker_parameters(config), (config or {}).get(VIDEOS, {})
    kinds = sources.trackers_for(bag, topics, list(configured), points, "landmarks" in given)
    if POSES not in kinds:
        refuse_reading_options(config, "tracked points")
    return {kind: {**configured.get(kind, {}), **given} for kind in kinds}


def track_videos(paths: Sequence[Path], config: Config | None, tally: Tally) -> Iterator[Sample]:
    """One video, or several of calibrated cameras."""
    from trajsig_ros.tracking.options import MonoSettings, StereoSettings
    from trajsig_ros.tracking.recordings import videos

    configured, given = tracker_parameters(config), (config or {}).get(VIDEOS, {})
    refuse_reading_options(config, "videos")
    if len(paths) > 1:
        values = {**configured.get(STEREO, {}), **given}
        return videos.track_videos(paths, StereoSettings.from_mapping(values), tally)
    if MONO not in configured and "landmarks" not in given:
        raise NoLandmarksError("say what to track in a video: --landmarks hands or body")
    values = {**configured.get(MONO, {}), **given}
    return videos.track_video(paths[0], MonoSettings.from_mapping(values), tally)


def track(
    bag: "Bag", topics: Sequence[str], parameters: Parameters, tally: Tally
) -> Iterator[Sample]:
    """Run the skeleton tracker, or that camera tracker among `parameters` which suits the bag."""
    if SKELETON in parameters:
        from trajsig_ros.tracking.skeleton import SkeletonSettings, track_skeletons

        settings = SkeletonSettings.from_mapping(parameters[SKELETON])
        topic = sources.skeleton_topic(bag, topics, settings.skeleton_topic)
        samples = track_skeletons(lambda: bag.messages([topic]), settings)
        yield from map(_to_fixed_frame(bag, parameters[SKELETON]), samples)
        return
    from trajsig_ros.tracking.recordings.playback import camera_settings, track_bag

    kind, camera = camera_settings(bag, topics, parameters)
    yield from map(_to_fixed_frame(bag, parameters[kind]), track_bag(bag, camera, tally))


def _recorded_points(
    bag: "Bag", topics: Sequence[str], values: Mapping[str, Any], config: Config | None
) -> Iterator[Sample]:
    """`values` are the pose tracker's parameters."""
    from trajsig_ros.io.bags.samples import bag_samples

    live = [name for name in values.get("topics", ()) if name]
    recorded = [name if ":" in name else sources.recorded_as(bag, name) for name in live]
    given = [name for name in values.get("names", ()) if name]
    robot = {key: values[key] for key in ("tool", "urdf", "base") if key in values}
    settings = TableSettings.from_mapping({**robot, **(config or {}).get(TABLES, {})})
    names = {
        topic: name
        for topic, name in zip(recorded, given or map(point_name, live), strict=False)
        # The node calls an arm's pose after its tool, unless it is given a name.
        if topic and (given or ":" in topic or bag.topics[topic].type != JOINTS_TYPE)
    }
    if not topics and all(recorded):
        topics = [topic for topic in recorded if topic]
    return bag_samples(bag, topics, _to_fixed_frame(bag, values), settings, names)


def _to_fixed_frame(bag: "Bag", values: Mapping[str, Any]) -> Callable[[Sample], Sample]:
    from trajsig_ros.io.transforms import RecordedTransforms

    frame = values.get("fixed_frame", "")
    if not isinstance(frame, str):
        raise TrajsigError(f"fixed_frame must be a frame's name, not {frame!r}")
    transforms = RecordedTransforms(bag)
    return (lambda sample: transforms.transform(sample, frame)) if frame else lambda sample: sample
