"""The demo: from the simulated rig's images to gestures, feedback and a report."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from trajsig_ros.errors import TrajsigError
from trajsig_ros.evaluation.report import Section, write_report
from trajsig_ros.evaluation.results import ModelResults, stream_result
from trajsig_ros.feedback.comparison import Comparison, compare
from trajsig_ros.feedback.live.quality import Quality, QualitySettings
from trajsig_ros.feedback.planning.planner import Planner
from trajsig_ros.feedback.reference import END, Reference, ReferenceSettings, build_reference
from trajsig_ros.io.atomic import atomic_write
from trajsig_ros.io.labels import write_labels
from trajsig_ros.io.tables import write_csv
from trajsig_ros.plots.demo import plot_session
from trajsig_ros.plots.feedback import plot_comparison
from trajsig_ros.plots.planning import plot_plan
from trajsig_ros.recognition.recognizer import Gesture, Recognizer, replay
from trajsig_ros.recognition.training import train
from trajsig_ros.simulation.person import DIGITS, Person
from trajsig_ros.simulation.pour import CUP, pour
from trajsig_ros.simulation.rig import Rig
from trajsig_ros.simulation.scenes import PRACTICE_RIG, performance, practice
from trajsig_ros.tracking.detectors.detector import Images
from trajsig_ros.tracking.drawing import annotated
from trajsig_ros.tracking.geometry.triangulation import Triangulator
from trajsig_ros.tracking.options import StereoSettings
from trajsig_ros.tracking.trackers import StereoTracker
from trajsig_ros.trajectory.preprocessing import FIXED_FRAME, Preprocessing
from trajsig_ros.trajectory.recording import Recording, cut_gestures
from trajsig_ros.trajectory.stage import run_stage
from trajsig_ros.trajectory.types import Sample, Trajectory

TRAINING_PEOPLE = 6
NEWCOMER = 20
IN_VIEW = Preprocessing(up="-y")
# Tells a folder that the demo may overwrite from one that holds a user's files.
MARKER = ".trajsig-demo"
WRITTEN = """report.html overview.png digits.model eight.reference training examples demonstrations
session.csv session.labels.csv good.csv flawed.csv pours pour.reference wrong_tilt.csv plan.csv"""
POURS, WRONG_TILT, NEW_BOWL = 8, 55.0, (0.58, -0.32, 0.25)


@dataclass
class Observed:
    """What the trackers and the recognizer gave, as nodes or as plain stages."""

    session: list[Sample] = field(default_factory=list)
    gestures: list[Gesture] = field(default_factory=list)
    practice: list[Sample] = field(default_factory=list)


class Pour:
    """A robot's pours as a reference, a trial that tilts too little, and a plan to a new bowl."""

    def __init__(self, folder: Path) -> None:
        self.demonstrations = [pour(seed) for seed in range(POURS)]
        for number, demonstration in enumerate(self.demonstrations, 1):
            write_csv(folder / f"pours/{number}.csv", demonstration)
        names = [f"pours/{number + 1}.csv" for number in range(POURS)]
        settings = ReferenceSettings(goal=END), Preprocessing(origin=FIXED_FRAME)
        self.reference = build_reference(self.demonstrations, *settings, names)
        self.reference.save(folder / "pour.reference")
        write_csv(folder / "wrong_tilt.csv", trial := pour(POURS, WRONG_TILT))
        self.comparison = compare(self.reference, trial)
        self.plan = Planner.of(self.reference).plan(CUP, NEW_BOWL)
        write_csv(folder / "plan.csv", self.plan)

    @property
    def miss(self) -> float:
        return float(np.linalg.norm(self.plan.positions[-1, 0] - NEW_BOWL))

    @property
    def plan_text(self) -> str:
        ends = np.array([each.positions[-1, 0] for each in self.demonstrations])
        away = np.linalg.norm(ends - NEW_BOWL, axis=1).min()
        return (
            f"A plan to a bowl {100 * away:.0f} cm from any that was shown takes "
            f"{self.plan.duration:.1f} s, and ends {1000 * self.miss:.1f} mm from it."
        )

    def sections(self) -> list[Section]:
        title = f"A simulated robot pours with {WRONG_TILT:.0f}° of tilt"
        figure = plot_plan(self.plan, self.demonstrations)
        return [
            _trial_section(title, self.reference, self.comparison),
            Section("The same pour, to a new goal", self.plan_text, [figure]),
        ]


