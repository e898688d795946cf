"""OptiTrack Motive's CSV: a row of settings, and then each column's type, name, ..., axis."""

from collections import defaultdict
from itertools import zip_longest

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.tables.cells import Table
from trajsig_ros.io.tables.layout import Column, PointColumns, TableLayout, Time
from trajsig_ros.io.units import METRES, per_unit


def layout(table: Table) -> TableLayout | None:
    if (top := table.find(r"Format Version")) is None:
        return None
    rows = table.head
    settings = dict(zip(rows[top][::2], rows[top][1::2], strict=False))
    if settings.get("Coordinate Space", "").lower() == "local":
        raise TrajsigError(
            "its Coordinate Space is Local, where each bone is relative to its parent; export it "
            "from Motive in Global coordinates"
        )
    if (last := table.find(r"Frame")) is None:
        raise TrajsigError("this Motive export has no row of titles that begins with Frame")
    unit = per_unit(settings.get("Length Units", ""), METRES, "this Motive export")
    points: dict[str, PointColumns] = defaultdict(PointColumns)
    titles = zip_longest(*rows[top + 2 : last + 1], fillvalue="") if last > top + 3 else ()
    for index, (name, *_, quantity, axis) in enumerate(titles):
        # A marker's solved position comes before its raw one.
        if quantity.lower() == "position" and axis.lower() in tuple("xyz"):
            points[name].position.setdefault(axis.lower(), Column(index, unit))
        elif quantity.lower() == "rotation" and axis.lower() in tuple("xyzw"):
            points[name].rotation.setdefault(axis.lower(), Column(index))
    if not points:
        raise TrajsigError("this Motive export has no rigid bodies or markers; export some")
    return TableLayout("Motive", last + 1, len(rows[last]), dict(points), Time(Column(1, 1.0)))
