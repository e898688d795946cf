import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any

from trajsig_ros.cli.output import emit
from trajsig_ros.cli.ros import require_ros
from trajsig_ros.errors import TrajsigError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("trajsig-demo"),
        metavar="DIR",
        help="folder for the report, the model and the data (default trajsig-demo)",
    )
    parser.add_argument("--live", action="store_true", help="run as ROS nodes, in real time")
    parser.add_argument(
        "--digits",
        default="0123456789",
        help="what the simulated person draws (default 0123456789)",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.live:
        require_ros("demo --live")
    if not 1 <= len(arguments.digits) <= 50:
        raise TrajsigError("--digits takes 1 to 50 digits, as in --digits 2580")
    from trajsig_ros.demo import Demo
    from trajsig_ros.evaluation.summary import summarize

    def say(text: str) -> None:
        if not arguments.json:
            print(text, flush=True)

    def on_gesture(gesture: Any) -> None:
        text = f"gesture {gesture.label}, confidence {gesture.confidence:.2f}"
        emit(arguments, asdict(gesture), f"  {gesture.stamp:4.1f} s  {text}")

    def on_trial(trial: Any) -> None:
        advice = [item.text for item in trial.advice]
        lines = [f"  A trial of an eight scores {trial.score:.2f}.", *advice]
        emit(arguments, {"score": trial.score, "advice": advice}, "\n    ".join(lines))

    say("Training on simulated people.")
    demo = Demo(arguments.output, arguments.digits)
    say(f"A simulated stereo rig films a new person, who draws {' '.join(arguments.digits)}")
    say("and then practises an eight, once well and once badly.")
    if arguments.live:
        from trajsig_ros.nodes.demo import run_live

        observed = run_live(demo, on_gesture, on_trial)
    else:
        observed = demo.run(on_gesture, on_trial)
    poured, told = demo.pour.comparison, [item.text for item in demo.pour.comparison.advice]
    say("A simulated robot is shown how to pour, and then tilts the cup too little.")
    say("\n    ".join([f"  That trial scores {poured.score:.2f}.", *told]))
    say(f"  {demo.pour.plan_text}")
    path, results = demo.report(observed)
    summary = summarize(results)
    text = (
        f"Recognised {summary['hits']} of {len(arguments.digits)} digits, with "
        f"{summary['false_alarms']} false alarm(s). Report: {path}"
    )
    pour = {"score": poured.score, "advice": told, "plan_miss": demo.pour.miss}
    emit(arguments, {**summary, "pour": pour, "report": str(path)}, text)
    return 0
