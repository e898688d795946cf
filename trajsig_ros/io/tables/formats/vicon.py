"""Vicon Nexus' and Tracker's CSV: sections of a name, a rate, subjects, axes and units."""

import re
from collections import defaultdict
from itertools import zip_longest

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.tables.cells import Table
from trajsig_ros.io.tables.layout import Column, PointColumns, TableLayout, Time, is_units
from trajsig_ros.io.units import METRES, per_unit

_POINTS = r"Trajectories|Objects"
_SECTIONS = rf"{_POINTS}|Devices|Joints|Model Outputs|Segments|Events|Gait Cycle Parameters"


def layout(table: Table) -> TableLayout | None:
    top = table.find(_SECTIONS)
    if top is None or any(table.head[top][1:]):
        return None
    if not table.skip_to(_POINTS):
        raise TrajsigError("this Vicon export has no Trajectories or Objects section; export one")
    rate, names, axes, units = ([*table.head, [], [], [], []])[1:5]
    axes = [axis.upper() for axis in axes]
    if axes[:1] != ["FRAME"]:
        raise TrajsigError("this Vicon export has no points, or its header is cut short")
    start, units = (5, units) if is_units(units) else (4, [])
    points: dict[str, PointColumns] = defaultdict(PointColumns)
    name = ""
    for index, (above, axis, unit) in enumerate(zip_longest(names, axes, units, fillvalue="")):
        name = re.sub(r"^Global Angle (\(.*?\) )?", "", above) or name
        if name and re.fullmatch(r"T?[XYZ]", axis):
            column = Column(index, per_unit(unit or "mm", METRES, name))
            points[name].position.setdefault(axis[-1].lower(), column)
        elif name and re.fullmatch(r"R[XYZW]", axis):
            points[name].rotation.setdefault(axis[-1].lower(), Column(index))
    time = Time(Column(0, table.rate(rate[0], "Vicon")), zero=1)
    return TableLayout("Vicon", start, len(axes), dict(points), time, end=_SECTIONS)
