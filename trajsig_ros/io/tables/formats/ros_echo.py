"""One topic of points or poses, as ROS's own tools and the common bag-to-CSV script print it."""

import re

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.tables.cells import Table, is_numeric, trimmed
from trajsig_ros.io.tables.layout import Column, PointColumns, TableLayout, Time, columns
from trajsig_ros.trajectory.types import DEFAULT_POINT

_POSITION, _ROTATION = r"position|point|translation|vector", r"orientation|rotation"
_ROS1_FIELD = re.compile(
    rf"field\.(?:pose\.|transform\.)*(?:(?:{_POSITION})\.|({_ROTATION})\.)?([xyzw])"
)
# The frame names and the numbers after the stamp of a PointStamped, a PoseStamped, a
# PoseWithCovarianceStamped, a TransformStamped and an Odometry.
_ROS2_SHAPES = {(1, 3), (1, 7), (1, 43), (2, 7), (2, 85)}


def ros1_layout(table: Table) -> TableLayout | None:
    """rostopic echo -p"""
    if (row := table.find(r"%time")) is None or "field." not in "".join(table.head[row]):
        return None
    titles, point = table.head[row], PointColumns()
    for index, title in enumerate(titles):
        if match := _ROS1_FIELD.fullmatch(title):
            (point.rotation if match[1] else point.position)[match[2]] = Column(index)
        elif title == "field.header.stamp":
            point.stamp = Time(Column(index, 1e9))
    points, time = {DEFAULT_POINT: point}, Time(Column(0, 1e9))
    return TableLayout("rostopic echo -p", row + 1, len(titles), points, time, titles=tuple(titles))


def ros2_layout(table: Table) -> TableLayout | None:
    """ros2 topic echo --csv, which has no titles."""
    if table.find(r"---") is not None and table.find(r"\w+:( .*)?") is not None:
        raise TrajsigError(
            "it is the YAML that a topic's echo prints; use ros2 topic echo --csv, or record a bag"
        )
    row = table.find(r"\d+")
    if row is None or any(len(trimmed(above)) > 3 for above in table.head[:row]):
        return None
    cells = trimmed(table.head[row])
    # A frame's name may be empty.
    names = [is_numeric(cell) or cell == "nan" for cell in [*cells[2:], "0"]].index(True)
    if not names or not cells[1].isdigit() or len(cells) < 6:
        return None
    if (names, count := len(cells) - 2 - names) not in _ROS2_SHAPES:
        raise TrajsigError(
            "it seems to be from ros2 topic echo --csv, but not of a stamped point, pose, "
            "transform or odometry; record a bag instead"
        )
    point = PointColumns(columns("xyz", 2 + names), columns("xyzw" * (count > 3), 5 + names))
    time, points = Time(Column(0, 1.0), Column(1, 1e9)), {DEFAULT_POINT: point}
    return TableLayout("ros2 topic echo --csv", row, len(cells), points, time, frame=cells[2])


def script_layout(table: Table) -> TableLayout | None:
    """Its titles are the lines of the message's YAML, so a field's name comes before its axes."""
    if (row := table.find(r"rosbagTimestamp")) is None:
        return None
    titles, point = table.head[row], PointColumns()
    for index, title in enumerate(["point", *titles[1:]]):
        after = "".join(titles[index + 1 : index + 5])
        if re.fullmatch(_POSITION, title) and after[:3] == "xyz":
            if point.position:
                raise TrajsigError("each message holds several points; read the bag itself")
            point.position = columns("xyz", index + 1)
        elif re.fullmatch(_ROTATION, title) and after == "xyzw":
            point.rotation = columns("xyzw", index + 1)
        elif title == "stamp" and after.startswith("secsnsecs"):
            point.stamp = point.stamp or Time(Column(index + 1, 1.0), Column(index + 2, 1e9))
    time = Time(Column(0, 1e9))
    return TableLayout("bag-to-CSV script", row + 1, len(titles), {DEFAULT_POINT: point}, time)
