"""What a table's header says: which columns hold what, and in which units."""

import re
from dataclasses import dataclass, field

from trajsig_ros.io.limits import MAX_TITLE_CHARACTERS
from trajsig_ros.io.tables.cells import from_text, is_numeric
from trajsig_ros.io.units import UNIT


@dataclass(frozen=True)
class Column:
    """`per_unit` of its values make a second or a metre; None if the file does not say."""

    index: int
    per_unit: float | None = None


@dataclass(frozen=True)
class Time:
    """A column, and perhaps one with the fraction of a second. `zero` is the value at 0 s."""

    whole: Column
    fraction: Column | None = None
    zero: float = 0.0


@dataclass
class PointColumns:
    """By axis. `matrix` is a rotation, row by row. A `stamp` that is set rules over the row's."""

    position: dict[str, Column] = field(default_factory=dict)
    rotation: dict[str, Column] = field(default_factory=dict)
    matrix: tuple[Column, ...] = ()
    stamp: Time | None = None
    confidence: Column | None = None


@dataclass(frozen=True)
class TableLayout:
    """The numbers begin at row `start` of the table's head.

    Without a `time`, the `frames` column or else the rows are counted, at `rate` if it is known.
    """

    name: str
    start: int
    width: int
    points: dict[str, PointColumns]
    time: Time | None = None
    frames: Column | None = None
    rate: float = 0.0
    titles: tuple[str, ...] = ()
    channels: dict[str, Column] = field(default_factory=dict)
    frame: str = ""
    warnings: tuple[str, ...] = ()
    # The points are topics: each has its own rows, and the user chooses among them.
    topics: bool = False
    # The pattern of a first cell that ends the table.
    end: str = ""
    zero_is_lost: bool = False
    # Rows may stop after their last tracked marker, or go on with unnamed ones.
    ragged: bool = False
    # Its units and stamps are as its writer meant them, however unlikely.
    exact: bool = False


def columns(axes: str, first: int, per_unit: float | None = None) -> dict[str, Column]:
    """Adjacent columns, one for each of `axes`."""
    return {axis: Column(first + index, per_unit) for index, axis in enumerate(axes)}


def is_units(cells: list[str]) -> bool:
    """Whether this is a row of units, as found below the titles."""
    return not any(map(is_numeric, cells)) and any(
        re.fullmatch(f"{UNIT}|-", cell.strip("()[] "), re.IGNORECASE) for cell in cells
    )


def with_units(titles: list[str], units: list[str]) -> list[tuple[str, str]]:
    """Each title's name and unit, which is in the title or in the row below."""
    below = [unit.strip("()[] -") for unit in units] + [""] * len(titles)
    pairs = zip(map(_split_unit, titles), below, strict=False)
    return [(name, unit or fallback) for (name, unit), fallback in pairs]


def _split_unit(title: str) -> tuple[str, str]:
    """The name and the unit of x (mm), x [mm], x_mm, x/mm or x in mm."""
    if len(title) > MAX_TITLE_CHARACTERS:
        return "", ""
    title = from_text(title.strip()).replace("（", "(").replace("）", ")")
    match = re.fullmatch(r"(.*?)\s*[(\[]\s*(?:in )?([^()\[\]]*?)\s*[)\]]", title) or re.fullmatch(
        rf"(.+?)(?: in |[ _/,.]+)({UNIT})", title, re.IGNORECASE
    )
    return (match[1], match[2]) if match else (title, "")
