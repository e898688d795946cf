"""Which parameters each node has, read from its source.

Importing a node would need rclpy, which a command may lack, and numba, which `ros2 launch` lacks.
"""

import ast
import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from trajsig_ros.errors import TrajsigError

_ROOT = Path(__file__).resolve().parents[2]
# rclpy declares these itself.
_OF_ROS = re.compile(
    r"use_sim_time|start_type_description_service"
    r"|qos_overrides\./.+\.(publisher|subscription)\.(history|depth|reliability)"
)


@cache
def parameter_types(kind: str) -> dict[str, str]:
    """Each parameter of this kind of node, with its type as written, such as `tuple[str, ...]`."""
    module, wanted = f"trajsig_ros.nodes.{kind}", f"{kind.replace('_', '')}node"
    node = next(name for name in _definitions(module) if name.lower() == wanted)
    return _fields(module, node) | _fields("trajsig_ros.nodes.lateness", "LatenessSettings")


def takes(kind: str, name: str) -> bool:
    return bool(_OF_ROS.fullmatch(name)) or name in parameter_types(kind)


def check_names(names: Iterable[str], kinds: Iterable[str]) -> None:
    """Refuse a parameter that none of these kinds of node has."""
    kinds = list(kinds)
    for name in names:
        if not any(takes(kind, name) for kind in kinds):
            known = {"use_sim_time", *(key for kind in kinds for key in parameter_types(kind))}
            hint = "".join(f"; did you mean {x}?" for x in get_close_matches(name, known, 1))
            if name.startswith("qos_overrides"):
                hint = "; write qos_overrides./TOPIC.subscription.reliability, .depth or .history"
            raise TrajsigError(f"no such parameter: {name}{hint}")


def _fields(module: str, name: str) -> dict[str, str]:
    """Those of a Settings class, or of the classes in a node's SETTINGS."""
    definition = _definitions(module).get(name)
    if isinstance(definition, tuple):
        return _fields(*definition)
    if definition is None:
        return {}
    own: dict[str, str] = {}
    parts = definition.bases
    for line in definition.body:
        match line:
            case ast.AnnAssign(ast.Name(field), annotation, ast.Call(ast.Name("setting"))):
                own[field] = ast.unparse(annotation)
            case ast.Assign([ast.Name("SETTINGS")], classes):
                parts = [classes]
    names = (item.id for part in parts for item in ast.walk(part) if isinstance(item, ast.Name))
    return {key: kind for other in names for key, kind in _fields(module, other).items()} | own


@cache
def _definitions(module: str) -> dict[str, ast.ClassDef | tuple[str, str]]:
    """A module's classes, and the module and name of what it imports from this package."""
    path = _ROOT.joinpath(*module.split("."))
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    found: dict[str, ast.ClassDef | tuple[str, str]] = {}
    for line in ast.parse(path.read_bytes()).body:
        match line:
            case ast.ClassDef(name):
                found[name] = line
            case ast.ImportFrom(str(source), aliases) if source.startswith("trajsig_ros."):
                found |= {alias.asname or alias.name: (source, alias.name) for alias in aliases}
    return found
