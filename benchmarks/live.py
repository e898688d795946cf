"""The share of a core that each live feature takes as a stage, as a node and behind the page.

The input is simulated, and comes in real time at 30 Hz and at ten times that. Something listens to
each node's outputs, and headless Chromium draws the page.
"""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright
from speed import two_hands
from timing import cpu_seconds, race

from trajsig_ros import msg
from trajsig_ros.descriptors.stage import Describer
from trajsig_ros.feedback.live.quality import Quality
from trajsig_ros.feedback.reference import Reference, build_reference
from trajsig_ros.io.tables import write_csv
from trajsig_ros.nodes.conversions import sample_message
from trajsig_ros.nodes.sandbox import Sandbox
from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.recognizer import Recognizer
from trajsig_ros.recognition.training import train
from trajsig_ros.simulation.person import DIGITS, Person
from trajsig_ros.trajectory.stage import run_stage

RATES, SECONDS = (30, 300), 10
STAGES = {
    "descriptor": Describer,
    "recognizer": lambda model: Recognizer(GestureModel.load(model)),
    "quality": lambda reference: Quality(Reference.load(reference)),
}
OUTPUTS = {
    "descriptor": {"smoothed": msg.Sample, "signature": msg.Signature, "lrfb": msg.Lrfb},
    "recognizer": {"gestures": msg.Gesture, "guess": msg.Guess},
    "quality": {"feedback": msg.Feedback, "progress": msg.Progress},
}


def as_stage(kind, files, stream):
    stage, samples = STAGES[kind](**files), list(stream.samples())
    return f"{race({kind: lambda: list(run_stage(stage, samples))}, 1)[kind] / SECONDS:.1%}"


def as_node(kind, files, stream):
    messages = [sample_message(sample) for sample in stream.samples()]
    with Sandbox() as ros:
        for topic, message_type in OUTPUTS[kind].items():
            ros.node.create_subscription(message_type, topic, lambda _: None, 1000, raw=True)
        node = ros.start(kind, **files).popen
        points = ros.publisher(msg.Sample, "points")
        ros.sleep(1)
        start, before = time.monotonic(), cpu_seconds(node)
        for stamp, message in zip(stream.times - stream.times[0], messages, strict=True):
            ros.sleep(start + stamp - time.monotonic())
            points.publish(message)
        share = (cpu_seconds(node) - before) / (time.monotonic() - start)
        ros.sleep(1.5)
        health = ros.health(kind)
    lost = len(messages) - int(health["received"]) + int(health["stale"])
    return f"{share:.0%}" + f", {lost} lost" * bool(lost)


def behind_page(browser, folder, files, stream):
    write_csv(folder / "stream.csv", stream)
    options = [f"--{name}={path}" for name, path in files.items()]
    view = (sys.executable, "-m", "trajsig_ros.cli", "view", "stream.csv", "--json", "--port=0")
    with subprocess.Popen([*view, *options], cwd=folder, stdout=subprocess.PIPE) as process:
        page, frames = browser.new_page(), []
        page.on("websocket", lambda socket: socket.on("framesent", lambda _: frames.append(1)))
        page.goto(json.loads(process.stdout.readline())["url"])
        page.wait_for_timeout(1000)
        frames.clear()
        start, before = time.monotonic(), cpu_seconds(process)
        page.wait_for_timeout(1000 * (SECONDS - 2))
        taken, used = time.monotonic() - start, cpu_seconds(process) - before
        page.close()
        process.send_signal(signal.SIGINT)
    return f"{used / taken:.0%}, {len(frames) / taken:.0f} fps"


def cases(folder):
    """Each one's title, node and files, and what makes its points of a recording."""
    people = [Person(seed).perform(DIGITS) for seed in range(3)]
    for hands in False, True:
        seen = two_hands if hands else lambda recording: recording
        points = "42 points" if hands else "1 point"
        train(list(map(seen, people))).save(model := folder / f"{hands}.model")
        eights = [seen(Person(seed).perform("8")).trajectory for seed in range(5)]
        build_reference(eights).save(reference := folder / f"{hands}.reference")
        yield f"descriptor, {points}", "descriptor", {}, seen
        yield f"recognizer, {points}", "recognizer", {"model": model}, seen
        yield f"quality, {points}", "quality", {"reference": reference}, seen


def main(wanted=""):
    with TemporaryDirectory() as scratch, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        print(f"{'':32}{'stage':>8}{'node':>16}{'page':>16}")
        for title, kind, files, seen in cases(Path(scratch)):
            for rate in RATES if wanted in title else ():
                stream = seen(Person(20, rate).perform("8888")).trajectory.between(0, SECONDS)
                stage, node = as_stage(kind, files, stream), as_node(kind, files, stream)
                page = behind_page(browser, Path(scratch), files, stream) if files else ""
                print(f"{title:24}{rate:5} Hz{stage:>8}{node:>16}{page:>16}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
