from dataclasses import dataclass

import pytest

from trajsig_ros.errors import TrajsigError
from trajsig_ros.settings import Settings, setting


@dataclass(frozen=True)
class Example(Settings):
    gain: float = setting(0.5, "", low=0.0, high=1.0)
    count: int = setting(1, "", low=1, high=9)
    mode: str = setting("a", "", choices=("a", "b"))
    names: tuple[str, ...] = setting((), "")


def test_values_are_taken_as_yaml_gives_them():
    found = Example.from_mapping({"gain": 1, "names": ["x", ""], "another": 3})
    assert found == Example(1.0, 1, "a", ("x",))
    assert isinstance(found.gain, float)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"gain": 1.5}, "gain must be between 0 and 1"),
        ({"gain": float("nan")}, "gain must be between"),
        ({"gain": "high"}, "gain must be of type float"),
        ({"count": True}, "count must be of type int"),
        ({"mode": "c"}, "mode must be one of a, b"),
        ({"names": "hand"}, "names must be a list"),
    ],
)
def test_bad_values_are_named(values, cause):
    with pytest.raises(TrajsigError, match=cause):
        Example(**values)
