"""The TRC format of Motion Analysis and OpenSim: settings, their values, markers and axes."""

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.tables.cells import Table
from trajsig_ros.io.tables.layout import Column, PointColumns, TableLayout, Time, columns
from trajsig_ros.io.units import METRES, per_unit


def layout(table: Table) -> TableLayout | None:
    if (top := table.find(r"PathFileType")) is None:
        return None
    if table.find(r"Frame ?#?") != top + 3:
        raise TrajsigError("this TRC file lacks its settings, or the row that begins with Frame#")
    keys, values, titles = table.head[top + 1 : top + 4]
    stated = dict(zip(keys, values, strict=False)).get("Units", "")
    unit = per_unit(stated, METRES, "this TRC file")
    names = list(filter(None, titles[2:]))
    points: dict[str, PointColumns] = {}
    for index, name in enumerate(names):
        unique = f"{name}_{index + 1}" if name in points else name
        points[unique] = PointColumns(columns("xyz", 2 + 3 * index, unit))
    time = Time(Column(1, 1.0))
    return TableLayout(
        "TRC", top + 5, 2 + 3 * len(names), points, time, zero_is_lost=True, ragged=True
    )
