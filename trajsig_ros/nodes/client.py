"""A blocking client for scripts, commands and tests that talk to running nodes."""

import os
import time
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.action import ActionClient
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.signals import SignalHandlerOptions

from trajsig_ros.errors import TrajsigError
from trajsig_ros.nodes.qos import latching

QUEUE_DEPTH = 10_000


class Client:
    """Callbacks run only while one of its methods waits. Use it in a `with` block."""

    def __init__(self, namespace: str = "", patience: float = 10.0) -> None:
        self.patience = patience
        self._context = Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = Node(f"trajsig_{os.getpid()}", namespace=namespace, context=self._context)
        self.executor = SingleThreadedExecutor(context=self._context)
        self.executor.add_node(self.node)
        self._clients: dict[str, Any] = {}

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *_: object) -> None:
        self.executor.shutdown()
        for client in self._clients.values():
            if isinstance(client, ActionClient):
                client.destroy()
        self.node.destroy_node()
        self._context.try_shutdown()

    def wait(self, condition: Callable[[], Any], what: str = "", timeout: float = 0.0) -> Any:
        """The first true value of `condition()`."""
        timeout = timeout or self.patience
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            if time.monotonic() > deadline:
                raise TrajsigError(f"waited {timeout:g} s in vain for {what or 'a condition'}")
            self.executor.spin_once(timeout_sec=0.02)
        return value

    def sleep(self, duration: float) -> None:
        deadline = time.monotonic() + duration
        while (left := deadline - time.monotonic()) > 0:
            self.executor.spin_once(timeout_sec=left)

    def collect(self, message_type: Any, topic: str, latched: bool = False) -> list[Any]:
        """A list that grows with each message on `topic`."""
        messages: list[Any] = []
        qos = latching(QUEUE_DEPTH) if latched else QUEUE_DEPTH
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def publisher(
        self, message_type: Any, topic: str, subscribers: int = 1, qos: Any = QUEUE_DEPTH
    ) -> Publisher:
        """A publisher, once it has this many subscribers."""
        publisher = self.node.create_publisher(message_type, topic, qos)
        self.wait(
            lambda: publisher.get_subscription_count() >= subscribers, f"a subscriber to {topic}"
        )
        return publisher

    def call(self, service_type: Any, name: str, /, **request: Any) -> Any:
        if name not in self._clients:
            self._clients[name] = self.node.create_client(service_type, name)
        client = self._clients[name]
        self.wait(client.service_is_ready, f"the service {name}; is its node running?")
        return self.result(client.call_async(service_type.Request(**request)), name)

    def send_goal(
        self, action_type: Any, name: str, on_feedback: Callable[[Any], None], /, **goal: Any
    ) -> Any:
        """The goal's handle; `result(handle.get_result_async())` waits for its end."""
        if name not in self._clients:
            self._clients[name] = ActionClient(self.node, action_type, name)
        client = self._clients[name]
        self.wait(client.server_is_ready, f"the action {name}; is its node running?")
        future = client.send_goal_async(
            action_type.Goal(**goal), lambda message: on_feedback(message.feedback)
        )
        return self.result(future, name)

    def is_served(self, action: str) -> bool:
        """Whether the server that a goal was sent to is still there."""
        return bool(self._clients[action].server_is_ready())

    def result(self, future: Any, name: str = "the node", timeout: float = 0.0) -> Any:
        self.wait(future.done, f"an answer from {name}", timeout)
        return future.result()
