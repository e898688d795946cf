"""The table formats, as data, and how a header is matched against them."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.limits import MAX_TITLE_CHARACTERS, check_size
from trajsig_ros.io.tables.cells import from_text, is_numeric
from trajsig_ros.trajectory.types import DEFAULT_POINT

METRES = {
    r"m|met(er|re)s?": 1.0,
    r"cm|centimet(er|re)s?": 1e2,
    r"mm|millimet(er|re)s?": 1e3,
    r"in|inch(es)?": 1 / 0.0254,
    r"ft|feet": 1 / 0.3048,
}
SECONDS = {
    r"s|secs?|seconds?": 1.0,
    r"ms|msecs?|millis(econds?)?": 1e3,
    r"[uµμ]s|usecs?|micros(econds?)?": 1e6,
    r"ns|nsecs?|nanos(ec(onds?)?)?": 1e9,
    r"min|minutes?": 1 / 60,
}
UNIT = "|".join([*METRES, *SECONDS])


@dataclass(frozen=True)
class TableFormat:
    """Patterns for whole column titles, without their units and in any case.

    `position` and `rotation` have the groups `point` and `axis`. A title that spans several rows
    has them joined by "|", from the top.
    """

    name: str
    time: str
    position: tuple[str, ...]
    rotation: tuple[str, ...] = ()
    # A point's own stamp, which rules over `time`: its seconds and, if apart, its nanoseconds.
    stamp: tuple[str, ...] = ()
    # The units, where the file does not give them.
    per_second: float | None = None
    unit: str = ""
    # How many rows a title spans; 0 for all those below the `signature`.
    title_rows: int = 1
    # Searched for in the text above the titles: a mark of the format, its length unit, and the
    # rate of a `time` that counts frames from 1.
    signature: str = ""
    length_unit: str = ""
    rate: str = ""
    # The points are topics: each has its own rows, and the user chooses among them.
    topics: bool = False
    # A first cell that ends the table.
    end: str = ""


_TIME = r"[#%\s]*(t|ts|(elapsed|header|ros)?[ _.]?(time|stamp|time[ _]?stamp)s?|secs?|seconds)"
_TURN = r"(q|quat|quaternion|rot|rotation|ori|orientation)[ _.]?"
_PLACE = r"((pose[ _.])*(pos|position|translation)[ _.]?|[tp])?"
_POINT = r"(?P<typed>(?P<point>.+?)([ _.:/-]+|(?-i:(?<=[a-z])(?=[A-Z]))))??"
_NO_RATE = (
    r"(?!(.*[ _.])?(vel(ocity)?|acc(el(eration)?)?|gyro|mag|force|torque|std|cov)([ _.]|.?$))"
)
_NOT_LENGTH = r"(?i)/\s*s|s\^|deg|rad"
_FIELD = r"(?:/pose|/transform)*"

FORMATS = (
    TableFormat(
        "Motive",
        time=r".*\|time",
        position=(r"[^|]*\|(?P<point>[^|]+)\|(.*\|)?position\|(?P<axis>[xyz])",),
        rotation=(r"[^|]*\|(?P<point>[^|]+)\|(.*\|)?rotation\|(?P<axis>[xyzw])",),
        title_rows=0,
        signature=r"Format Version",
        length_unit=r"Length Units\|(\w+)",
    ),
    TableFormat(
        "Vicon",
        time=r"\|frame",
        position=(r"(?P<point>[^|]+)\|t?(?P<axis>[xyz])",),
        unit="mm",
        title_rows=2,
        signature=r"^(Trajectories|Objects)$",
        rate=r"^(?:Trajectories|Objects)\n([\d.,]+)$",
        end=r"Devices|Joints|Model Outputs|Segments|Trajectories|Events",
    ),
    TableFormat(
        "rostopic echo -p",
        time=r"%time",
        position=(
            r"field\.(pose\.|transform\.)*((position|point|translation|vector)\.)?(?P<axis>[xyz])",
        ),
        rotation=(r"field\.(pose\.|transform\.)*(orientation|rotation)\.(?P<axis>[xyzw])",),
        stamp=(r"field\.header\.stamp",),
        per_second=1e9,
    ),
    TableFormat(
        "PlotJuggler",
        time=r"__time",
        position=(
            rf"(?P<point>.+?){_FIELD}/(position|point|translation)[/.](?P<axis>[xyz])",
            r"(?P<point>(?!.*/(linear|angular|orientation|rotation)[^/]*/.$).+)/(?P<axis>[xyz])",
        ),
        rotation=(rf"(?P<point>.+?){_FIELD}/(orientation|rotation)[/.](?P<axis>[xyzw])",),
        stamp=(
            r"(?P<point>.+?)(/header)+/stamp([/.]sec)?",
            r"(?P<point>.+?)(/header)+/stamp[/.]n(ano)?sec",
        ),
        topics=True,
    ),
    TableFormat(
        "EuRoC",
        time=_TIME,
        position=(r"p.RS.R.(?P<axis>[xyz])",),
        rotation=(r"q.RS.(?P<axis>[xyzw])",),
        per_second=1e9,
    ),
    # TUM's, and what people type.
    TableFormat(
        "trajectory table",
        time=_TIME,
        position=(
            rf"{_NO_RATE}{_POINT}{_PLACE}(?P<axis>[xyz])([ _-]?(pos|position|coord|coordinate))?",
            rf"{_NO_RATE}(?P<axis>[xyz])([ _.:/-]+|(?=\d))(?P<point>.+)",
        ),
        rotation=(rf"{_POINT}({_TURN}|(?=w$))(?P<axis>[xyzw])",),
        stamp=(r"(header[._])?(stamp[._])?secs?", r"(header[._])?(stamp[._])?n(ano)?secs?"),
    ),
)
# What a table with no titles holds, by its width.
UNTITLED = {4: "t x y z", 8: "t x y z qx qy qz qw"}


@dataclass(frozen=True)
class Column:
    """`per_unit` of its values make a second or a metre; None if the title does not say."""

    index: int
    per_unit: float | None = None


@dataclass
class PointColumns:
    position: dict[str, Column] = field(default_factory=dict)
    rotation: dict[str, Column] = field(default_factory=dict)
    stamp: dict[int, Column] = field(default_factory=dict)
    confidence: Column | None = None


@dataclass(frozen=True)
class Layout:
    format: TableFormat
    time: Column
    points: dict[str, PointColumns]
    rate: float | None
    width: int
    incomplete: list[str]
    channels: dict[str, Column] = field(default_factory=dict)
    frame: str = ""
    titles: tuple[str, ...] = ()


def _split_unit(title: str) -> tuple[str, str]:
    """The name and the unit of x (mm), x [mm], x_mm, x/mm or x in mm."""
    if len(title) > MAX_TITLE_CHARACTERS:
        return "", ""
    title = from_text(title.strip()).replace("（", "(").replace("）", ")")
    match = re.fullmatch(r"(.*?)\s*[(\[]\s*(?:in )?([^()\[\]]*?)\s*[)\]]", title) or re.fullmatch(
        rf"(.+?)(?: in |[ _/,]+)({UNIT})", title, re.IGNORECASE
    )
    return (match[1], match[2]) if match else (title, "")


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


def per_unit(unit: str, units: dict[str, float], title: str) -> float | None:
    for pattern, count in units.items():
        if re.fullmatch(pattern, unit, re.IGNORECASE):
            return count
    if unit:
        known = ", ".join(pattern.partition("|")[0].replace("[uµμ]", "u") for pattern in units)
        raise TrajsigError(f"the unit of column {title} is {unit!r}, not one of {known}")
    return None


def find_layout(rows: list[list[str]], units: list[str]) -> Layout | None:
    """The layout, if the last of `rows` holds the titles of a known format."""
    above = "\n".join("|".join(filter(None, map(str.strip, row))) for row in rows[:-1])
    for form in FORMATS:
        if not (mark := re.search(form.signature, above, re.I | re.M)):
            continue
        first = -form.title_rows or above.count("\n", 0, mark.start()) + 1
        titles = with_units(_joined(rows[first:] or rows[-1:]), units)
        if not any(re.fullmatch(form.time, name, re.I) for name, _ in titles):
            continue
        stated = re.search(form.length_unit, above, re.I) if form.length_unit else None
        points = _points(form, titles, stated[1] if stated else form.unit)
        whole = {name: point for name, point in points.items() if len(point.position) == 3}
        incomplete = [
            f"{name} has no {''.join(set('xyz') - set(point.position))} column"
            for name, point in points.items()
            if len(point.position) == 2
        ]
        if whole:
            time, rate = _time(form, titles), _rate(form, above)
            return Layout(form, time, whole, rate, len(titles), incomplete)
        if incomplete:
            raise TrajsigError(f"{incomplete[0]}; for a flat motion, add one of zeros")
    return None


def _joined(rows: list[list[str]]) -> list[str]:
    """In a title of two rows, the upper stands once for the columns that follow it."""
    titles, upper = [], ""
    for index in range(len(rows[-1])):
        parts = [row[index].strip() if index < len(row) else "" for row in rows]
        if len(rows) == 2:
            upper = parts[0] = parts[0] or upper
        titles.append("|".join(parts))
    return titles


def _time(form: TableFormat, titles: list[tuple[str, str]]) -> Column:
    found = [index for index, (name, _) in enumerate(titles) if re.fullmatch(form.time, name, re.I)]
    ours = [index for index in found if titles[index][0].lower() == "t"]
    if len(ours) > 1:
        raise TrajsigError("two columns are titled t; remove one")
    index = (ours or found)[0]
    return Column(index, per_unit(titles[index][1], SECONDS, titles[index][0]))


def _rate(form: TableFormat, above: str) -> float | None:
    if not form.rate:
        return None
    stated = re.findall(form.rate, above, re.I | re.M)
    try:
        return 1 / (1 / float(stated[-1].replace(",", ".")))
    except (IndexError, ValueError, ZeroDivisionError):
        raise TrajsigError(f"the {form.name} header gives no frame rate") from None


def _points(
    form: TableFormat, titles: list[tuple[str, str]], length_unit: str
) -> dict[str, PointColumns]:
    points: dict[str, PointColumns] = defaultdict(PointColumns)
    turns = [_match(form.rotation, title) for title, _ in titles]
    quaternions = {_name(match) for match in turns if match and match["axis"] in "wW"}
    for index, (title, unit) in enumerate(titles):
        # With no w beside it, Q_x belongs to a point named Q.
        if (match := turns[index]) and (_name(match) in quaternions or "q_" not in title.lower()):
            points[_name(match)].rotation[match["axis"].lower()] = Column(index)
        elif (match := _match(form.position, title)) and not re.search(_NOT_LENGTH, unit):
            axes, axis = points[_name(match)].position, match["axis"].lower()
            if axis in axes and form.title_rows == 1:
                raise TrajsigError(f"two columns hold {axis} of {_name(match)}; remove one")
            # Motion capture exports list a marker's solved position, then its raw one.
            axes.setdefault(axis, Column(index, per_unit(unit or length_unit, METRES, title)))
        for part, pattern in enumerate(form.stamp):
            if match := _match((pattern,), title):
                points[_name(match)].stamp[part] = Column(index)
    check_size(1, len(points))
    return points


def _match(patterns: tuple[str, ...], title: str) -> re.Match[str] | None:
    return next(filter(None, (re.fullmatch(pattern, title, re.I) for pattern in patterns)), None)


def _name(match: re.Match[str]) -> str:
    """As written, except that a typed Left Hand X or LEFT_HAND_X is left_hand."""
    groups = match.groupdict()
    name = groups.get("point") or DEFAULT_POINT
    if "typed" in groups and not re.search(r"_q?[xyzw]$", match.string):
        return re.sub(r"[ -]+|(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return name
