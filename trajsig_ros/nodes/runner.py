"""Running one node, or all those of a configuration, until Ctrl-C."""

import importlib
import logging
import os
import signal
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import rclpy
from rclpy.exceptions import NameValidationException
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos_overriding_options import InvalidQosOverridesError
from rclpy.signals import SignalHandlerOptions
from rclpy.validate_node_name import validate_node_name
from threadpoolctl import threadpool_limits

from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.io.config import NODES, Config, node_kind
from trajsig_ros.io.node_parameters import check_names, takes
from trajsig_ros.nodes.parameters import started_with
from trajsig_ros.nodes.qos import make_room_for_images


def node_class(kind: str) -> Any:
    module = importlib.import_module(f"trajsig_ros.nodes.{kind}")
    wanted = f"{kind.replace('_', '')}node"
    return next(value for name, value in vars(module).items() if name.lower() == wanted)


def create_node(name: str, parameters: dict[str, Any], named: Collection[str] = ()) -> Any:
    """The node that a configuration calls `name`. The command line overrides `parameters`.

    `named` are the parameters that the command line gives with -p.
    """
    namespace, _, base = name.rpartition("/")
    with error_context(name), ros_errors():
        kind = node_kind(name)
        if kind is None:
            raise TrajsigError(f"a node's name must end in one of {', '.join(NODES)}")
        validate_node_name(base)
        try:
            given = {key: Parameter(key, value=value) for key, value in parameters.items()}
        except TypeError as error:
            raise TrajsigError(f"not a ROS parameter: {error}") from error
        from_ros = _command_line_parameters(base, namespace)
        if foreign := [key for key in from_ros if not takes(kind, key)]:
            # What a node of any other name gets too is from a wildcard, and may be another's.
            shared = _command_line_parameters(base, namespace, "-r", "__node:=trajsig_probe")
            check_names([key for key in foreign if key not in shared], [kind])
            check_names(foreign, NODES)
        if not from_ros["use_sim_time"].value and "use_sim_time" not in named:
            del from_ros["use_sim_time"]  # Every node has this one, given or not.
        overrides = [*(given | from_ros).values()]
        return node_class(kind)(base, namespace=namespace, parameter_overrides=overrides)


def run_nodes(config: Config, ros_arguments: Sequence[str]) -> None:
    """Spin until SIGINT or SIGTERM, or until a node has finished."""
    rules = (rule for flag, rule in pairwise(ros_arguments) if flag in ("-p", "--param"))
    named = [rule.partition(":=")[0].rpartition(":")[2] for rule in rules if ":=" in rule]
    kinds = [kind for kind in map(node_kind, config) if kind]
    check_names(named, kinds)
    with _StopRequests() as stop:
        if any(node_class(kind).SENDS_IMAGES for kind in kinds):
            make_room_for_images()
        with ros_errors():
            rclpy.init(args=list(ros_arguments), signal_handler_options=SignalHandlerOptions.NO)
        executor = _executor()
        logging.basicConfig(handlers=[_RosLog()], level=logging.WARNING, force=True)
        logging.getLogger("trajsig_ros").setLevel(logging.INFO)
        logging.getLogger("trajsig_ros.recognition.teaching").setLevel(logging.INFO)
        nodes = []
        try:
            # The middleware leaves the network with a process's last node, and takes up to three
            # seconds to be found again. So one stays while the probes come and go.
            with _probe("_trajsig_starting", use_global_arguments=False):
                for name, parameters in config.items():
                    nodes.append(create_node(name, parameters, named))
                    executor.add_node(nodes[-1])
            # The matrices are small, and idle BLAS threads would spin on the other cores.
            threadpool_limits(1)
            stop.starting = False
            while not stop.requested and not any(node.finished for node in nodes):
                # Without a time-out, the events executor of some builds never wakes.
                executor.spin_once(timeout_sec=1.0)
        finally:
            executor.shutdown()
            for node in nodes:
                node.destroy_node()
            rclpy.try_shutdown()


def main(kind: str, arguments: Sequence[str] | None = None) -> int:
    """The executable of one node."""
    try:
        run_nodes({kind: {}}, sys.argv if arguments is None else arguments)
    except (TrajsigError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def _command_line_parameters(name: str, namespace: str, *arguments: str) -> dict[str, Parameter]:
    """What -p and --params-file give to a node of this name, which only such a node can read."""
    with _probe(
        name,
        namespace=namespace,
        cli_args=["--ros-args", *arguments],
        automatically_declare_parameters_from_overrides=True,
    ) as probe:
        return started_with(probe)


@contextmanager
def _probe(name: str, **options: Any) -> Iterator[Node]:
    node = Node(name, enable_rosout=False, start_parameter_services=False, **options)
    try:
        yield node
    finally:
        node.destroy_node()


def _executor() -> Any:
    """The events executor is a little quicker, but experimental, so it must be asked for."""
    if os.environ.get("TRAJSIG_EXECUTOR") != "events":
        return SingleThreadedExecutor()
    if not find_spec("rclpy.experimental"):
        raise TrajsigError("this rclpy has no events executor: unset TRAJSIG_EXECUTOR")
    return importlib.import_module("rclpy.experimental").EventsExecutor()


@contextmanager
def ros_errors() -> Iterator[None]:
    """What rclpy raises for a bad name, argument or QoS override."""
    try:
        yield
    except (NameValidationException, InvalidQosOverridesError, RuntimeError) as error:
        raise TrajsigError(" ".join(str(error).split())) from error


class _StopRequests:
    """Signals end the loop between callbacks, so a second Ctrl-C cannot break the clean-up."""

    def __enter__(self) -> "_StopRequests":
        self.starting, self.requested = True, False
        self._previous = {n: signal.signal(n, self._note) for n in (signal.SIGINT, signal.SIGTERM)}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, signal.SIG_IGN if self.requested else handler)

    def _note(self, *_: object) -> None:
        if self.starting:
            # There is nothing to save yet, and the compiler's callbacks would swallow an exception.
            os._exit(0)
        self.requested = True


class _RosLog(logging.Handler):
    """The library's messages go to the ROS log."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.WARNING:
            get_logger("trajsig").info(record.getMessage())
        else:
            get_logger("trajsig").warning(record.getMessage())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[1:]))
