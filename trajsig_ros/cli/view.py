"""trajsig view"""

import argparse
import os
import signal
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trajsig_ros.cli.model_input import add_sensitivity_option
from trajsig_ros.cli.options import (
    add_config_option,
    add_input_options,
    config_from,
    settings_from,
)
from trajsig_ros.cli.output import emit
from trajsig_ros.cli.ros import require_ros
from trajsig_ros.cli.wake_options import add_wake_options
from trajsig_ros.commanding.wake import Wake, WakeSettings
from trajsig_ros.errors import TrajsigError
from trajsig_ros.extras import require_extra
from trajsig_ros.feedback.live.quality import QualitySettings
from trajsig_ros.feedback.live.session import Session
from trajsig_ros.feedback.reference import ReferenceSettings
from trajsig_ros.io.config import Config
from trajsig_ros.io.paths import bare_name, is_video
from trajsig_ros.pipeline import MONO, VIDEOS, open_samples, tracker_parameters
from trajsig_ros.recognition.model import GestureModel, TrainingSettings
from trajsig_ros.recognition.recognizer import RecognizerSettings
from trajsig_ros.recognition.teaching.examples import ExampleFolder
from trajsig_ros.recognition.teaching.learner import Learner
from trajsig_ros.recognition.teaching.recorder import TeachingSettings
from trajsig_ros.tracking.options import MonoSettings
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.view.board import Board
from trajsig_ros.view.engine import LocalGestures, LocalTrials
from trajsig_ros.view.feeds import CameraFeed, Feed, Playback

if TYPE_CHECKING:
    from trajsig_ros.nodes.view.topics import Topics
    from trajsig_ros.view.viewer import Viewer

# These set up a recognizer or a reference of the view's own.
LOCAL_OPTIONS = ("input", "camera", "model", "examples", "reference")
SETTING_OPTIONS = ("sensitivity", "wake", "armed_for", "always_on", "points", "origin", "landmarks")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "input",
        nargs="?",
        metavar="INPUT",
        help="a recording or a video to play back (default: the running nodes)",
    )
    source.add_argument(
        "--camera", metavar="N", help="a camera's number or device, or a video file in its place"
    )
    parser.add_argument("--model", metavar="FILE", help="a file that trajsig train wrote")
    parser.add_argument(
        "--reference", metavar="FILE", help="judge trials by this; a first demonstration creates it"
    )
    parser.add_argument(
        "-o",
        "--output",
        default="trajsig-view",
        metavar="DIR",
        help="folder for sessions and taught examples (default trajsig-view)",
    )
    parser.add_argument(
        "--examples",
        metavar="DIR",
        help="folder of taught examples (default: in --output, named after the model or the input)",
    )
    parser.add_argument(
        "--speed", type=float, default=1.0, metavar="X", help="of playback (default 1)"
    )
    add_sensitivity_option(parser)
    add_config_option(parser)
    add_wake_options(parser)
    group = parser.add_argument_group("the page")
    group.add_argument("--port", type=int, default=8642, help="0 takes a free one (default 8642)")
    group.add_argument(
        "--host",
        default="127.0.0.1",
        help="address to listen on; beyond loopback, the URL gets a key (default 127.0.0.1)",
    )
    group.add_argument(
        "--countdown",
        type=float,
        default=3.0,
        metavar="S",
        help="time to take one's place before anything is recorded (default 3; none in playback)",
    )
    group.add_argument("--no-browser", action="store_true", help="only print the address")
    group = parser.add_argument_group("running nodes")
    group.add_argument("--namespace", default="", metavar="NS", help="their namespace")
    group.add_argument("--recognizer", default="recognizer", metavar="NAME", help="its name")
    group.add_argument("--quality", default="quality", metavar="NAME", help="its name")
    add_input_options(parser)


