"""Delimited text as programs, spreadsheets and people save it: its rows and its numbers."""

import csv
import json
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timezone
from itertools import chain, islice
from pathlib import Path
from typing import TextIO
from unicodedata import normalize

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.limits import MAX_COLUMNS, MAX_LINE_CHARACTERS

# The lines by which the separator, the decimal mark and the header are found.
HEAD_LINES = 100

# A row's line number and its cells.
Row = tuple[int, list[str]]

_MISSING = {"", "-", "--", "?", "na", "n/a", "#n/a", "null", "none", "-nan(ind)"}
_NUMERIC = re.compile(r"\s*'?[-+−]?[.,]?\d[\d.,:]*([eE][-+]?\d+)?\s*")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d")
_EITHER_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([,' ’]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([.' ’]\d{3})+(,\d*)?"),
}


class Table:
    """`rows` are the rows that are not empty."""

    def __init__(self, file: TextIO) -> None:
        lines = _lines(file)
        head = list(islice(lines, HEAD_LINES))
        self.separator = _separator(head)
        self.rows = _rows(chain(head, lines), self.separator)
        cells = [cell.strip() for _, row in _rows(head, self.separator) for cell in row]
        numbers = [cell for cell in cells if is_numeric(cell)]
        telling = [cell for cell in numbers if not _EITHER_MARK.fullmatch(cell)]
        commas = sum(cell.rfind(",") > cell.rfind(".") for cell in telling)
        points = sum(cell.rfind(".") > cell.rfind(",") for cell in telling)
        if not commas and not points and self.separator == ";":
            commas = any("," in cell for cell in numbers)
        self._mark = "," if commas > points else "."
        self._grouped = any("," in cell and "." in cell for cell in numbers)

    def numbers(self, line: int, cells: Iterable[str]) -> list[float]:
        """NaN for a cell that is empty or says that it has no value."""
        if self._mark == ".":
            try:
                return [float(cell or "nan") for cell in cells]
            except ValueError:
                pass
        return [self._number(line, cell) for cell in cells]

    def _number(self, line: int, cell: str) -> float:
        text = normalize("NFKC", cell).strip().lstrip("'").replace("−", "-")
        if text.lower() in _MISSING:
            return math.nan
        if _EITHER_MARK.fullmatch(text) and self._mark not in text and not self._grouped:
            raise TrajsigError(
                f"line {line}: {text} could have a decimal mark or a thousands separator; save "
                "the numbers with decimal points and no separators"
            )
        if _GROUPED[self._mark].fullmatch(text):
            text = re.sub(rf"[^-\d{self._mark}]", "", text)
        try:
            if clock := _CLOCK.fullmatch(text):
                hours, minutes, rest = clock.groups("0")
                return int(hours) * 3600 + int(minutes) * 60 + float(rest.replace(",", "."))
            return _timestamp(text) if _DATE.match(text) else float(text.replace(",", "."))
        except (ValueError, OverflowError):
            raise TrajsigError(f"line {line}: {cell[:40]!r} is not a number") from None


@contextmanager
def open_table(path: str | Path) -> Iterator[Table]:
    if Path(path).exists() and not Path(path).is_file():
        raise TrajsigError(f"{path}: not a file; a pipe must be saved to one first")
    try:
        with Path(path).open("rb") as start:
            encoding = json.detect_encoding(start.read(4))
        with Path(path).open(encoding=encoding, errors="replace") as file:
            yield Table(file)
    except OSError as error:
        raise TrajsigError(f"{path}: cannot be read: {error.strerror}") from error
    except csv.Error as error:
        raise TrajsigError(f"{path}: cannot be read as a table: {error}") from error


def is_numeric(cell: str) -> bool:
    return bool(_NUMERIC.fullmatch(normalize("NFKC", cell)) or _DATE.match(cell.strip()))


def is_comment(cells: list[str]) -> bool:
    """Unlike a spreadsheet's #REF! or #N/A, which stand where a value should be."""
    return bool(re.match(r"#(?![A-Z/0]+[!?]?$)|```", cells[0]))


def check_width(line: int, cells: list[str], width: int) -> None:
    if any(map(str.strip, cells[width:])):
        raise TrajsigError(
            f"line {line} has {len(cells)} cells under {width} titles; put quotes around cells "
            "that hold commas, or semicolons between cells"
        )


def as_text(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if re.match(r"'*[\s=+\-@]", text) else text


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if re.match(r"'+[\s=+\-@]", cell) else cell


def _timestamp(text: str) -> float:
    from dateutil.parser import isoparse

    moment = isoparse(text)
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_LINE_CHARACTERS):
        if len(line) == MAX_LINE_CHARACTERS:
            raise TrajsigError(f"a line is over the limit of {MAX_LINE_CHARACTERS:,} characters")
        yield line.replace("\0", "")


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        if len(cells) > MAX_COLUMNS:
            raise csv.Error(f"line {reader.line_num} is over the limit of {MAX_COLUMNS:,} columns")
        if any(map(str.strip, cells)):
            yield reader.line_num, cells


def _separator(head: list[str]) -> str:
    """The one that yields most numbers. Labels hold spaces, so a space must win clearly."""

    def merit(separator: str) -> tuple[float, float]:
        try:
            rows = [row for _, row in _rows(head, separator)]
        except csv.Error:
            return 0, 1
        numbers = sum(is_numeric(c) and c.strip()[-1] != "," for row in rows for c in row[:50])
        weight = 0.45 if separator == " " else 1
        return weight * numbers, weight * sum(len(row) - 1 for row in rows)

    return max("\t;,| ", key=merit)
