"""PlotJuggler's CSV: a column for each field of each topic, and a row for each message."""

import re
from collections import defaultdict

from trajsig_ros.io.limits import MAX_TITLE_CHARACTERS
from trajsig_ros.io.tables.cells import Table
from trajsig_ros.io.tables.layout import Column, PointColumns, TableLayout, Time
from trajsig_ros.io.tables.titles import NO_POSITION

_FIELD = re.compile(
    r"(.+?)(?:/pose|/transform)*/(position|point|translation|orientation|rotation)[/.]([xyzw])"
)
_BARE = re.compile(r"(.+)/()([xyz])")
_STAMP = re.compile(r"(.+?)(?:/header)+/stamp(?:[/.](n|nano)?sec)?")


def layout(table: Table) -> TableLayout | None:
    if (row := table.find(r"__time")) is None:
        return None
    points: dict[str, PointColumns] = defaultdict(PointColumns)
    whole, fractions = {}, {}
    for index, title in enumerate(table.head[row]):
        if len(title) > MAX_TITLE_CHARACTERS:
            continue
        if match := _FIELD.fullmatch(title) or _BARE.fullmatch(title):
            if match[2] in ("orientation", "rotation"):
                points[match[1]].rotation[match[3]] = Column(index)
            elif match[2] or not NO_POSITION.search(match[1].rpartition("/")[2]):
                points[match[1]].position[match[3]] = Column(index)
        elif (match := _STAMP.fullmatch(title)) and match[2]:
            fractions[match[1]] = Column(index, 1e9)
        elif match:
            whole[match[1]] = Column(index, 1.0)
    for topic in whole.keys() & points.keys():
        points[topic].stamp = Time(whole[topic], fractions.get(topic))
    found = {topic: point for topic, point in points.items() if len(point.position) == 3}
    time = Time(Column(0, 1.0))
    return TableLayout("PlotJuggler", row + 1, len(table.head[row]), found, time, topics=True)
