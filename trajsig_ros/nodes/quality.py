import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from nav_msgs.msg import Path as PathMessage
from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from trajsig_ros import msg, srv
from trajsig_ros.action import Trial
from trajsig_ros.errors import TrajsigError, error_context
from trajsig_ros.feedback.comparison import Comparison, compare
from trajsig_ros.feedback.curation import convergence, rank_demonstrations
from trajsig_ros.feedback.live.follower import Progress
from trajsig_ros.feedback.live.quality import Marked, Quality, QualitySettings, Result
from trajsig_ros.feedback.reference import Reference, ReferenceSettings, build_reference
from trajsig_ros.feedback.reproduction import PathSettings, mean_path, reproduce
from trajsig_ros.feedback.scene import Scene
from trajsig_ros.nodes.base import TICK_SECONDS, TrajsigNode, end_goal
from trajsig_ros.nodes.conversions import sample_from
from trajsig_ros.nodes.feedback_messages import (
    MarkerDrawing,
    feedback_message,
    path_message,
    progress_message,
)
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.preprocessing import Preprocessing
from trajsig_ros.trajectory.types import Trajectory

TRAIL_PLACES = 300


@dataclass(frozen=True)
class QualityNodeSettings(Settings):
    reference: str = setting(
        "", "The reference file. Demonstrations are saved to it, and the first one creates it."
    )


