"""Delimited text as programs, spreadsheets and people save it: its rows and its numbers."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timezone
from pathlib import Path
from typing import TextIO
from unicodedata import normalize

import numpy as np

from trajsig_ros.arrays import Floats
from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.limits import MAX_COLUMNS, MAX_LINE_CHARACTERS

# The lines by which the separator, the decimal mark and the header are found.
HEAD_LINES = 100
_TELLING_COLUMNS = 50
_BLOCK_CHARACTERS = 1 << 18
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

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
    """`head` has the first rows that are not empty, with their cells stripped.

    `written` has the same rows as they stand, with their line numbers.
    """

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._lines: list[str] = []
        # The number of the first of `_lines`.
        self._first = 1
        self._fill()
        self.separator = _separator(self._lines[:HEAD_LINES])
        self._read_head()
        cells = [cell for row in self.head for cell in row[:_TELLING_COLUMNS]]
        numbers = [cell for cell in cells if is_numeric(cell)]
        telling = [cell for cell in numbers if not _EITHER_MARK.fullmatch(cell)]
        commas = sum(cell.rfind(",") > cell.rfind(".") for cell in telling)
        points = sum(cell.rfind(".") > cell.rfind(",") for cell in telling)
        if not commas and not points and self.separator == ";":
            commas = any("," in cell for cell in numbers)
        self._mark = "," if commas > points else "."
        self._grouped = any("," in cell and "." in cell for cell in numbers)

    def find(self, pattern: str) -> int | None:
        """The first row of the head whose first cell is this, in any case."""
        matches = re.compile(pattern, re.IGNORECASE).fullmatch
        return next((index for index, row in enumerate(self.head) if matches(row[0])), None)

    def skip_to(self, pattern: str) -> bool:
        """Begin the head at the first row whose first cell is this, if there is one."""
        starts = re.compile(rf"\W*({pattern})\W*$", re.IGNORECASE).match
        for first, lines in self.blocks(0):
            for index in (index for index, line in enumerate(lines) if starts(line)):
                self._first, self._lines = first + index, lines[index:]
                self._fill()
                self._read_head()
                return True
        return False

    def blocks(self, start: int) -> Iterator[tuple[int, list[str]]]:
        """The lines from row `start` of the head on, with the number of each block's first."""
        first = self.written[:start][-1][0] + 1 if start else self._first
        lines = self._lines[first - self._first :] or self._read()
        while lines:
            yield first, lines
            first, lines = first + len(lines), self._read()

    def split(self, first: int, lines: list[str]) -> Iterator[Row]:
        """The rows of a block that are not empty."""
        return _rows(lines, self.separator, first)

    def plain_numbers(self, lines: list[str], width: int, used: list[int]) -> Floats | None:
        """The quick way through a block that has no surprises; None for any other."""
        text, separator, wanted = "".join(lines), self.separator, set(used)
        if self._mark != "." or '"' in text or not text.strip():
            return None
        if separator != " " and (2 * separator in text or f"{separator}\n" in text):
            for after in (separator, separator, "\n"):
                text = text.replace(separator + after, f"{separator}nan{after}")
            lines = text.split("\n")
        delimiter = None if separator == " " else separator
        # Unlike `usecols`, this has NumPy check the width of every row.
        cells = np.dtype([("", float if index in wanted else "U1") for index in range(width)])
        try:
            rows = np.loadtxt(lines, cells, comments=None, delimiter=delimiter, ndmin=1)
        except ValueError:
            return None
        return np.column_stack([rows[f"f{index}"] for index in used])

    def rate(self, cell: str, program: str) -> float:
        """The frame rate that a header states."""
        rate = self._number(0, cell) if is_numeric(cell) else 0.0
        if not 0 < rate < math.inf:
            raise TrajsigError(f"the {program} header gives no frame rate")
        return rate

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

    def _fill(self) -> None:
        while len(self._lines) < HEAD_LINES and (more := self._read()):
            self._lines += more

    def _read_head(self) -> None:
        self.written = list(self.split(self._first, self._lines[:HEAD_LINES]))
        self.head = [[cell.strip() for cell in cells] for _, cells in self.written]

    def _read(self) -> list[str]:
        text = self._file.read(_BLOCK_CHARACTERS) + self._file.readline(MAX_LINE_CHARACTERS)
        # A quoted cell may run over several lines.
        for _ in range(HEAD_LINES if '"' in text else 0):
            if not text.count('"') % 2 or len(text) > MAX_LINE_CHARACTERS:
                break
            text += self._file.readline(MAX_LINE_CHARACTERS)
        if len(text) >= MAX_LINE_CHARACTERS <= max(map(len, text.split("\n"))):
            raise TrajsigError(f"a line is over the limit of {MAX_LINE_CHARACTERS:,} characters")
        return io.StringIO(text.replace("\0", "")).readlines()


@contextmanager
def open_table(path: str | Path) -> Iterator[Table]:
    if Path(path).exists() and not Path(path).is_file():
        raise TrajsigError(f"{path}: not a file; a pipe must be saved to one first")
    try:
        with Path(path).open("rb") as start:
            magic = start.read(4)
        if magic in _WORKBOOKS:
            raise TrajsigError(f"{path}: a workbook or an archive, not text; save the sheet as CSV")
        with Path(path).open(encoding=json.detect_encoding(magic)) as file:
            yield Table(file)
    except UnicodeDecodeError as error:
        raise TrajsigError(
            f"{path}: not {error.encoding.upper()} text, as byte {error.object[error.start]:#x} "
            "shows; if it is in Windows-1252 (ANSI) or another encoding, save it as UTF-8"
        ) from error
    except OSError as error:
        raise TrajsigError(f"{path}: cannot be read: {error.strerror}") from error
    except csv.Error as error:
        raise TrajsigError(f"{path}: cannot be read as a table: {error}") from error


def is_numeric(cell: str) -> bool:
    return bool(_NUMERIC.fullmatch(normalize("NFKC", cell)) or _DATE.match(cell.strip()))


def trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells that a spreadsheet pads a row with."""
    return cells[: max(index for index, cell in enumerate(cells) if cell) + 1]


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


def _rows(lines: Iterable[str], separator: str, first: int = 1) -> Iterator[Row]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        line = first - 1 + reader.line_num
        if len(cells) > MAX_COLUMNS:
            raise csv.Error(f"line {line} is over the limit of {MAX_COLUMNS:,} columns")
        if any(map(str.strip, cells)):
            yield line, cells


def _separator(head: list[str]) -> str:
    """The one that yields most numbers. Labels hold spaces, so a space must win clearly."""

    def merit(separator: str) -> tuple[float, float]:
        try:
            rows = [row for _, row in _rows(head, separator)]
        except csv.Error:
            return 0, 1
        numbers = sum(
            is_numeric(c) and c.strip()[-1] != "," for row in rows for c in row[:_TELLING_COLUMNS]
        )
        weight = 0.45 if separator == " " else 1
        return weight * numbers, weight * sum(len(row) - 1 for row in rows)

    return max([mark for mark in "\t;,| " if any(mark in line for line in head)] or "\t", key=merit)
