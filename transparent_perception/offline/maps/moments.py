"""Moments of a drive, evenly spread however long it is, for the report and for finding mistakes."""

import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from transparent_perception.geometry.camera import Camera
from transparent_perception.mapping.building.glimpse import Glimpse, sights_of
from transparent_perception.mapping.building.level import Level
from transparent_perception.mapping.building.stances import Stance
from transparent_perception.mapping.memory import swept
from transparent_perception.offline.frames import Frame
from transparent_perception.offline.overlays import drawn, size_within
from transparent_perception.offline.results import encode_picture
from transparent_perception.pipeline.locating import Located
from transparent_perception.segmenting.model.classes import GlassClass
from transparent_perception.segmenting.segmentation import Segmentation
from transparent_perception.settings import LocatorSettings

_MOST = 1000  # in a report, at about 15 kB each
_EVERY = 0.5  # seconds, in a short drive
_SIDE, _QUALITY = 320, 65  # of the pictures
_TOUCHING = 0.12  # metres from the space that the robot sweeps: a frame's worth of driving
_PATH_SPACING = 0.2  # metres


@dataclass(eq=False)
class Moment:
    camera: str
    name: str
    title: str
    time: int
    overlay: bytes  # a small JPEG
    spooled: list[tuple[int, int]]  # where its colour, labels and, once it is placed, depth are
    depth: bytes = b""  # a small JPEG of the repaired depth
    lens: Camera | None = None
    stance: Stance | None = None
    glimpse: Glimpse | None = None

    @property
    def pose(self) -> Level | None:
        """The robot's, on the map."""
        return self.stance.pose if self.stance else None


class Moments:
    """Whole frames wait in a temporary file. The drive is one of `among` that share a report."""

    def __init__(self, classes: Sequence[GlassClass], among: int) -> None:
        self.kept: list[Moment] = []
        self.path: list[Stance] = []
        # When it drove into marked glass, and where that was in the floor frame.
        self.touches: list[tuple[int, Stance, complex]] = []
        self._most, self._classes, self._every = max(_MOST // among, 20), classes, _EVERY
        self._newest: dict[str, int] = {}
        self._waiting: dict[int, tuple[object, Moment]] = {}  # by the id of its header
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._spool.close)

    def offer(self, frame: Frame, result: Segmentation) -> None:
        assert frame.time is not None
        if abs(frame.time - self._newest.get(frame.camera, -(2**62))) < 0.99e9 * self._every:
            return
        self._newest[frame.camera] = frame.time
        spooled = [
            self._keep(encode_picture(frame.rgb)),
            self._keep(encode_picture(result.labels, ".png")),
        ]
        overlay = _small(drawn(frame.rgb, result, self._classes, 2 * _SIDE))
        self.kept.append(
            Moment(frame.camera, frame.name, frame.title, frame.time, overlay, spooled)
        )
        self._waiting[id(frame.header)] = frame.header, self.kept[-1]
        if len(self.kept) > self._most:
            halves = ([m for m in self.kept if m.camera == name][::2] for name in self._newest)
            self.kept = sorted((m for half in halves for m in half), key=lambda m: m.time)
            self._every, self._waiting = 2 * self._every, dict(list(self._waiting.items())[-16:])

    def place(
        self, located: Located, stance: Stance | None, time: int, settings: LocatorSettings
    ) -> None:
        if stance and located.surroundings:
            if not self.path or abs(stance.pose.place - self.path[-1].pose.place) > _PATH_SPACING:
                self.path.append(stance)
            x, y = located.surroundings.obstacles[:, :2].T
            if (near := np.hypot(x, y) < swept(settings) + _TOUCHING).any():
                self.touches.append((time, stance, complex(x[near].mean(), y[near].mean())))
        _, moment = self._waiting.pop(id(located.header), (None, None))
        if moment is None:
            return
        step = max(located.scene.depth.shape[1] // _SIDE, 1)
        depth = located.scene.depth[::step, ::step]
        shades = cv2.applyColorMap(
            cv2.convertScaleAbs(depth, alpha=200 / settings.max_range), cv2.COLORMAP_TURBO
        )
        moment.depth = _small(shades[..., ::-1] * (depth > 0)[..., None])
        moment.lens, moment.stance = located.camera, stance
        if (sensed := located.scene.view.depth) is not None:
            centimetres = (100 * sensed[::step, ::step]).clip(max=65535).astype(np.uint16)
            moment.spooled.append(self._keep(encode_picture(centimetres, ".png")))
        if evidence := located.evidence:
            sights = sights_of(evidence, evidence.ranges, settings.near_range)
            moment.glimpse = Glimpse(0, complex(*evidence.origin), *sights)

    def leave_frame(self) -> None:
        """The map starts again, in another frame."""
        self.path, self.touches = [], []
        for moment in self.kept:
            moment.stance = None

    def whole(self, moment: Moment) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Its RGB pixels, its labels, and the sensor's depth in metres, if there was any."""
        images = []
        for start, length in moment.spooled:
            self._spool.seek(start)
            content = np.frombuffer(self._spool.read(length), np.uint8)
            images.append(np.asarray(cv2.imdecode(content, cv2.IMREAD_UNCHANGED)))
        bgr, labels, *rest = images
        size = labels.shape[::-1]
        depth = cv2.resize(rest[0], size, interpolation=cv2.INTER_NEAREST) / 100 if rest else None
        return np.ascontiguousarray(bgr[..., ::-1]), labels, depth

    def _keep(self, content: bytes) -> tuple[int, int]:
        return self._spool.seek(0, 2), self._spool.write(content)


def _small(rgb: np.ndarray) -> bytes:
    bgr = cv2.resize(rgb[..., ::-1], size_within(rgb, _SIDE), interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes()
