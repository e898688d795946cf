"""Qualisys Track Manager's TSV, always in millimetres. Its titles and times are optional."""

from itertools import takewhile

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.tables.cells import Table, is_numeric
from trajsig_ros.io.tables.layout import Column, PointColumns, TableLayout, Time, columns

_MM = 1e3


def layout(table: Table) -> TableLayout | None:
    if table.find(r"NO_OF_FRAMES") is None:
        return None
    header = list(takewhile(lambda row: not any(map(is_numeric, row[:1] or row)), table.head))
    header = list(takewhile(lambda row: row[0] not in ("", "NULL", "NaN"), header))
    settings = {key: list(filter(None, values)) for key, *values in header}
    kind = "".join(settings.get("DATA_INCLUDED", ["3D"]))
    names = settings.get("MARKER_NAMES") or settings.get("BODY_NAMES")
    if kind not in ("3D", "6D") or not names:
        raise TrajsigError("this Qualisys export has no named markers or bodies; export 3D data")
    titles, first = header[-1], [*table.head, []][len(header)]
    if all(f"{name} X" in titles for name in names):
        starts, width = [titles.index(f"{name} X") for name in names], len(titles)
        timed = titles[:2] == ["Frame", "Time"]
    else:
        # Rows may end with a separator.
        timed = len(first) >= 3 * len(names) + 2
        width = 3 * len(names) + 2 * timed
        starts = list(range(2 * timed, width, 3))
        if kind == "6D" or any(first[width:]):
            raise TrajsigError("cannot tell its columns apart; export it with column headers")
    points = {n: PointColumns(columns("xyz", i, _MM)) for n, i in zip(names, starts, strict=True)}
    return TableLayout(
        *("Qualisys", len(header), width, points, Time(Column(1, 1.0)) if timed else None),
        rate=table.rate("".join(settings.get("FREQUENCY", [])[:1]), "Qualisys"),
        warnings=("the bodies' orientations are left out",) * (kind == "6D"),
        zero_is_lost=True,
    )