class Demo:
    """Trains a model and builds a reference, and keeps them with their data in `folder`."""

    def __init__(self, folder: Path, digits: Sequence[str]) -> None:
        self.folder = folder
        self.model_file, self.reference_file = folder / "digits.model", folder / "eight.reference"
        self.session = performance(Person(NEWCOMER), digits)
        demonstrations, self.practice = practice(NEWCOMER, self.session.trajectory.duration + 10)
        self._claim_folder()

        training = [performance(Person(seed), DIGITS * 2) for seed in range(TRAINING_PEOPLE)]
        for recording in training:
            self._write_labelled(f"training/{recording.name}", recording)
        for number, cut in enumerate(cut_gestures(training[:3])):
            name = f"examples/{cut.segments[0].label}/{number // len(DIGITS) + 1}.csv"
            write_csv(folder / name, cut.trajectory)
        for number, demonstration in enumerate(demonstrations, 1):
            write_csv(folder / f"demonstrations/{number}.csv", demonstration)
        self.model = train(training, preprocessing=IN_VIEW)
        self.model.save(self.model_file)
        self.reference = build_reference(demonstrations, preprocessing=IN_VIEW)
        self.reference.save(self.reference_file)
        self.pour = Pour(folder)

    def run(
        self, on_gesture: Callable[[Gesture], None], on_trial: Callable[[Comparison], None]
    ) -> Observed:
        """Without ROS, and as fast as it goes."""
        observed = Observed()
        for gesture in replay(
            Recognizer(self.model), _filmed(Rig(), self.session, observed.session)
        ):
            observed.gestures.append(gesture)
            on_gesture(gesture)
        for comparison in self._compared(
            _filmed(Rig(PRACTICE_RIG), self.practice, observed.practice)
        ):
            on_trial(comparison)
        return observed

    def report(self, observed: Observed) -> tuple[Path, ModelResults]:
        tracked = replace(self.session, name="session", trajectory=_whole(observed.session))
        self._write_labelled("session", tracked)
        for trial in self.practice.segments:
            cut = _whole(observed.practice).between(trial.start - 0.2, trial.end + 0.2)
            write_csv(self.folder / f"{trial.label}.csv", cut)
        stream = stream_result(tracked, observed.gestures, self.model)
        results = ModelResults(self.model_file.name, self.model.summary(), [stream])
        overview = self._overview(tracked, observed.gestures)
        with atomic_write(self.folder / "overview.png") as file:
            overview.savefig(file, format="png", dpi=100)
        sections = [Section("From images to gestures", self._tracking_text(tracked), [overview])]
        for comparison in self._compared(iter(observed.practice)):
            sections.append(_trial_section("Practising an eight", self.reference, comparison))
        sections += self.pour.sections()
        path = self.folder / "report.html"
        write_report(path, [results], "Demo on the simulated rig", sections)
        return path, results

    def _claim_folder(self) -> None:
        taken = [self.folder / name for name in WRITTEN.split() if (self.folder / name).exists()]
        if taken and not (self.folder / MARKER).exists():
            raise TrajsigError(f"{taken[0]}: is in the demo's way; choose a folder with -o")
        with atomic_write(self.folder / MARKER):
            pass

    def _write_labelled(self, name: str, recording: Recording) -> None:
        write_csv(self.folder / f"{name}.csv", recording.trajectory)
        write_labels(self.folder / f"{name}.labels.csv", recording.segments)

    def _compared(self, samples: Iterator[Sample]) -> Iterator[Comparison]:
        results = run_stage(Quality(self.reference, QualitySettings()), samples)
        return (result for result in results if isinstance(result, Comparison))

    def _tracking_text(self, tracked: Recording) -> str:
        seen, truth = tracked.trajectory, self.session.trajectory
        rows = np.abs(seen.times[:, None] - truth.times).argmin(axis=1)
        errors = np.linalg.norm(seen.positions - truth.positions[rows], axis=2)
        return (
            "A simulated stereo pair filmed a red marker in the hand of a simulated person whom "
            f"the model had never seen. It was tracked in {np.isfinite(errors).sum()} of "
            f"{len(truth)} frames, {1000 * np.sqrt(np.nanmean(errors**2)):.1f} mm RMS off."
        )

    def _overview(self, tracked: Recording, gestures: Sequence[Gesture]) -> Figure:
        rig, last = Rig(), self.session.segments[-1]
        tracker = StereoTracker(StereoSettings(), *rig.cameras)
        for frame in rig.frames(self.session.trajectory.between(last.start, last.end)):
            tracker.step(Images(frame.stamps, frame.images))
        return plot_session(annotated(frame.images, tracker.detector), tracked.trajectory, gestures)


def _trial_section(title: str, reference: Reference, comparison: Comparison) -> Section:
    advice = " ".join(f"{item.text}." for item in comparison.advice) or "Nothing to change."
    figure = plot_comparison(reference, comparison)
    return Section(f"{title}: score {comparison.score:.2f}", advice, [figure])


def _filmed(rig: Rig, recording: Recording, seen: list[Sample]) -> Iterator[Sample]:
    pairs = (Images(frame.stamps, frame.images) for frame in rig.frames(recording.trajectory))
    pixels = run_stage(StereoTracker(StereoSettings(), *rig.cameras), pairs)
    for result in run_stage(Triangulator(*rig.cameras), pixels):
        seen.append(result.sample)
        yield result.sample


def _whole(samples: list[Sample]) -> Trajectory:
    if not samples:
        raise TrajsigError("the demo's trackers gave no points")
    return Trajectory.from_samples(samples)