class QualityNode(TrajsigNode):
    """Says during and after each trial how it differs from a reference.

    - Subscribes to `points` (Sample).
    - Publishes `progress` (Progress) at each sample of a trial and `feedback` (Feedback) after it.
    - Publishes, latched, `reference_path` (nav_msgs/Path; a pose is due its stamp less the path's
      after setting off) and `feedback_markers` (visualization_msgs/MarkerArray).
    - Action `~/trial` (Trial) marks a trial, or records a demonstration.
    - Service `~/plan` (PlanPath) puts the path at another start, direction and size.
    - Services `~/end_trial`, `~/forget_last` (the last demonstration) and `~/reload`, all
      std_srvs/Trigger.

    The parameters from `ignore` on apply to a new reference. A file brings its own.
    """

    SETTINGS = (
        QualityNodeSettings,
        QualitySettings,
        PathSettings,
        ReferenceSettings,
        Preprocessing,
    )
    LIVE = ("find_trials", "rest", "longest_pause")

    def __init__(self, name: str = "quality", **options: Any) -> None:
        super().__init__(name, **options)
        file = self.settings(QualityNodeSettings).reference
        self._file = Path(file).expanduser() if file else None
        self._frame, self._trials = "", 0
        self._goal: tuple[Any, Future] | None = None
        self._trail: deque[Progress] = deque(maxlen=TRAIL_PLACES)
        self._latest_progress: Any = None
        self._progress = self.advertise(msg.Progress, "progress")
        self._feedback = self.advertise(msg.Feedback, "feedback")
        self._path = self.advertise(PathMessage, "reference_path", latched=True)
        self._markers = self.advertise(MarkerArray, "feedback_markers", latched=True)
        self._use(Reference.load(self._file) if self._file and self._file.exists() else None)

        self.subscribe(msg.Sample, "points", self._on_sample)
        self.every(2 * TICK_SECONDS, self._show_trial)
        self.serve(srv.PlanPath, "~/plan", self._plan)
        self.serve(Trigger, "~/end_trial", self._end_trial)
        self.serve(Trigger, "~/forget_last", self._forget_last)
        self.serve(Trigger, "~/reload", self._reload)
        # A refused goal cannot say why, so all are accepted and the bad ones aborted.
        self._server = ActionServer(
            self, Trial, "~/trial", self._execute, cancel_callback=lambda _: CancelResponse.ACCEPT
        )

    def reconfigure(self, changed: set[str]) -> None:
        self._stage.settings = self.settings(QualitySettings)

    def advance(self, now: float) -> None:
        self._handle(self._stage.advance(now))

    def status(self) -> Mapping[str, object]:
        stage = self._stage
        if stage.reference is None and not self._goal:
            self.health.warn("reference", self._no_reference)
        return {
            "demonstrations": len(stage.reference.names) if stage.reference else 0,
            "trials": self._trials,
            "ignored": stage.ignored,
            "marked": self._goal is not None,
            "dropped": stage.order.dropped,
            "restarts": stage.order.restarts,
        }

    def destroy_node(self) -> None:
        self._server.destroy()
        super().destroy_node()

    @property
    def _no_reference(self) -> str:
        cause = f"{self._file} does not exist" if self._file else "`reference` is not set"
        return f"no reference, as {cause}; name a file, or record a demonstration with ~/trial"

    @property
    def _reference(self) -> Reference:
        if self._stage.reference is None:
            raise TrajsigError(self._no_reference)
        return self._stage.reference

    def _use(self, reference: Reference | None) -> None:
        if reference:
            # This loads the compiled code, which the first trial should not wait for.
            compare(reference, reference.trajectories()[reference.variants[0].members[0]])
            self._frame = reference.frame or self._frame
        self._stage = Quality(
            reference, self.settings(QualitySettings), self.settings(Preprocessing)
        )
        self._show_reference()

    def _show_reference(self) -> None:
        if reference := self._stage.reference:
            path = mean_path(reference, self.settings(PathSettings))
            self._path.publish(path_message(path, self.now(), self._frame))
            self._markers.publish(self._drawing().scene(Scene.of(reference.variants[0])))

    def _drawing(self) -> MarkerDrawing:
        cutter, reference = self._stage.cutter, self._reference
        origin = reference.origin_position
        if cutter and cutter.history:
            origin = reference.origin_in([cutter.history.trajectory().take(slice(-1, None))])
        return MarkerDrawing(self._frame, reference.variants[0].size, origin)

    def _on_sample(self, message: Any) -> None:
        sample = sample_from(message, self.stamp_of(message.header))
        if sample.frame and not self._frame:
            self._frame = sample.frame
            self._show_reference()
        try:
            self._handle(self._stage.step(sample))
        except TrajsigError as error:
            self._answer(Trial.Result(message=str(error)))
            raise

    def _handle(self, results: list[Result]) -> None:
        for result in results:
            if isinstance(result, Progress):
                self._latest_progress = progress_message(
                    result, self._reference.points, self._frame
                )
                self._progress.publish(self._latest_progress)
                self._extend_trail(result)
            elif isinstance(result, Comparison):
                self._publish(result)
            else:
                self._conclude(result)

    def _extend_trail(self, progress: Progress) -> None:
        step = self._reference.variants[0].path_model.step
        last = self._trail[-1].positions if self._trail else math.inf
        if np.abs(progress.positions - last).max() > step:
            self._trail.append(progress)

    def _show_trial(self) -> None:
        if self._goal and self._goal[0].is_cancel_requested:
            self._answer(Trial.Result(message="cancelled"))
        latest, self._latest_progress = self._latest_progress, None
        if not (follower := self._stage.follower):
            self._trail.clear()
        elif latest and self._markers.get_subscription_count():
            scene = Scene.of(follower.variant, placement=follower.placement)
            self._markers.publish(self._drawing().live(scene, list(self._trail)))
        if latest and self._goal:
            self._goal[0].publish_feedback(Trial.Feedback(progress=latest))

    def _publish(self, comparison: Comparison) -> Any:
        self._trials += 1
        self._trail.clear()
        message = feedback_message(comparison, self._frame)
        self._feedback.publish(message)
        lines = [f"score {comparison.score:.2f}", *(each.text for each in comparison.advice)]
        self.get_logger().info("; ".join(lines))
        scene = Scene.of(comparison.variant, comparison)
        self._markers.publish(self._drawing().scene(scene, "\n".join(lines)))
        return message

    async def _execute(self, goal: Any) -> Any:
        try:
            if self._goal:
                raise TrajsigError("another trial is under way")
            if not (self._file if goal.request.demonstration else self._stage.reference):
                raise TrajsigError(self._no_reference)
            self._stage.begin(goal.request.duration)
        except TrajsigError as error:
            goal.abort()
            return Trial.Result(message=str(error))
        self._goal = goal, Future(executor=self.executor)
        return end_goal(goal, await self._goal[1])

    def _answer(self, result: Any) -> None:
        if self._goal:
            (_, done), self._goal = self._goal, None
            self._stage.end()
            done.set_result(result)

    def _conclude(self, marked: Marked) -> None:
        if not self._goal or self._goal[0].is_cancel_requested:
            return
        result = Trial.Result()
        try:
            with error_context("the trial"):
                if marked.failure:
                    raise TrajsigError(marked.failure)
                if reference := self._stage.reference:
                    result.feedback = self._publish(compare(reference, marked.trajectory))
                    result.message = f"score {result.feedback.score:.2f}"
            if self._goal[0].request.demonstration:
                result.message = self._add(marked.trajectory)
            result.success = True
        except TrajsigError as error:
            result.message = str(error)
        finally:
            self._answer(result)

    def _add(self, demonstration: Trajectory) -> str:
        if self._stage.reference:
            return self._keep(self._stage.reference.extended(demonstration))
        if self._file and self._file.exists():
            return self._keep(Reference.load(self._file).extended(demonstration))
        settings, preprocessing = self.settings(ReferenceSettings), self.settings(Preprocessing)
        return self._keep(build_reference([demonstration], settings, preprocessing))

    def _keep(self, reference: Reference) -> str:
        assert self._file is not None
        reference.save(self._file)
        self._use(reference)
        outliers = [each.name for each in rank_demonstrations(reference) if each.outlier]
        count, trend = len(reference.names), convergence(reference).text
        text = f"{self._file} has {count} demonstration(s); {trend}"
        return f"{text}; outliers: {', '.join(outliers)}" if outliers else text

    def _end_trial(self, _: Any, response: Any) -> None:
        if not (self._goal or self._stage.follower):
            raise TrajsigError("no trial is under way")
        self._handle(self._stage.end())

    def _forget_last(self, _: Any, response: Any) -> None:
        self._check_idle()
        response.message = self._keep(self._reference.without_last())

    def _reload(self, _: Any, response: Any) -> None:
        self._check_idle()
        if self._file is None:
            raise TrajsigError(self._no_reference)
        self._use(Reference.load(self._file))
        response.message = f"{len(self._reference.names)} demonstration(s)"

    def _check_idle(self) -> None:
        if self._goal:
            raise TrajsigError("a trial is under way; end or cancel it first")

    def _plan(self, request: Any, response: Any) -> None:
        way = request.direction
        path = reproduce(
            self._reference,
            request.point,
            next(([each.x, each.y, each.z] for each in request.start), None),
            [way.x, way.y, way.z] if way.x or way.y or way.z else None,
            request.scale or 1.0,
            request.duration,
            request.generalised,
            self.settings(PathSettings),
        )
        response.path = path_message(path, self.now(), self._frame)
        self._path.publish(response.path)
