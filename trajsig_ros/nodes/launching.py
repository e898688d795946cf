"""What the launch files share: one process for each node of a configuration."""

from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.config import NODES, node_kind, read_config
from trajsig_ros.nodes.runner import node_class

PACKAGE = "trajsig_ros"


def launch_config(default: str, *extra: Any, **arguments: str) -> Any:
    """Launch the nodes of `config:=`, by default the file `default` of config/.

    Each of `arguments`, given as NODE__PARAMETER=description, becomes a launch argument PARAMETER
    that overrides a text parameter of that kind of node, or a list written with spaces. `extra`
    actions are launched too.
    """
    overrides = [key.split("__") for key in arguments]

    def nodes(context: Any) -> list[Any]:
        given = context.launch_configurations
        actions = []
        for name, parameters in read_config(given["config"]).items():
            kind = node_kind(name)
            if kind is None:
                raise TrajsigError(f"{given['config']}: {name} is none of {', '.join(NODES)}")
            for key in (key for of, key in overrides if of == kind and given[key]):
                parameters[key] = given[key].split() if _is_list(kind, key) else given[key]
            if given["use_sim_time"].lower() == "true":
                parameters["use_sim_time"] = True
            namespace, _, base = f"{given['namespace']}/{name}".strip("/").rpartition("/")
            actions.append(
                Node(
                    package=PACKAGE,
                    executable=kind,
                    name=base,
                    namespace=namespace or None,
                    parameters=[{k: _literal(v) for k, v in parameters.items() if v != []}],
                    output="screen",
                )
            )
        return actions

    declared = {
        "config": (Path(default).stem, "A parameters file, or the name of a shipped one."),
        "namespace": ("", "Namespace of the nodes and their topics."),
        "use_sim_time": ("false", "Follow /clock, as when a bag is played."),
        **{key.split("__")[1]: ("", description) for key, description in arguments.items()},
    }
    declarations = [
        DeclareLaunchArgument(name, default_value=value, description=description)
        for name, (value, description) in declared.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes), *extra])


def _is_list(kind: str, name: str) -> bool:
    defaults = (getattr(settings, name, None) for settings in node_class(kind).SETTINGS)
    return any(isinstance(default, tuple) for default in defaults)


def _literal(value: Any) -> Any:
    """launch_ros would read text as YAML again, and turn the label "7" into a number."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ParameterValue(value, value_type=list[str])
    return ParameterValue(value, value_type=str) if isinstance(value, str) else value
