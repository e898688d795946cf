"""The nodes' YAML: a standard ROS 2 parameters file, read without ROS."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.io.node_parameters import check_names, takes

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
# The entry of a Config that holds what `/**` gives to nodes without a section of their own.
SHARED = "**"
_PACKAGE = Path(__file__).resolve().parents[1]
SHIPPED = _PACKAGE / "presets" if (_PACKAGE / "presets").is_dir() else _PACKAGE.parent / "config"
MAX_BYTES = 1 << 20
MAX_ENTRIES = 10_000
MAX_SECTIONS = 200


class _Loader(yaml.SafeLoader):
    """ROS reads 1e-3 as a number; YAML 1.1 would make it text."""


class _Pairs(list[tuple[Any, Any]]):
    """A mapping with all its entries: ROS joins two sections of one name."""


def _pairs(loader: _Loader, node: Any) -> _Pairs:
    loader.flatten_mapping(node)
    return _Pairs(loader.construct_pairs(node, deep=True))


_Loader.add_constructor("tag:yaml.org,2002:map", _pairs)
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?[0-9.]+[eE][-+]?[0-9]+$"), list("-+0123456789.")
)


def read_config(path: str | Path, namespace: str = "") -> Config:
    """Each node's parameters, with those given under wildcards such as `/**` merged in.

    `path` is a file, or the bare name of a shipped configuration, such as `realsense`.
    A node in a namespace is named `robot/recognizer`; nested parameters are named `outer.inner`.
    Wildcards see the nodes below `namespace`. A setting that no node would take is refused.
    """
    with error_context(path):
        sections = _sections(_document(_located(path)))
        # A section for a recognizer in any namespace stands for one in ours.
        names = {key: re.sub(r"^(\*\*?/)+", "", key) for key in sections}
        nodes = [name for name in dict.fromkeys(names.values()) if "*" not in name]
        config: Config = {name: {} for name in nodes}
        # As in rclpy, a later section overrides an earlier one, however specific that is.
        for key, values in sections.items():
            reached = [
                name for name in nodes if name == names[key] or _matches(key, name, namespace)
            ]
            kinds = [_kind(name) for name in reached]
            with error_context(f"/{key}"):
                if names[key] in ("*", "**"):
                    check_names(values, [*kinds, *NODES])
                    config[SHARED] = config.get(SHARED, {}) | values
                elif kinds:
                    check_names(values, kinds)
                else:
                    raise TrajsigError("this section matches none of the file's nodes")
            for name in reached:
                config[name] |= _taken(_kind(name), values)
    return config


def node_kind(name: str) -> str | None:
    """Which of NODES a name stands for: `recognizer`, `left_recognizer`, `robot/recognizer`."""
    return next((kind for kind in NODES if re.search(f"(^|[_/]){kind}$", name)), None)


def node_section(config: Mapping[str, Mapping[str, Any]], kind: str) -> dict[str, Any]:
    """The parameters of the first node of this kind, for a command that acts as it would."""
    own = (dict(values) for name, values in config.items() if node_kind(name) == kind)
    return next(own, {}) or _taken(kind, config.get(SHARED, {}))


def nodes_to_start(config: Config, default: Config | None = None) -> Config:
    """The nodes that `config` names or, if it has only `/**`, those of `default`."""
    shared = config.get(SHARED, {})
    nodes = {name: values for name, values in config.items() if name != SHARED} or {
        name: values | _taken(_kind(name), shared) for name, values in (default or {}).items()
    }
    if not nodes:
        raise TrajsigError("it names no node to start: add a section such as '/**/recognizer:'")
    with error_context(f"in {', '.join(nodes)}"):
        check_names(shared, map(_kind, nodes))
    return nodes


def _located(path: str | Path) -> Path:
    if Path(path).is_file() or not re.fullmatch(r"\w+", str(path)):
        return Path(path)
    shipped = {file.stem: file for file in sorted(SHIPPED.glob("*.yaml"))}
    if str(path) not in shipped:
        raise TrajsigError(f"no such file; the shipped configurations are {', '.join(shipped)}")
    return shipped[str(path)]


def _document(path: Path) -> _Pairs:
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
    if not isinstance(document, _Pairs) or not document:
        raise TrajsigError("not a ROS parameters file: expected 'NODE: {ros__parameters: {...}}'")
    return document


def _leaves(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if len(keys) > 20:
        raise TrajsigError("it is nested too deeply")
    if isinstance(value, _Pairs) and value:
        for key, item in value:
            yield from _leaves(item, (*keys, str(key)))
    else:
        yield keys, value


def _sections(document: _Pairs) -> Config:
    sections: Config = {}
    for count, (keys, value) in enumerate(_leaves(document, ())):
        if count > MAX_ENTRIES or len(sections) > MAX_SECTIONS:
            raise TrajsigError(f"it has more than {MAX_ENTRIES} entries or {MAX_SECTIONS} sections")
        if "ros__parameters" not in keys[1:]:
            raise TrajsigError(f"{'.'.join(keys)} is not under a node name and 'ros__parameters:'")
        split = keys.index("ros__parameters", 1)
        section = sections.setdefault("/".join(key.strip("/") for key in keys[:split]), {})
        name = ".".join(keys[split + 1 :])
        if name and value is None:
            raise TrajsigError(f'{name} has no value; write "" for empty text')
        if name:
            section[name] = value
        elif value:
            raise TrajsigError("'ros__parameters:' must be followed by NAME: VALUE lines")
    return sections


def _matches(pattern: str, name: str, namespace: str) -> bool:
    """rclpy's rule: `*` is one part of a node's full name, and `**` any number of parts."""
    parts = {"*": r"/\w+", "**": r"(/\w+)*"}
    pattern = re.sub(r"(\*\*/)+", "**/", pattern)
    rule = "".join(parts.get(part) or f"/{re.escape(part)}" for part in pattern.split("/"))
    full_names = f"/{name}", f"/{namespace.strip('/')}/{name}"
    return any(re.fullmatch(rule, full_name) for full_name in full_names)


def _kind(name: str) -> str:
    if kind := node_kind(name):
        return kind
    raise TrajsigError(f"{name}: a node's name must end in one of {', '.join(NODES)}")


def _taken(kind: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if takes(kind, name)}
