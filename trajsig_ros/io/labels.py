"""What was done when: from a label file beside a recording, or from a topic in a bag."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.io.messages import seconds
from trajsig_ros.io.paths import bare_name, is_bag
from trajsig_ros.io.tables import write_rows
from trajsig_ros.io.tables.cells import (
    Row,
    Table,
    check_width,
    from_text,
    is_comment,
    is_numeric,
    open_table,
)
from trajsig_ros.io.tables.layout import is_units, with_units
from trajsig_ros.io.units import SECONDS, per_unit
from trajsig_ros.trajectory.recording import BACKGROUND_LABEL, Segment
from trajsig_ros.trajectory.types import Trajectory

LABEL_FILE = re.compile(r"(.+)\.labels\.(csv|tsv|txt)", re.IGNORECASE)
_STRING_TYPE = "std_msgs/msg/String"
_GESTURE_TYPE = "trajsig_ros/msg/Gesture"
_TITLES = {
    "start": r"((t|time)[ _-]?)?(start|begin|from|onset)([ _-]?(t|time))?|t0",
    "end": r"((t|time)[ _-]?)?(end|stop|to|finish|offset)([ _-]?(t|time))?|t1",
    "label": r"(gesture|class)?[ _-]?(labels?|name)|gesture|class|behaviou?r|annotation",
    "action": r"action([ _-]?time)?",
}
_ELAN = re.compile(r"(Begin Time|End Time|Duration) - |File( Path)?$", re.IGNORECASE)
_ELAN_TIME = re.compile(r"(Begin Time|End Time) - (msec|ss\.msec|hh:mm:ss\.ms)", re.IGNORECASE)


@dataclass(frozen=True)
class LabelSource:
    """`topic` is read in bags without a label file. `from_start` concerns label files."""

    topic: str = ""
    from_start: bool = False


@dataclass(frozen=True)
class Labels:
    """Segments, perhaps still counted from the start of their recording."""

    segments: tuple[Segment, ...]
    from_start: bool = False

    def placed(self, trajectory: Trajectory) -> tuple[Segment, ...]:
        """In the time of this recording."""
        self.check_overlap(float(trajectory.times[0]), float(trajectory.times.max()))
        return self.shifted(float(trajectory.times[0]))

    def shifted(self, start: float) -> tuple[Segment, ...]:
        """In the time of a recording whose first sample is at `start`."""
        by = start if self.from_start else 0.0
        return tuple(
            Segment(s.start + by, s.end + by, s.label, None if s.action is None else s.action + by)
            for s in self.segments
        )

    def check_overlap(self, start: float, end: float) -> None:
        segments = self.shifted(start)
        if segments and all(s.end < start or s.start > end for s in segments):
            raise TrajsigError(
                f"the labels run from {min(s.start for s in segments):.3f} to "
                f"{max(s.end for s in segments):.3f} s but the recording from {start:.3f} to "
                f"{end:.3f} s; use --labels-from-start only for labels counted from its start"
            )


def find_labels(recording: Path, label_file: Path | None, source: LabelSource) -> Labels | None:
    """None for a recording that has no labels."""
    if label_file:
        return Labels(read_labels(label_file), source.from_start)
    return _topic_labels(recording, source.topic) if is_bag(recording) else None


def label_files(files: Iterable[Path]) -> dict[str, Path]:
    """The label files among `files`, by the name of their recording."""
    return {match[1]: file for file in files if (match := LABEL_FILE.fullmatch(file.name))}


def label_file_of(recording: Path, known: dict[str, Path] | None = None) -> Path | None:
    if known is None:
        recording = recording.absolute()
        known = label_files(recording.parent.iterdir())
    return known.get(bare_name(recording)) or known.get(recording.name)


def read_labels(path: str | Path) -> tuple[Segment, ...]:
    segments = []
    with error_context(path), open_table(path) as table:
        columns, width, rows = _columns(table)
        for line, cells in rows:
            if not is_comment(cells) and len(_titled(cells, [])) < 3:
                check_width(line, cells, width)
                segments.append(_segment(table, line, cells + [""] * width, columns))
    return tuple(sorted(segments, key=lambda segment: segment.start))


def write_labels(path: str | Path, segments: Sequence[Segment]) -> None:
    titles = ["start", "end", "label"] + ["action"] * any(s.action is not None for s in segments)
    write_rows(path, titles, ([getattr(s, title) for title in titles] for s in segments))


def _titled(cells: list[str], units: list[str]) -> dict[str, tuple[int, str]]:
    """The index and unit of each known title among `cells`."""
    found: dict[str, tuple[int, str]] = {}
    plain = [
        _ELAN_TIME.sub(lambda m: f"{m[1]} ({'ms' if m[2] == 'msec' else 's'})", c) for c in cells
    ]
    for index, (title, unit) in enumerate(with_units(plain, units)):
        for key, pattern in _TITLES.items():
            if re.fullmatch(pattern, title.lstrip("# "), re.IGNORECASE) and (
                key not in found or title.lower() == key
            ):
                found[key] = index, unit
    if "label" not in found and "action" in found:
        found["label"] = found.pop("action")
    return found


def _columns(table: Table) -> tuple[dict[str, tuple[int, str]], int, Iterable[Row]]:
    """The columns, the number of titles, and the rows below them."""
    head = table.head
    if not head:
        raise TrajsigError("it is empty; for a recording with no gestures, write start,end,label")

    def rows(start: int) -> Iterable[Row]:
        return (row for block in table.blocks(start) for row in table.split(*block))

    for index, cells in enumerate(head):
        units = next(filter(is_units, head[index + 1 : index + 2]), [])
        found = _titled(cells, units)
        # ELAN titles the labels after their tier, beside its own columns.
        tiers = [i for i, cell in enumerate(cells) if cell and not _ELAN.match(cell)]
        if len(tiers) == 1 and any(map(_ELAN.match, cells)):
            found.setdefault("label", (tiers[0], ""))
        if found.keys() >= {"start", "end", "label"}:
            return found, len(cells), rows(index + 1 + bool(units))
    if all(len(cells) == 3 and all(map(is_numeric, cells[:2])) for cells in head):
        return _titled(["start", "end", "label"], []), 3, rows(0)
    raise TrajsigError(f"expected the columns start,end,label, not {','.join(head[0])[:100]}")


def _segment(
    table: Table, line: int, cells: list[str], columns: dict[str, tuple[int, str]]
) -> Segment:
    times = {
        key: table.numbers(line, [cells[index]])[0] / (per_unit(unit, SECONDS, key) or 1)
        for key, (index, unit) in columns.items()
        if key != "label"
    }
    label = from_text(cells[columns["label"][0]].strip())
    if not label or not math.isfinite(times["start"] + times["end"]):
        raise TrajsigError(f"line {line} lacks a start, an end or a label")
    if times["end"] < times["start"]:
        raise TrajsigError(f"line {line} ends at {times['end']:.3f}, before its start")
    action = times.get("action", math.nan)
    return Segment(times["start"], times["end"], label, action if math.isfinite(action) else None)


def _topic_labels(path: Path, name: str) -> Labels | None:
    """Gesture messages, or strings: each starts a gesture and ends the one before."""
    from trajsig_ros.io.bags.reader import Bag

    with Bag(path) as bag:
        named = [
            topic
            for topic in bag.topics.values()
            if topic.type in (_STRING_TYPE, _GESTURE_TYPE) and re.search(r"labels?$", topic.name)
        ]
        if not name and len(named) > 1:
            raise TrajsigError(
                f"{path}: choose with --label-topic among {', '.join(map(str, named))}"
            )
        if not name and not named:
            return None
        topic = bag.topic(name) if name else named[0]
        messages = list(bag.messages([topic.name]))
        if topic.type == _GESTURE_TYPE:
            gestures = [message.data for message in messages]
            return Labels(
                tuple(Segment(seconds(g.start), seconds(g.end), g.label) for g in gestures)
            )
        if topic.type != _STRING_TYPE:
            raise TrajsigError(f"{path}: {topic} holds no labels; use String or Gesture messages")
        shift = bag.header_offset()
        changes = [(message.time + shift, message.data.data.strip()) for message in messages]
        changes = [
            now
            for now, before in zip(changes, [(0, ""), *changes], strict=False)
            if now[1] != before[1]
        ]
        ends = [time for time, _ in changes[1:]] + [bag.end + shift]
        return Labels(
            tuple(
                Segment(start, end, label)
                for (start, label), end in zip(changes, ends, strict=False)
                if label not in ("", BACKGROUND_LABEL)
            )
        )
