"""One camera's inputs: its results, the depth and camera info to pair them with, and its checks."""

from collections import deque

import numpy as np

from transparent_perception.geometry.camera import Camera
from transparent_perception.mapping.pitch import Pitch
from transparent_perception.messages.factory import Message, nanoseconds
from transparent_perception.messages.images import depth_unit_of
from transparent_perception.pipeline.alignment import aligned_depth
from transparent_perception.pipeline.checks.frozen import Repeats
from transparent_perception.pipeline.checks.mounting import DepthScale
from transparent_perception.pipeline.checks.view import ViewCheck
from transparent_perception.pipeline.transforms import TIME_JUMP, NotYetError, TransformTree
from transparent_perception.segmenting.segmentation import Segmentation
from transparent_perception.settings import LocatorSettings

_DEPTH_FRAMES = 60  # two seconds at 30 Hz: longer than the slowest segmenter takes
_PATIENCE = 0.25  # seconds of newer results, after which a result stops waiting
_STARTING = 1.0  # seconds in which a frame that TF lacks may still be on its way
_MOST_WAITING = 16


class Feed:
    def __init__(self, name: str) -> None:
        self.name = name
        self.info: Message | None = None
        self.depth_info: Message | None = None
        self.waiting: deque[tuple[Message, Segmentation]] = deque()
        self.repeats, self.view, self._scale = Repeats(), ViewCheck(), DepthScale()
        self.pitch = Pitch()
        self._depths: deque[tuple[int, Message]] = deque(maxlen=_DEPTH_FRAMES)
        self._first: int | None = None  # stamps of results
        self._newest = 0

    def add_depth(self, message: Message) -> None:
        stamp = nanoseconds(message.header.stamp)
        if self._depths and stamp < self._depths[-1][0] - TIME_JUMP:
            self._depths.clear()  # their stamps will come again, for other moments
        self._depths.append((stamp, message))

    def add_result(self, header: Message, result: Segmentation) -> bool:
        """Whether time starts anew with it."""
        stamp = nanoseconds(header.stamp)
        if anew := self._first is None or stamp < self._newest - TIME_JUMP:
            self._first = stamp
            self.waiting.clear()
        self._newest = stamp
        self.waiting.append((header, result))
        return anew

    def may_wait(self, stamp: int) -> bool:
        return self._newest - stamp <= _PATIENCE * 1e9 and len(self.waiting) <= _MOST_WAITING

    def is_starting(self, stamp: int) -> bool:
        return stamp - (self._first or 0) < _STARTING * 1e9

    def depth_at(self, stamp: int, allowed: float, patient: bool) -> Message:
        if not self._depths:
            raise NotYetError("no depth has arrived")
        nearest, message = min(reversed(self._depths), key=lambda depth: abs(depth[0] - stamp))
        offset = (nearest - stamp) / 1e9
        if abs(offset) > allowed:
            raise NotYetError(
                f"no depth stamp is within {allowed:g} s of the colour's; synchronise the two "
                "(RealSense: enable_sync:=true), or raise max_depth_offset"
            )
        # With the camera's usual 33 ms between frames, the next one may be nearer still.
        if patient and offset < -0.017 and self._depths[-1][0] == nearest:
            raise NotYetError("a nearer depth frame may follow")
        while self._depths[0][0] < nearest - TIME_JUMP:  # no later result needs them
            self._depths.popleft()
        return message

    def metres(
        self,
        message: Message,
        header: Message,
        result: Segmentation,
        camera: Camera,
        transforms: TransformTree,
        settings: LocatorSettings,
    ) -> np.ndarray:
        """The depth in the result's pixels, if it can be put there and has the right scale."""
        shape, unit = result.labels.shape, settings.depth_unit or depth_unit_of(message)
        depth = aligned_depth(message, self.depth_info, header, camera, shape, transforms, settings)
        self._scale.check(depth, result.labels, camera, unit)
        return depth

    def lose_track(self) -> None:
        """Odometry has jumped, which is no motion."""
        self.repeats.lose_track()
        self.view.lose_track()
