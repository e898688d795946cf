"""Running one node, or all those of a configuration, until Ctrl-C."""

import importlib
import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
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


def node_class(kind: str) -> Any:
    module = importlib.import_module(f"trajsig_ros.nodes.{kind}")
    wanted = f"{kind.replace('_', '')}node"
    return next(value for name, value in vars(module).items() if name.lower() == wanted)


def create_node(name: str, parameters: dict[str, Any]) -> Any:
    """The node that a configuration calls `name`. The command line overrides `parameters`."""
    namespace, _, base = name.rpartition("/")
    with error_context(name), _ros_errors():
        kind = node_kind(name)
        if kind is None:
            raise TrajsigError(f"a node's name must end in one of {', '.join(NODES)}")
        validate_node_name(base)
        try:
            given = {key: Parameter(key, value=value) for key, value in parameters.items()}
        except TypeError as error:
            raise TrajsigError(f"not a ROS parameter: {error}") from error
        if given:
            # rclpy would let them override the command line, which only a node can read.
            probe = Node(base, namespace=namespace, enable_rosout=False)
            given |= probe._parameter_overrides
            probe.destroy_node()
        return node_class(kind)(base, namespace=namespace, parameter_overrides=[*given.values()])


def run_nodes(config: Config, ros_arguments: Sequence[str]) -> None:
    """Spin until SIGINT or SIGTERM, or until a node has finished."""
    with _stop_requests() as stops:
        with _ros_errors():
            rclpy.init(args=list(ros_arguments), signal_handler_options=SignalHandlerOptions.NO)
        executor = _executor()
        logging.basicConfig(handlers=[_RosLog()], level=logging.WARNING, force=True)
        nodes = []
        try:
            for name, parameters in config.items():
                nodes.append(create_node(name, parameters))
                executor.add_node(nodes[-1])
            # The matrices are small, and idle BLAS threads would spin on the other cores.
            threadpool_limits(1)
            while not stops and not any(node.finished for node in nodes):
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


def _executor() -> Any:
    """The events executor is a little quicker, but experimental, so it must be asked for."""
    if os.environ.get("TRAJSIG_EXECUTOR") != "events":
        return SingleThreadedExecutor()
    if not find_spec("rclpy.experimental"):
        raise TrajsigError("this rclpy has no events executor: unset TRAJSIG_EXECUTOR")
    return importlib.import_module("rclpy.experimental").EventsExecutor()


@contextmanager
def _ros_errors() -> Iterator[None]:
    """What rclpy raises for a bad name, argument or QoS override."""
    try:
        yield
    except (NameValidationException, InvalidQosOverridesError, RuntimeError) as error:
        raise TrajsigError(" ".join(str(error).split())) from error


@contextmanager
def _stop_requests() -> Iterator[list[int]]:
    """Signals end the loop between callbacks, so a second Ctrl-C cannot break the clean-up."""
    stops: list[int] = []
    previous = {
        number: signal.signal(number, lambda number, _: stops.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield stops
    finally:
        for number, handler in previous.items():
            signal.signal(number, signal.SIG_IGN if stops else handler)


class _RosLog(logging.Handler):
    """The library's warnings go to the ROS log."""

    def emit(self, record: logging.LogRecord) -> None:
        get_logger("trajsig").warning(record.getMessage())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[1:]))
