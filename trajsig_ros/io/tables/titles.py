"""The general table: a row of titles, of which only the unmistakable ones are taken."""

import re
from collections import defaultdict
from collections.abc import Collection

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.tables.layout import Column, PointColumns, TableLayout, Time, with_units
from trajsig_ros.io.units import METRES, SECONDS, per_unit
from trajsig_ros.trajectory.types import DEFAULT_POINT

_S = r"[ _.:/-]"
_TIME = rf"[#%\s]*(t|ts|(elapsed|header|ros|log)?{_S}?(time|stamp|time{_S}?stamp)s?|sec(ond)?s?)"
_SPLIT_STAMP = r"(.*?)(?:(sec(?:ond)?s?)|(n|nano|u|micro)_?sec(?:ond)?s?)"
_FRAMES = rf"[#\s]*frames?{_S}?(#|no|number|index|idx|id)?"
_PLACE = r"pos|position|translation|loc|location|coord|coordinate"
_TURN = r"quat|quaternion|rot|rotation|ori|orientation"
# The last lone x, y, z or w, and the word beside it that says what it is an axis of.
_TITLE = re.compile(
    rf"(?P<before>.*?)(?<![^\W\d_])(?:(?:(?:pose|transform){_S}+)*(?P<word>{_PLACE}|{_TURN}){_S}*"
    rf"|(?P<letter>[tpq]))?(?P<axis>[xyzw])(?:{_S}?(?P<last>{_PLACE}|{_TURN}))?(?![^\W\d_])"
    rf"(?P<after>(?!.*(?<![^\W\d_])q?[xyzw]$).*)",
    re.IGNORECASE,
)
NO_POSITION = re.compile(
    r"(?<![a-z])(vel(ocity)?|speed|acc(el(eration)?)?|lin(ear)?|ang(ular|les?)?|twist|euler|rpy|"
    r"gyro?(scope)?|omega|mag(netic|netometer)?|gravity|force|torque|moment|std|var|cov|err(or)?|"
    rf"normal|dir(ection)?|forward|scale|size|{_TURN})(?![a-z])",
    re.IGNORECASE,
)

# The columns of one vector, with their titles and units, by its name and its kind.
_Vectors = dict[tuple[str, str], dict[str, tuple[int, str, str]]]


def titled_layout(
    titles: list[str], units: list[str], start: int, named: Collection[str] = ()
) -> TableLayout | None:
    """The layout, if these titles have a time or a point. `named` vectors are points for sure."""
    split = with_units(titles, units)
    vectors = _vectors(split)
    plain = any(axes.keys() == set("xyz") for (_, kind), axes in vectors.items() if kind != "turn")
    turns = {
        key: axes
        for key, axes in vectors.items()
        if key[1] == "turn" or (len(axes) == 4 and plain and key[1] != "place")
    }
    points, warnings = _points({k: v for k, v in vectors.items() if k not in turns}, named)
    for (name, _), axes in turns.items():
        owner = name.removesuffix("_q") if len(points) != 1 or len(turns) > 1 else min(points)
        if len(axes) == 4 and owner in points:
            points[owner].rotation = {axis: Column(index) for axis, (index, _, _) in axes.items()}
        elif len(axes) == 4:
            warnings.append(f"the quaternion with {axes['w'][1]} belongs to no point")
    time, stamp = _time(split), _split_stamp(titles)
    if not (points or time or stamp):
        return None
    if time and stamp and time.whole.index in (stamp.whole.index, stamp.fraction.index):  # type: ignore[union-attr]
        time = None
    for point in points.values():
        point.stamp = stamp
    frames = (Column(i) for i, (name, _) in enumerate(split) if re.fullmatch(_FRAMES, name, re.I))
    return TableLayout(
        *("trajectory table", start, len(titles), points, time or stamp, next(frames, None)),
        titles=tuple(titles),
        warnings=tuple(warnings),
    )


