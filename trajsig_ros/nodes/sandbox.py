"""Nodes in processes of their own, cut off from any robot: for the demo, tests and benchmarks."""

import ctypes
import functools
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from diagnostic_msgs.msg import DiagnosticArray

from trajsig_ros.errors import TrajsigError
from trajsig_ros.io.config import node_kind
from trajsig_ros.nodes.client import Client

PR_SET_PDEATHSIG = 1


@functools.cache
def isolate() -> socket.socket:
    """Keep this process's and its children's ROS traffic on this machine, in an unused domain."""
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_LOCALHOST_ONLY"):
        os.environ.pop(name, None)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    for domain in range(100, 50, -1):
        # A domain's first participant binds port 10 of its range. Port 9 is spare: holding it
        # keeps other sandboxes out.
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind(("127.0.0.1", 7400 + 250 * domain + 9))
            with socket.socket(type=socket.SOCK_DGRAM) as probe:
                probe.bind(("127.0.0.1", 7400 + 250 * domain + 10))
        except OSError:
            claim.close()
            continue
        os.environ["ROS_DOMAIN_ID"] = str(domain)
        return claim
    raise TrajsigError("no unused ROS domain between 51 and 100")


class Process:
    def __init__(self, command: Sequence[str], log_file: Path) -> None:
        self._log_file = log_file
        with log_file.open("wb") as log:
            self.popen = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
                # Should this process be killed, its nodes end too.
                preexec_fn=functools.partial(
                    ctypes.CDLL(None).prctl, PR_SET_PDEATHSIG, signal.SIGKILL
                ),
            )
        self.expected_to_run = True

    @property
    def log(self) -> str:
        return self._log_file.read_text(errors="replace")

    def stop(self, how: int = signal.SIGINT) -> int:
        """Send a signal, and return the exit status."""
        self.expected_to_run = False
        self.popen.send_signal(how)
        try:
            return self.popen.wait(20)
        except subprocess.TimeoutExpired:
            self.popen.kill()
            return self.popen.wait()


class Sandbox(Client):
    """A client that starts nodes in a namespace of its own, and stops them when it is left."""

    def __init__(self, patience: float = 300.0) -> None:
        isolate()
        self.namespace = f"/trajsig_{uuid.uuid4().hex[:8]}"
        super().__init__(self.namespace, patience)
        self.processes: list[Process] = []
        self._folder = tempfile.TemporaryDirectory(prefix="trajsig-")
        self._health: dict[str, dict[str, str]] = {}
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._note_health, 100)

    def __exit__(self, *details: object) -> None:
        for process in self.processes:
            process.popen.send_signal(signal.SIGINT)
        for process in self.processes:
            process.stop()
        self._folder.cleanup()
        super().__exit__(*details)

    def start(
        self,
        name: str,
        /,
        *,
        reliable: Sequence[str] = (),
        remap: Mapping[str, str] | None = None,
        wait: bool = True,
        **parameters: Any,
    ) -> Process:
        """Start a node. It subscribes to the `reliable` topics so that no message is lost."""
        values = json.loads(json.dumps(self._lossless(reliable) | parameters, default=str))
        file = self._new_file()
        file.write_text(yaml.safe_dump({"/**": {"ros__parameters": values}}))
        rules = {"__ns": self.namespace, "__node": name, **(remap or {})}
        arguments = [word for rule in rules.items() for word in ("-r", ":=".join(rule))]
        self._health.pop(f"{self.namespace}/{name}", None)
        process = self.spawn(
            *(sys.executable, "-m", "trajsig_ros.nodes.runner", node_kind(name)),
            *("--ros-args", "--params-file", file, *arguments),
        )
        if wait:
            self.health(name)
        return process

    def spawn(self, *command: object) -> Process:
        self.processes.append(Process([str(word) for word in command], self._new_file()))
        return self.processes[-1]

    def health(self, name: str) -> dict[str, str]:
        """A node's latest values on /diagnostics, and its `message`. Waits for the first."""
        key = f"{self.namespace}/{name}"
        return self.wait(lambda: self._health.get(key), f"{name} to start")

    def wait(self, condition: Callable[[], Any], what: str = "", timeout: float = 0.0) -> Any:
        """As for any client, but fails at once if a node has failed."""

        def checked() -> Any:
            for process in self.processes:
                if process.expected_to_run and process.popen.poll():
                    raise TrajsigError(f"a node stopped: {process.log.strip()}")
            return condition()

        return super().wait(checked, what, timeout)

    def _lossless(self, topics: Sequence[str]) -> dict[str, Any]:
        """The parameters with which a node takes all that is sent on these topics, however late."""
        names = (self.node.resolve_topic_name(topic) for topic in topics)
        qos = {f"qos_overrides.{name}.subscription.reliability": "reliable" for name in names}
        return {**qos, "max_lateness": 0.0} if topics else {}

    def _new_file(self) -> Path:
        return Path(self._folder.name, uuid.uuid4().hex)

    def _note_health(self, message: Any) -> None:
        for status in message.status:
            values = {entry.key: entry.value for entry in status.values}
            self._health[status.name] = values | {"message": status.message}
