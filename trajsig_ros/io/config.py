"""The nodes' YAML: a standard ROS 2 parameters file, read without ROS."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from trajsig_ros.errors import TrajsigError, error_context

Config = dict[str, dict[str, Any]]

# Each is an executable, and a module of trajsig_ros.nodes with a class such as PoseTrackerNode.
NODES = (
    "mono_tracker",
    "stereo_tracker",
    "triangulator",
    "rgbd_tracker",
    "skeleton_tracker",
    "pose_tracker",
    "descriptor",
    "recognizer",
    "quality",
    "player",
    "simulated_rig",
)
_PACKAGE = Path(__file__).resolve().parents[1]
SHIPPED = _PACKAGE / "presets" if (_PACKAGE / "presets").is_dir() else _PACKAGE.parent / "config"
MAX_BYTES = 1 << 20
MAX_ENTRIES = 10_000


class _Loader(yaml.SafeLoader):
    """ROS reads 1e-3 as a number; YAML 1.1 would make it text."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?[0-9.]+[eE][-+]?[0-9]+$"), list("-+0123456789.")
)


def read_config(path: str | Path) -> Config:
    """Each node's parameters, with those given under wildcards such as `/**` merged in.

    `path` is a file, or the bare name of a shipped configuration, such as `realsense`.
    A node in a namespace is named `robot/recognizer`; nested parameters are named `outer.inner`.
    """
    with error_context(path):
        sections: Config = {}
        for count, (keys, value) in enumerate(_leaves(_document(_located(path)), ())):
            if count > MAX_ENTRIES:
                raise TrajsigError(f"it has more than {MAX_ENTRIES} entries")
            if "ros__parameters" not in keys[1:]:
                raise TrajsigError(
                    f"{'.'.join(keys)} is not under a node name and 'ros__parameters:'"
                )
            split = keys.index("ros__parameters", 1)
            section = sections.setdefault("/".join(key.strip("/") for key in keys[:split]), {})
            if keys[split + 1 :]:
                section[".".join(keys[split + 1 :])] = value
    names = dict.fromkeys(pattern.removeprefix("**/") for pattern in sections)
    return {name: _merged(sections, name) for name in names if "*" not in name}


def node_kind(name: str) -> str | None:
    """Which of NODES a name stands for: `recognizer`, `left_recognizer`, `robot/recognizer`."""
    return next((kind for kind in NODES if re.search(f"(^|[_/]){kind}$", name)), None)


def node_section(config: Config, kind: str) -> dict[str, Any]:
    """The parameters of the first node of this kind, for a command that acts as it would."""
    return next((values for name, values in config.items() if node_kind(name) == kind), {})


def _located(path: str | Path) -> Path:
    if Path(path).is_file() or not re.fullmatch(r"\w+", str(path)):
        return Path(path)
    shipped = {file.stem: file for file in sorted(SHIPPED.glob("*.yaml"))}
    if str(path) not in shipped:
        raise TrajsigError(f"no such file; the shipped configurations are {', '.join(shipped)}")
    return shipped[str(path)]


def _document(path: Path) -> Mapping[Any, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise TrajsigError(f"it is over the limit of {MAX_BYTES >> 20} MiB for a configuration")
        document = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise TrajsigError(f"cannot read the configuration: {error.strerror}") from error
    except TrajsigError:
        raise
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise TrajsigError(f"not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(document, Mapping) or not document:
        raise TrajsigError("not a ROS parameters file: expected 'NODE: {ros__parameters: {...}}'")
    return document


def _leaves(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if len(keys) > 20:
        raise TrajsigError("it is nested too deeply")
    if isinstance(value, Mapping) and value:
        for key, item in value.items():
            yield from _leaves(item, (*keys, str(key)))
    else:
        yield keys, value


def _merged(sections: Config, name: str) -> dict[str, Any]:
    """As in rclpy, a node's own section overrides the wildcards."""
    merged: dict[str, Any] = {}
    for pattern, parameters in sections.items():
        if fnmatchcase(name, pattern) or fnmatchcase(f"/{name}", pattern):
            merged |= parameters
    return merged | sections.get(name, {})
