import argparse
import math
import signal
from typing import Any

from trajsig_ros.cli.output import emit
from trajsig_ros.cli.ros import require_ros
from trajsig_ros.errors import TrajsigError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument(
        "label",
        nargs="?",
        metavar="LABEL",
        help="record examples of this gesture; 'none' records 10 s each of motion to ignore",
    )
    what.add_argument("--list", action="store_true", help="list the gestures (the default)")
    what.add_argument("--forget", metavar="LABEL", help="unlearn a taught gesture")
    what.add_argument("--undo", metavar="LABEL", help="unlearn its newest example")
    what.add_argument("--enable", metavar="LABEL", help="let it give events; '' for all")
    what.add_argument("--disable", metavar="LABEL", help="stop its events; '' for all")
    what.add_argument("--reload", action="store_true", help="read the model and examples again")
    what.add_argument("--wrong", action="store_true", help="teach the last event's motion as none")
    parser.add_argument("--held", action="store_true", help="LABEL is a pose to hold, not a motion")
    parser.add_argument("-n", "--count", type=int, default=3, help="examples to record (default 3)")
    parser.add_argument(
        "--node", default="/recognizer", help="the recognizer's full name (default /recognizer)"
    )
    parser.add_argument(
        "--timeout", type=float, default=10.0, metavar="S", help="wait for the node (default 10)"
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.held and arguments.label is None:
        raise TrajsigError("--held needs the LABEL of the pose")
    require_ros("teach")
    from rclpy.exceptions import NameValidationException
    from rclpy.validate_full_topic_name import validate_full_topic_name

    from trajsig_ros.nodes.client import Client

    node = "/" + arguments.node.strip("/")
    try:
        validate_full_topic_name(node)
    except NameValidationException as error:
        raise TrajsigError(f"{arguments.node!r} is not a node's name") from error
    with Client(patience=arguments.timeout) as client:
        if arguments.label is None:
            _call_service(client, node, arguments)
        else:
            _record(client, node, arguments)
    return 0


def _record(client: Any, node: str, arguments: argparse.Namespace) -> None:
    from std_msgs.msg import Empty

    from trajsig_ros.action import Teach

    def show(feedback: Any) -> None:
        record = {"recorded": feedback.recorded, "state": feedback.state, "text": feedback.text}
        emit(arguments, record, f"[{feedback.recorded}/{arguments.count}] {feedback.text}")

    if not 0 <= arguments.count < 2**32:
        raise TrajsigError(f"{arguments.count} is not a count of examples")
    # A lesson left running would record whatever the person does next.
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    action, attending = f"{node}/teach", client.node.create_publisher(Empty, f"{node}/attending", 1)
    client.wait(attending.get_subscription_count, f"the action {action}; is its node running?")
    client.node.create_timer(0.2, lambda: attending.publish(Empty()))
    lesson = {"label": arguments.label, "count": arguments.count, "held": arguments.held}
    goal = client.send_goal(Teach, action, show, **lesson, attended=True)
    answer = goal.get_result_async()
    try:
        client.wait(lambda: answer.done() or not client.is_served(action), timeout=math.inf)
    except KeyboardInterrupt:
        goal.cancel_goal_async()
        client.result(answer, action)
    if not answer.done():
        raise TrajsigError("the recognizer has stopped; the examples saved so far are kept")
    result = answer.result().result
    if not result.success:
        raise TrajsigError(result.message)
    record = {"message": result.message, "files": result.files, "warnings": result.warnings}
    lines = [*(f"warning: {text}" for text in result.warnings), *result.files, result.message]
    emit(arguments, record, "\n".join(lines))


def _call_service(client: Any, node: str, arguments: argparse.Namespace) -> None:
    from std_srvs.srv import Trigger

    from trajsig_ros.srv import EnableGesture, ForgetGesture, ListGestures

    if arguments.reload or arguments.wrong:
        response = client.call(Trigger, f"{node}/{'reload' if arguments.reload else 'wrong'}")
    elif (label := _either(arguments.forget, arguments.undo)) is not None:
        last_only = arguments.undo is not None
        response = client.call(ForgetGesture, f"{node}/forget", label=label, last_only=last_only)
    elif (label := _either(arguments.enable, arguments.disable)) is not None:
        enabled = arguments.enable is not None
        response = client.call(EnableGesture, f"{node}/enable", label=label, enabled=enabled)
    else:
        response = client.call(ListGestures, f"{node}/list")
        for label, count, on in zip(
            response.labels, response.examples, response.enabled, strict=True
        ):
            text = f"{label}: {count} taught example(s){'' if on else ', disabled'}"
            emit(arguments, {"label": label, "examples": count, "enabled": on}, text)
        if response.success and not response.labels and not arguments.json:
            print("no gestures yet; record some with: trajsig teach LABEL")
    if not response.success:
        raise TrajsigError(response.message)
    if response.message:
        emit(arguments, {"message": response.message}, response.message)


def _either(first: str | None, second: str | None) -> str | None:
    return second if first is None else first