def run(arguments: argparse.Namespace) -> int:
    require_extra("view", "tornado", "`trajsig view`")
    from trajsig_ros.view.server import Server

    if not 0.01 <= arguments.speed <= 1000:
        raise TrajsigError(f"--speed must be between 0.01 and 1000, not {arguments.speed:g}")
    if not 0 <= arguments.countdown <= 600:
        raise TrajsigError(f"--countdown must be between 0 and 600, not {arguments.countdown:g}")
    board = Board(partial(emit, arguments))
    with ExitStack() as stack:
        server = stack.enter_context(Server(arguments.host, arguments.port))
        is_local = any(getattr(arguments, name) for name in LOCAL_OPTIONS)
        viewer = (_local if is_local else _of_nodes)(arguments, board, stack)
        stop = stack.enter_context(_stop_requests())
        emit(arguments, {"url": server.url}, f"{server.url} shows {board.source}; Ctrl-C ends it")
        if _has_screen() and not (arguments.no_browser or arguments.json):
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        viewer.run(server, stop)
    return 0


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """An exception from a signal could land within rclpy, or within the saving of a session."""
    stop, is_main = threading.Event(), threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _local(arguments: argparse.Namespace, board: Board, stack: ExitStack) -> "Viewer":
    from trajsig_ros.view.viewer import Viewer

    config = config_from(arguments)

    def settings(cls: Any, node: str = "recognizer") -> Any:
        return settings_from(cls, arguments, config, node)

    model = practice = None
    if arguments.model:
        model = GestureModel.load(arguments.model)
        model = model.reading(arguments.topics, arguments.points, arguments.origin)
    if arguments.reference:
        classes = QualitySettings, ReferenceSettings, Preprocessing
        chosen = (settings(cls, "quality") for cls in classes)
        practice = Session(Path(arguments.reference), None, *chosen)
    stored = model or (practice and practice.reference)
    config = config_from(arguments, stored.preprocessing if stored else None)
    if (arguments.camera or is_video(arguments.input or "")) and VIDEOS not in config:
        mono = MonoSettings.from_mapping(tracker_parameters(config).get(MONO, {}))
        config[VIDEOS] = {"landmarks": mono.landmarks}
    landmarks = config.get(VIDEOS, {}).get("landmarks", "")
    preprocessing = model.preprocessing if model else settings(Preprocessing)
    preprocessing = replace(preprocessing, landmarks=landmarks)
    if stored and stored.preprocessing.up_is_known:
        board.up = stored.preprocessing.up

    topics = arguments.topics or (stored.topics if stored else ())
    feed = stack.enter_context(closing(_feed(arguments, board, config, topics, stack)))
    # Examples of other points, or for another model, must not be mixed in by chance.
    name = arguments.model or landmarks or arguments.input or "points"
    folder = arguments.examples or Path(arguments.output, "examples", bare_name(Path(name)))
    recognizing, teaching, training = map(
        settings, (RecognizerSettings, TeachingSettings, TrainingSettings)
    )
    learner = Learner(model, ExampleFolder(folder), recognizing, teaching, training, preprocessing)
    stack.callback(learner.close)
    if arguments.camera and not learner.example_counts:
        learner.prepare()
    gestures = LocalGestures(board, learner, Wake(settings(WakeSettings)))
    trials = LocalTrials(board, practice) if practice else None
    sessions = Path(arguments.output, "sessions")
    countdown = 0.0 if arguments.input else arguments.countdown
    return Viewer(board, feed, gestures, trials, sessions, teaching, preprocessing, countdown)


def _of_nodes(arguments: argparse.Namespace, board: Board, stack: ExitStack) -> "Viewer":
    for name in (name for name in SETTING_OPTIONS if getattr(arguments, name) is not None):
        raise TrajsigError(
            f"--{name.replace('_', '-')} does not reach running nodes; set their parameter, or "
            "give a recording, --camera or --model"
        )
    topics, config = _topics(arguments, board, stack), config_from(arguments)
    from trajsig_ros.nodes.runner import ros_errors
    from trajsig_ros.nodes.view.engines import NodeGestures, NodeTrials
    from trajsig_ros.view.viewer import Viewer

    with ros_errors():
        gestures = stack.enter_context(closing(NodeGestures(topics, arguments.recognizer)))
        trials = stack.enter_context(closing(NodeTrials(topics, arguments.quality)))
    teaching = settings_from(TeachingSettings, arguments, config, "recognizer")
    preprocessing = settings_from(Preprocessing, arguments, config, "recognizer")
    sessions, countdown = Path(arguments.output, "sessions"), arguments.countdown
    return Viewer(board, topics, gestures, trials, sessions, teaching, preprocessing, countdown)


def _feed(
    arguments: argparse.Namespace, board: Board, config: Config, topics: Any, stack: ExitStack
) -> Feed:
    if arguments.camera:
        board.source = f"camera {arguments.camera}"
        values = tracker_parameters(config).get(MONO, {}) | config[VIDEOS]
        return CameraFeed(board, arguments.camera, MonoSettings.from_mapping(values))
    if arguments.input:
        board.source = arguments.input
        opener = partial(open_samples, arguments.input, topics, config)
        return Playback(board, opener, arguments.speed)
    return _topics(arguments, board, stack)


def _topics(arguments: argparse.Namespace, board: Board, stack: ExitStack) -> "Topics":
    try:
        require_ros("view")
    except TrajsigError as error:
        raise TrajsigError(f"give a recording or --camera 0; without either, {error}") from error
    from rclpy.validate_full_topic_name import validate_full_topic_name

    from trajsig_ros.nodes.client import Client
    from trajsig_ros.nodes.runner import ros_errors
    from trajsig_ros.nodes.view.topics import Topics

    with ros_errors():
        for name in (arguments.recognizer, arguments.quality):
            parts = arguments.namespace.strip("/"), name.lstrip("/")
            validate_full_topic_name("/" + "/".join(filter(None, parts)))
        return Topics(board, stack.enter_context(Client(arguments.namespace.strip("/"), 3.0)))


def _has_screen() -> bool:
    """Without one, a text browser would take over the terminal."""
    desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    return bool(desktop) and sys.stdout.isatty()
