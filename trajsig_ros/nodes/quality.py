from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nav_msgs.msg import Path as PathMessage
from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from trajsig_ros import msg, srv
from trajsig_ros.action import Trial
from trajsig_ros.errors import TrajsigError
from trajsig_ros.feedback.comparison import Comparison
from trajsig_ros.feedback.live.follower import Progress
from trajsig_ros.feedback.live.quality import QualitySettings
from trajsig_ros.feedback.live.session import Event, Outcome, Session
from trajsig_ros.feedback.planning.joints import ArmSettings
from trajsig_ros.feedback.reference import Reference, ReferenceSettings
from trajsig_ros.feedback.reproduction import PathSettings, mean_path
from trajsig_ros.nodes.base import TICK_SECONDS, TrajsigNode, end_goal
from trajsig_ros.nodes.conversions import sample_from
from trajsig_ros.nodes.feedback_messages import (
    MarkerDrawing,
    feedback_message,
    path_message,
    progress_message,
)
from trajsig_ros.nodes.planning import PlanService
from trajsig_ros.settings import Settings, setting
from trajsig_ros.trajectory.preprocessing import Preprocessing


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
    - Service `~/plan` (PlanPath) plans the motion to a new start and goal, or rebuilds it.
    - With channels in the reference, subscribes to `joint_states` and `robot_description`, and
      publishes a plan on `~/joint_trajectory` (JointTrajectory) if its request says `execute`.
    - Services `~/end_trial`, `~/forget_last` (the last demonstration) and `~/reload`, all
      std_srvs/Trigger.

    The parameters from `ignore` on apply to a new reference. A file brings its own.
    """

    SETTINGS = (
        QualityNodeSettings,
        QualitySettings,
        PathSettings,
        ArmSettings,
        ReferenceSettings,
        Preprocessing,
    )
    LIVE = ("find_trials", "rest", "longest_pause")

    def __init__(self, name: str = "quality", **options: Any) -> None:
        super().__init__(name, **options)
        file = self.settings(QualityNodeSettings).reference
        self._session = Session(
            Path(file).expanduser() if file else None,
            None,
            self.settings(QualitySettings),
            self.settings(ReferenceSettings),
            self.settings(Preprocessing),
        )
        self._frame = ""
        self._goal: tuple[Any, Future] | None = None
        self._shown: Reference | None = None
        self._latest_progress: Any = None
        self._progress = self.advertise(msg.Progress, "progress")
        self._feedback = self.advertise(msg.Feedback, "feedback")
        self._path = self.advertise(PathMessage, "reference_path", latched=True)
        self._markers = self.advertise(MarkerArray, "feedback_markers", latched=True)
        self._plans = PlanService(self)
        self._show_reference()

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
        self._session.stage.settings = self.settings(QualitySettings)

    def advance(self, now: float) -> None:
        self._check_cancelled()
        self._handle(self._session.advance(now))

    def status(self) -> Mapping[str, object]:
        stage = self._session.stage
        if stage.reference is None and not self._goal:
            self.health.warn("reference", f"{self._session.no_reference} with ~/trial")
        return {
            "demonstrations": len(stage.reference.names) if stage.reference else 0,
            "trials": self._session.trials,
            "ignored": stage.ignored,
            "marked": self._goal is not None,
            "dropped": stage.order.dropped,
            "restarts": stage.order.restarts,
        }

    def destroy_node(self) -> None:
        self._server.destroy()
        super().destroy_node()

    @property
    def _reference(self) -> Reference:
        return self._session.required()

    def _show_reference(self) -> None:
        """Whenever it, or the frame, has changed."""
        if (reference := self._session.reference) and reference is not self._shown:
            self._shown, self._frame = reference, reference.frame or self._frame
            self._plans.use(reference)
            if reference.points:
                path = mean_path(reference, self.settings(PathSettings))
                self._path.publish(path_message(path, self.now(), self._frame))
            self._draw()

    def _draw(self) -> None:
        if scene := self._session.scene():
            drawing = MarkerDrawing(self._frame, self._reference.variants[0].size)
            self._markers.publish(drawing.scene(scene))

    def _on_sample(self, message: Any) -> None:
        sample = sample_from(message, self.stamp_of(message.header))
        if sample.frame and not self._frame:
            self._frame, self._shown = sample.frame, None
        self._check_cancelled()
        try:
            self._handle(self._session.step(sample))
        except TrajsigError as error:
            self._abandon(str(error))
            raise

    def _handle(self, events: list[Event]) -> None:
        self._show_reference()
        for event in events:
            if isinstance(event, Progress):
                self._latest_progress = progress_message(event, self._reference.space, self._frame)
                self._progress.publish(self._latest_progress)
            elif isinstance(event, Comparison):
                self._latest_progress = None
                self._feedback.publish(feedback_message(event, self._frame))
                lines = [f"score {event.score:.2f}", *(each.text for each in event.advice)]
                self.get_logger().info("; ".join(lines))
                self._draw()
            else:
                self._answer(event)

    def _show_trial(self) -> None:
        self._check_cancelled()
        latest, self._latest_progress = self._latest_progress, None
        if latest and self._markers.get_subscription_count():
            self._draw()
        if latest and self._goal:
            self._goal[0].publish_feedback(Trial.Feedback(progress=latest))

    async def _execute(self, goal: Any) -> Any:
        try:
            self._session.begin(goal.request.demonstration, goal.request.duration)
        except TrajsigError as error:
            goal.abort()
            return Trial.Result(message=str(error))
        self._goal = goal, Future(executor=self.executor)
        return end_goal(goal, await self._goal[1])

    def _check_cancelled(self) -> None:
        if self._goal and self._goal[0].is_cancel_requested:
            self._abandon("cancelled")

    def _abandon(self, cause: str) -> None:
        if self._goal:
            self._session.cancel()
            self._answer(Outcome(False, cause))

    def _answer(self, outcome: Outcome) -> None:
        if self._goal:
            (_, done), self._goal = self._goal, None
            result = Trial.Result(success=outcome.success, message=outcome.message)
            if outcome.comparison:
                result.feedback = feedback_message(outcome.comparison, self._frame)
            done.set_result(result)

    def _end_trial(self, _: Any, response: Any) -> None:
        self._handle(self._session.end())

    def _forget_last(self, _: Any, response: Any) -> None:
        response.message = self._session.forget_last()
        self._show_reference()

    def _reload(self, _: Any, response: Any) -> None:
        response.message = self._session.reload()
        self._show_reference()

    def _plan(self, request: Any, response: Any) -> None:
        path = self._plans.plan(self._reference, request, response)
        if path.names:
            response.path = path_message(path, self.now(), self._frame)
            self._path.publish(response.path)
