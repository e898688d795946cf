"""The ground truth of EuRoC and TUM-VI: nanoseconds, a position and perhaps a quaternion."""

from trajsig_ros.io.tables.cells import Table
from trajsig_ros.io.tables.layout import Column, PointColumns, TableLayout, Time, with_units
from trajsig_ros.trajectory.types import DEFAULT_POINT


def layout(table: Table) -> TableLayout | None:
    if (row := table.find(r"#? ?time(stamp)?( ?\[ns\])?")) is None:
        return None
    places = {name: index for index, (name, _) in enumerate(with_units(table.head[row], []))}
    if "p_RS_R_x" not in places:
        return None
    point = PointColumns(
        {a: Column(places[title], 1.0) for a in "xyz" if (title := f"p_RS_R_{a}") in places},
        {a: Column(places[title]) for a in "xyzw" if (title := f"q_RS_{a}") in places},
    )
    titles, time = tuple(table.head[row]), Time(Column(0, 1e9))
    return TableLayout("EuRoC", row + 1, len(titles), {DEFAULT_POINT: point}, time, titles=titles)
