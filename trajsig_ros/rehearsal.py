"""Running each stage once on simulated motion, so that numba compiles and caches its loops."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from trajsig_ros.descriptors.stage import Describer
from trajsig_ros.feedback.live.quality import Quality, QualitySettings
from trajsig_ros.feedback.reference import build_reference
from trajsig_ros.feedback.reproduction import PathSettings, mean_path
from trajsig_ros.recognition.model import TrainingSettings
from trajsig_ros.recognition.recognizer import Recognizer, replay
from trajsig_ros.recognition.training import train
from trajsig_ros.simulation.person import Person
from trajsig_ros.simulation.pour import pour
from trajsig_ros.tracking.detectors.landmarks.hand import JOINTS
from trajsig_ros.tracking.options import StereoSettings
from trajsig_ros.tracking.trackers import StereoTracker
from trajsig_ros.trajectory.recording import Recording
from trajsig_ros.trajectory.stage import run_stage


def _tracking() -> None:
    StereoTracker(StereoSettings()).warm_up()


def _descriptors() -> None:
    Describer().warm_up()


def _gestures() -> None:
    """A point, and a whole hand that also holds a pose."""
    point = Person().perform("2525")
    shape = np.random.default_rng(0).normal(0, 0.03, (len(JOINTS), 3))
    hand = replace(point.trajectory, positions=point.trajectory.positions + shape, names=JOINTS)
    pose = Recording.of_gesture("pose", hand.between(0, 0.5), "pose")
    for recordings, held in ([point], ()), ([replace(point, trajectory=hand), pose], ("pose",)):
        recognizer = Recognizer(train(recordings, TrainingSettings(held=held)))
        recognizer.warm_up()
        list(replay(recognizer, recordings[0].trajectory.samples()))


def _feedback() -> None:
    pours = [pour(seed) for seed in range(4)]
    reference = build_reference(pours[1:])
    list(run_stage(Quality(reference, QualitySettings()), pours[0].samples()))
    mean_path(reference, PathSettings())


REHEARSALS: dict[str, Callable[[], None]] = {
    "tracking": _tracking,
    "descriptors": _descriptors,
    "gestures": _gestures,
    "feedback": _feedback,
}
