"""What a locator hears: each camera's results, depth and lenses, and TF."""

from collections.abc import Callable
from functools import partial

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from transparent_perception.errors import UserError
from transparent_perception.messages import segmentations
from transparent_perception.messages.cameras import CAMERA_INFO
from transparent_perception.messages.factory import Message, full_name
from transparent_perception.messages.images import IMAGE_TYPES
from transparent_perception.messages.poses import TF_MESSAGE
from transparent_perception.messages.transports import DEPTH_TRANSPORT
from transparent_perception.pipeline.locating import Locator
from transparent_perception.pipeline.pairing import SameStamp
from transparent_perception.ros.factory import message_class
from transparent_perception.ros.listener import Listener, keep_adapting, queued
from transparent_perception.settings import under

Work = Callable[[], object]

_RESULT_TOPICS = ("labels", "instance_ids", "instances", "visibility")
_TF_DEPTH = 100  # as tf2's own listener
TF_QOS = {
    "/tf": QoSProfile(depth=_TF_DEPTH),
    "/tf_static": QoSProfile(depth=_TF_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL),
}


class ResultInlet:
    """`work` is called after each result, and `refuse` with why one is skipped."""

    def __init__(
        self, node: Node, camera: str, locator: Locator, work: Work, refuse: Callable[[str], None]
    ) -> None:
        self._camera, self._locator, self._work, self._refuse = camera, locator, work, refuse
        self._results, self._listeners = SameStamp(_RESULT_TOPICS), []
        for topic in _RESULT_TOPICS:
            kind, hear = segmentations.TOPICS[topic], partial(self._hear, topic)
            self._listeners.append(
                Listener(node, under(camera, topic), [full_name(kind)], hear, depth=2)
            )
        keep_adapting(node, self._listeners)

    def silence(self) -> str | None:
        labels, *others = self._listeners
        if labels.silence():
            return f"No results arrive on {labels.topic}. See the segmenter's log."
        return next(filter(None, (listener.silence() for listener in others)), None)

    def _hear(self, topic: str, message: Message) -> None:
        if group := self._results.add(topic, message):
            try:
                result = segmentations.decode_segmentation(**group)
                self._locator.add_result(group["labels"].header, result, self._camera)
            except UserError as error:
                self._refuse(f"Results are skipped: {error}.")
            self._work()


class CameraInlet:
    """A camera's depth, of which `queue` frames may wait, and its lenses. `work` follows depth."""

    def __init__(
        self, node: Node, camera: str, locator: Locator, work: Work = bool, queue: int = 5
    ) -> None:
        self._feed = locator.feeds[camera]
        self._listeners: dict[str, Listener] = {}

        def listen_to_info(topic: str, add: Callable[..., None]) -> None:
            hear = partial(add, camera=camera)
            self._listeners[topic] = Listener(node, under(camera, topic), [CAMERA_INFO], hear)

        if locator.settings_of(camera).use_depth:
            self._listeners["depth"] = Listener(
                node,
                under(camera, "depth"),
                IMAGE_TYPES,
                partial(locator.add_depth, camera=camera),
                then=work,
                depth=queue,
                transports=[DEPTH_TRANSPORT],
                fallback=under(camera, "depth_fallback"),
            )
            listen_to_info("depth_camera_info", locator.add_depth_info)
        listen_to_info("camera_info", locator.add_info)
        keep_adapting(node, self._listeners.values())

    def catch_up(self) -> None:
        if depth := self._listeners.get("depth"):
            depth.catch_up()

    def silences(self) -> dict[str, str]:
        """By topic. Some drivers send their camera info only once."""
        needed = ("depth", "camera_info") if self._feed.info is None else ("depth",)
        causes = {n: each.silence() for n, each in self._listeners.items() if n in needed}
        return {name: cause for name, cause in causes.items() if cause}

    def silence(self) -> str | None:
        return next(iter(self.silences().values()), None)


class TfInlet:
    """`work` is called after each message."""

    def __init__(self, node: Node, locator: Locator, work: Work = bool) -> None:
        self._add, self._work = locator.transforms.add, work
        self._moving, _ = (
            node.create_subscription(
                message_class(TF_MESSAGE), topic, partial(self._hear, "static" in topic), qos
            )
            for topic, qos in TF_QOS.items()
        )

    def catch_up(self) -> None:
        for message in queued(self._moving):
            self._add(message, False)

    def _hear(self, static: bool, message: Message) -> None:
        self._add(message, static)
        self._work()
