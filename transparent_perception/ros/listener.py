"""A subscription that adapts to its publisher, and can say why it hears nothing."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from transparent_perception.messages.factory import Message
from transparent_perception.ros.factory import message_class

ADAPT_EVERY = 0.25  # seconds
_SILENT_AFTER = 2.0


class Listener:
    """Hears any of `kinds` on a topic, or else on the topic with `transport` added to its name.

    A reliable subscriber hears nothing from a best-effort publisher, and a best-effort one loses
    most large frames. So it is reliable exactly when all publishers are. Call `adapt` regularly.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        kinds: Sequence[str],
        callback: Callable[[Message], None],
        *,
        depth: int = 1,
        transport: str | None = None,
    ) -> None:
        self._node, self._name, self._kinds = node, topic, kinds
        self._callback, self._depth = callback, depth
        self.topic: str = node.resolve_topic_name(topic)
        self._topics = [self.topic, *([f"{self.topic}/{transport}"] if transport else [])]
        self._heard = time.monotonic()
        self._form: tuple[str, str, bool] | None = None  # topic, type, reliable
        self._subscription: Any = None
        self.adapt()

    def adapt(self) -> None:
        # Until a publisher shows, a plain subscription lets drivers that wait for one start.
        form = self._offered() or self._form or (self.topic, self._kinds[0], False)
        if form == self._form:
            return
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._form = topic, kind, reliable = form
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        self._subscription = self._node.create_subscription(
            message_class(kind),
            self._name if topic == self.topic else topic,  # a resolved name would be remapped twice
            self._hear,
            QoSProfile(depth=self._depth, reliability=reliability),
        )

    def silence(self) -> str | None:
        """Why nothing has arrived lately, if nothing has."""
        if time.monotonic() - self._heard < _SILENT_AFTER:
            return None
        if offered := self._offered():
            return f"{offered[0]} has a publisher, but nothing arrives. Check that it is streaming."
        if others := self._node.get_publishers_info_by_topic(self.topic):
            return (
                f"{self.topic} carries {others[0].topic_type}, not {self._kinds[0]}. "
                f"Remap '{self._name}'."
            )
        candidates = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if set(kinds) & set(self._kinds) and self._published_by_others(name)
        ]
        if candidates:
            return (
                f"Nothing publishes {self.topic}. Remap '{self._name}' to one of: "
                f"{', '.join(sorted(candidates))}."
            )
        return (
            f"Nothing publishes {self.topic} or any topic of its type. "
            "Check the driver and ROS_DOMAIN_ID."
        )

    def _hear(self, message: Message) -> None:
        try:
            self._callback(message)
        finally:
            self._heard = time.monotonic()  # a slow callback is not silence

    def _offered(self) -> tuple[str, str, bool] | None:
        for topic in self._topics:
            publishers = self._node.get_publishers_info_by_topic(topic)
            for kind in self._kinds:
                if offers := [
                    p.qos_profile.reliability for p in publishers if p.topic_type == kind
                ]:
                    return topic, kind, all(offer == ReliabilityPolicy.RELIABLE for offer in offers)
        return None

    def _published_by_others(self, topic: str) -> bool:
        publishers = self._node.get_publishers_info_by_topic(topic)
        return any(p.node_name not in ("segmenter", "locator") for p in publishers)
