"""DeepLabCut's CSV: rows of scorer, perhaps individuals, bodyparts and coords. It counts frames."""

from collections import defaultdict

from trajsig_ros.io.tables.cells import Table
from trajsig_ros.io.tables.layout import Column, PointColumns, TableLayout


def layout(table: Table) -> TableLayout | None:
    top, last = table.find(r"scorer"), table.find(r"coords")
    if top is None or last is None or last < top + 2:
        return None
    points: dict[str, PointColumns] = defaultdict(PointColumns)
    for index, (*names, axis) in enumerate(zip(*table.head[top + 1 : last + 1], strict=False)):
        if axis in tuple("xyz"):
            points["_".join(names)].position[axis] = Column(index)
        elif axis == "likelihood":
            points["_".join(names)].confidence = Column(index)
    return TableLayout(
        "DeepLabCut", last + 1, len(table.head[last]), dict(points), frames=Column(0)
    )
