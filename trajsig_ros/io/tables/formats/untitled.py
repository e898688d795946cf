"""Numbers alone: TUM's and KITTI's trajectories, and their parts."""

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.tables.layout import Column, PointColumns, TableLayout, Time, columns
from trajsig_ros.trajectory.types import DEFAULT_POINT


def layout(start: int, width: int) -> TableLayout:
    if width == 12:
        position = {axis: Column(3 + 4 * row) for row, axis in enumerate("xyz")}
        matrix = tuple(Column(index) for index in range(12) if index % 4 < 3)
        return TableLayout(
            "KITTI", start, width, {DEFAULT_POINT: PointColumns(position, matrix=matrix)}
        )
    if width not in (3, 4, 8):
        raise TrajsigError(f"cannot tell what {width} untitled columns hold; add titles: t,x,y,z")
    point = PointColumns(columns("xyz", int(width > 3)), columns("xyzw" * (width == 8), 4))
    time = Time(Column(0)) if width > 3 else None
    return TableLayout("trajectory table", start, width, {DEFAULT_POINT: point}, time)