def _vectors(titles: list[tuple[str, str]]) -> _Vectors:
    vectors: _Vectors = defaultdict(dict)
    for index, (title, unit) in enumerate(titles):
        as_written = re.search(r"_q?[xyzw]$", title)
        text = title if as_written else re.sub(r"(?<=[a-z])(?=[A-Z])", "_", title)
        if not (match := _TITLE.fullmatch(text)) or re.search(r"(?i)/\s*s|s\^|deg|rad", unit):
            continue
        parts = (re.sub(rf"^{_S}+|{_S}+$", "", match[part]) for part in ("before", "after"))
        name = "_".join(filter(None, parts))
        # A typed Left Hand X or LEFT_HAND_X is left_hand.
        name = name if as_written else re.sub(r"[ -]+", "_", name).lower()
        word = match["word"] or match["last"] or match["letter"] or ""
        kind = "turn" if re.fullmatch(f"q|{_TURN}", word, re.I) else "place" if word[1:] else ""
        key = DEFAULT_POINT if name in ("", "pose") else name, kind
        if (axis := match["axis"].lower()) in vectors[key]:
            raise TrajsigError(f"two columns hold {axis} of {key[0]}; retitle or remove one")
        vectors[key][axis] = index, title, unit
    # As in qx,qy,qz,w.
    if list(vectors.get((DEFAULT_POINT, "turn"), "w")) == list("xyz"):
        bare = vectors[DEFAULT_POINT, ""]
        vectors[DEFAULT_POINT, "turn"].update({"w": bare.pop("w")} if "w" in bare else {})
    return vectors


def _points(vectors: _Vectors, named: Collection[str]) -> tuple[dict[str, PointColumns], list[str]]:
    """Where some vectors are titled as positions, the others are something else."""
    likely = {
        k: axes for k, axes in vectors.items() if k[0] in named or not NO_POSITION.search(k[0])
    }
    whole = {key: axes for key, axes in likely.items() if axes.keys() >= set("xyz")}
    placed = {name for name, kind in whole if kind}
    points, warnings = {}, []
    for (name, kind), axes in likely.items():
        if len(lacking := set("xyz") - set(axes)) == 1:
            warnings.append(f"{name} has no {min(lacking)} column, and is left out")
            if not whole:
                raise TrajsigError(
                    f"{name} has no {min(lacking)} column; for a flat motion, add one of zeros"
                )
        elif lacking:
            continue
        elif not kind and name in placed:
            raise TrajsigError(f"two columns hold x of {name}; retitle or remove one")
        elif kind or not placed or name in named:
            position = {a: Column(i, per_unit(u, METRES, t)) for a, (i, t, u) in axes.items()}
            points[name] = PointColumns({axis: position[axis] for axis in "xyz"})
        else:
            warnings.append(f"{name} is not titled as a position, and is left out; see --points")
    return points, warnings


def _time(titles: list[tuple[str, str]]) -> Time | None:
    spaced = [re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name) for name, _ in titles]
    found = [index for index, name in enumerate(spaced) if re.fullmatch(_TIME, name, re.I)]
    ours = [index for index in found if titles[index][0].lower() == "t"]
    if sum(not titles[index][1] for index in ours) > 1:
        raise TrajsigError("two columns are titled t; remove one")
    for index in ours or found:
        return Time(Column(index, per_unit(titles[index][1], SECONDS, titles[index][0])))
    return None


def _split_stamp(titles: list[str]) -> Time | None:
    """Columns such as stamp_sec and stamp_nanosec."""
    parts = [
        (i, m) for i, t in enumerate(titles) if (m := re.fullmatch(_SPLIT_STAMP, t.strip().lower()))
    ]
    wholes = {match[1]: index for index, match in parts if match[2]}
    for index, match in parts:
        if match[3] and match[1] in wholes:
            fraction = Column(index, 1e9 if match[3][0] == "n" else 1e6)
            return Time(Column(wholes[match[1]], 1.0), fraction)
    return None
