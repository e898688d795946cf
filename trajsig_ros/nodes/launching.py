"""What the launch files share: one process for each node of a configuration.

A distribution's `ros2` runs under the system Python, so this imports only what that has.
"""

from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.io.config import Config, node_kind, nodes_to_start, read_config
from trajsig_ros.io.node_parameters import parameter_types

PACKAGE = "trajsig_ros"


def configured_nodes(context: Any, default: str) -> Config:
    """Those of `config:=`. If that has only `/**`, it applies to the nodes of `default`."""
    given = context.launch_configurations
    config = read_config(given["config"], given["namespace"])
    with error_context(given["config"]):
        return nodes_to_start(config, read_config(Path(default).stem))


def launch_config(default: str, *extra: Any, **arguments: str) -> Any:
    """Launch the nodes of `config:=`, by default the file `default` of config/.

    Each of `arguments`, given as NODE__PARAMETER=description, becomes a launch argument PARAMETER
    that overrides a text parameter of that kind of node, or a list written with spaces. `extra`
    actions are launched too.
    """
    overrides = [key.split("__") for key in arguments]

    def nodes(context: Any) -> list[Any]:
        given = context.launch_configurations
        config, actions = configured_nodes(context, default), []
        for key in {key for _, key in overrides if given[key]}:
            if not any([node_kind(name), key] in overrides for name in config):
                raise TrajsigError(f"{given['config']} has no node that takes {key}:=")
        for name, parameters in config.items():
            kind = node_kind(name)
            for of, key in overrides:
                if of == kind and given[key]:
                    is_list = parameter_types(of)[key].startswith("tuple")
                    parameters[key] = given[key].split() if is_list else given[key]
            if given["use_sim_time"].lower() == "true":
                parameters["use_sim_time"] = True
            namespace, _, base = f"{given['namespace']}/{name}".strip("/").rpartition("/")
            actions.append(
                Node(
                    package=PACKAGE,
                    executable=kind,
                    name=base,
                    namespace=namespace or None,
                    parameters=[{key: _literal(value) for key, value in parameters.items()}],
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


def _literal(value: Any) -> Any:
    """launch_ros would read text as YAML again, and turn the label "7" into a number."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        # A parameters file cannot hold an empty list.
        return ParameterValue(value or [""], value_type=list[str])
    return ParameterValue(value, value_type=str) if isinstance(value, str) else value
