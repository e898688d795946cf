"""Finding out what a table holds, from its first rows."""

import re
from collections.abc import Collection
from dataclasses import replace

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.limits import check_size
from trajsig_ros.io.tables.cells import Table, is_numeric, trimmed
from trajsig_ros.io.tables.formats import FORMATS, untitled
from trajsig_ros.io.tables.layout import Column, TableLayout, is_units
from trajsig_ros.io.tables.own import own_layout
from trajsig_ros.io.tables.titles import titled_layout


def find_layout(
    table: Table, points: Collection[str] = (), channels: Collection[str] = ()
) -> TableLayout:
    """`points` and `channels` are the names that the user asks for."""
    if not table.head:
        raise TrajsigError("the file is empty")
    known = next(filter(None, (layout(table) for layout in FORMATS)), None)
    layout = _with_channels(known or _general(table, points, channels), channels)
    check_size(1, len(layout.points))
    whole = {name: p for name, p in layout.points.items() if p.position.keys() == set("xyz")}
    if not (whole or layout.channels):
        raise TrajsigError(f"this {layout.name} export has no x, y and z of any point")
    angles = [name for name, point in whole.items() if len(point.rotation) not in (0, 4)]
    notes = [f"the rotations of {', '.join(angles)[:200]} are no quaternions, and are left out"]
    return replace(layout, points=whole, warnings=(*layout.warnings, *notes * bool(angles)))


def _general(table: Table, points: Collection[str], channels: Collection[str]) -> TableLayout:
    """Find the titles, below whatever precedes them."""
    rows, timed = table.head, None
    numeric = [index for index, row in enumerate(rows) if _is_data(row)] + [len(rows)] * 3
    # A title above the header may hold a row or two of numbers.
    for index in range(numeric[2]):
        units = next(filter(is_units, rows[index + 1 : index + 2]), [])
        titles, start = _titles(table.written[index][1], table), index + 1 + bool(units)
        layout = own_layout(titles, start) or titled_layout(titles, units, start, points)
        if layout and (layout.points or _with_channels(layout, channels).channels):
            return layout
        timed = layout or timed
    start = numeric[0]
    if start == len(rows) and not timed:
        raise TrajsigError("not a trajectory: no column titles such as t,x,y,z and no numbers")
    width = len(trimmed(rows[start])) if start < len(rows) else 0
    titles = list(timed.titles) if timed else trimmed(rows[start - 1]) if start else []
    if len(titles) >= width and not (titles[0].startswith("#") and table.separator == " "):
        raise TrajsigError(
            f"no {'' if timed else 'time and no '}x, y, z of a position among "
            f"{', '.join(titles)[:200]}; title them t,x,y,z, or name them with --points or "
            "--channels"
        )
    return untitled.layout(start, width)


def _with_channels(layout: TableLayout, wanted: Collection[str]) -> TableLayout:
    places = {title.strip().lower(): index for index, title in enumerate(layout.titles)}
    found = {name: Column(places[name.lower()]) for name in wanted if name.lower() in places}
    if layout.points and "gripper" in places and "gripper" not in map(str.lower, found):
        found = {"gripper": Column(places["gripper"])} | found
    return replace(layout, channels=layout.channels | found)


def _is_data(cells: list[str]) -> bool:
    return any(map(is_numeric, cells[:2])) and sum(map(is_numeric, cells)) >= 3


def _titles(cells: list[str], table: Table) -> list[str]:
    """Between spaces, a comment mark or a unit in brackets is not a column."""
    if table.separator != " ":
        return cells
    return re.sub(r" (?=[(\[])", "", " ".join(cells).lstrip("#% ") or "#").split()
