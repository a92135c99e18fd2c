"""Pair each result with the depth and TF of its stamp, place its glass, and track it.

The locator node and `run` on a bag both feed this, so they give the same results.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from transparent_perception.errors import UserError
from transparent_perception.geometry.camera import Camera
from transparent_perception.geometry.grips import Gripper
from transparent_perception.geometry.scene import Scene, scene_of
from transparent_perception.mapping.evidence import Evidence, no_evidence
from transparent_perception.mapping.grasps import Tracked
from transparent_perception.mapping.lidar import walls_of, with_lidar
from transparent_perception.mapping.sight import EVERYWHERE, evidence_of
from transparent_perception.mapping.surroundings import Surroundings
from transparent_perception.mapping.tracks import ObjectTracker
from transparent_perception.messages.cameras import decode_camera
from transparent_perception.messages.factory import Message, nanoseconds
from transparent_perception.messages.images import encoding_of
from transparent_perception.pipeline.blindness import Blindness
from transparent_perception.pipeline.checks.frozen import FROZEN
from transparent_perception.pipeline.checks.mounting import mounting_fault
from transparent_perception.pipeline.checks.view import showing
from transparent_perception.pipeline.feed import Feed
from transparent_perception.pipeline.odometry import Fix
from transparent_perception.pipeline.remembering import Remembering
from transparent_perception.pipeline.scans import Scans
from transparent_perception.pipeline.transforms import NotYetError, TransformTree
from transparent_perception.segmenting.segmentation import Segmentation
from transparent_perception.segmenting.visibility import CLEAR
from transparent_perception.settings import LocatorSettings


@dataclass(frozen=True)
class Located:
    source: str  # the camera's name
    header: Message  # the colour frame's
    camera: Camera
    depth_encoding: str
    scene: Scene
    ids: list[int]  # of `scene.objects`
    surroundings: Surroundings | None
    tracked: Tracked | None
    evidence: Evidence | None  # given with `surroundings`


@dataclass(frozen=True)
class Outcome:
    located: Located | None
    fault: str | None  # why the result is of no use, or gives less than the settings ask for


class Locator:
    """Give it messages as they come, each camera's under its name, and call `take` after each.

    `replayed` says that time comes from a bag or a simulator. With a `memory_file`, the glass
    around the robot outlives this object. `own` has, by camera, the settings that differ for it.
    `on_surroundings` gets a frame's header and obstacles early, before its objects are tracked.
    """

    def __init__(
        self,
        settings: LocatorSettings,
        cameras: Sequence[str] = ("",),
        *,
        own: Mapping[str, Mapping[str, Any]] | None = None,
        replayed: bool = False,
        memory_file: Path | None = None,
    ) -> None:
        self.settings, self._own = settings, own or {}
        spare = [name for name in cameras if not self.settings_of(name).required]
        self.transforms, self.blindness = TransformTree(), Blindness(cameras, spare)
        self.scans = Scans(self.transforms)
        self.feeds = {name: Feed(name) for name in cameras}
        self._objects = ObjectTracker()
        self.glass = Remembering(settings, self.transforms, replayed, memory_file)
        self.on_surroundings: Callable[[Message, Surroundings], None] = lambda *_: None

    def settings_of(self, camera: str) -> LocatorSettings:
        own = self._own.get(camera)
        return replace(self.settings, **own) if own else self.settings

    def add_info(self, message: Message, camera: str = "") -> None:
        self.feeds[camera].info = message

    def add_depth_info(self, message: Message, camera: str = "") -> None:
        """Only depth that is not aligned with colour needs it."""
        self.feeds[camera].depth_info = message

    def add_depth(self, message: Message, camera: str = "") -> None:
        self.feeds[camera].add_depth(message)

    def add_result(self, header: Message, result: Segmentation, camera: str = "") -> None:
        if self.feeds[camera].add_result(header, result):
            self._objects.forget()

    def blind(self, now: int) -> str | None:
        """Why the robot is blind at a time in nanoseconds, by the stamps' clock, if it is."""
        return self.blindness.reason(now / 1e9, self.settings.blind_after)

    def take(self, *, final: bool = False) -> Iterator[Outcome]:
        """The results for which all is here, or has been waited for long enough, oldest first.

        `final` waits for nothing.
        """
        for feed in self.feeds.values():
            while feed.waiting:
                header, result = feed.waiting[0]
                stamp = nanoseconds(header.stamp)
                patient = not final and feed.may_wait(stamp)
                try:
                    outcome = self._locate(feed, header, result, patient)
                except UserError as error:
                    if patient and isinstance(error, NotYetError):
                        break
                    outcome = Outcome(None, f"Glass is not placed: {str(error).rstrip('.')}.")
                feed.waiting.popleft()
                self.blindness.note(feed.name, stamp / 1e9, outcome.fault)
                if outcome.fault and feed.name:
                    outcome = replace(outcome, fault=f"{feed.name}: {outcome.fault}")
                yield outcome

    def _locate(self, feed: Feed, header: Message, result: Segmentation, patient: bool) -> Outcome:
        settings = self.settings_of(feed.name)
        stamp, shape = nanoseconds(header.stamp), result.labels.shape
        if feed.info is None:
            raise NotYetError("no camera_info has arrived")
        message = (
            feed.depth_at(stamp, settings.max_depth_offset, patient) if settings.use_depth else None
        )
        to_floor, to_fixed, lack = self._poses(feed, header.frame_id, stamp, patient)
        if message is None and to_floor is None:
            raise UserError(lack or "without depth, floor_frame must be set")
        camera = replace(decode_camera(feed.info, shape, settings.rectified), pose=to_floor)
        depth = message and feed.metres(message, header, result, camera, self.transforms, settings)
        scene = scene_of(result, depth, camera)

        robot = None
        if to_floor is not None and lack is None:
            robot = np.eye(4) if to_fixed is None else to_fixed @ np.linalg.inv(to_floor)
            robot, jumped = self.glass.follow(robot, stamp)
            to_fixed = robot @ to_floor
            if jumped:
                self._lose_track()
        here = Fix(stamp / 1e9, np.eye(4) if to_fixed is None else to_fixed)
        if unusable := None if lack else self._unusable(feed, scene, camera, here):
            # Glass may be anywhere in it, so none of its depth can be vouched for.
            objects = [] if unusable == FROZEN else scene.objects
            scene = Scene(np.zeros_like(scene.depth), [], objects, scene.view)

        surroundings = evidence = None
        if robot is not None:
            if unusable:
                evidence = no_evidence(feed.name)
            else:
                hits = self.scans.hits(stamp, robot, settings)
                evidence = _evidence(scene, camera, hits, settings, feed)
            surroundings = self.glass.update(evidence, Fix(here.time, robot), settings)
            self.on_surroundings(header, surroundings)

        fixed, pose = self._fixed(feed, header.frame_id, to_floor, to_fixed)
        ids = self._objects.update(scene, camera, None if unusable else pose, here.time, feed.name)
        gripper = Gripper(settings.gripper_width, settings.gripper_depth)
        tracked = None if pose is None else Tracked(fixed, here.time, self._objects.tracks, gripper)
        encoding = encoding_of(message) if message else "32FC1"
        located = Located(
            feed.name, header, camera, encoding, scene, ids, surroundings, tracked, evidence
        )
        if lack:
            return Outcome(located, f"There is no scan and no obstacles: {lack}.")
        return Outcome(located, unusable and f"Glass can't be seen: {unusable}.")

    def _fixed(
        self, feed: Feed, optical: str, to_floor: np.ndarray | None, to_fixed: np.ndarray | None
    ) -> tuple[str, np.ndarray | None]:
        """The frame in which objects are tracked, and the camera's pose in it if that is known."""
        if self.settings.fixed_frame:
            return self.settings.fixed_frame, to_fixed
        if self.settings.floor_frame:
            return self.settings.floor_frame, to_floor
        # Without TF nothing relates two cameras, so only the first one's objects are tracked.
        return optical, np.eye(4) if feed.name == next(iter(self.feeds)) else None

    def _unusable(self, feed: Feed, scene: Scene, camera: Camera, here: Fix) -> str | None:
        """Why the frame could not have shown glass, if it could not."""
        view = scene.view
        if (visible := view.result.visibility) is None:
            return None
        fault = feed.view.fault(visible.cells, view.depth, bool(view.surfaces.any()), camera, here)
        # A plain wall looks the same from everywhere.
        if fault is None and (visible.cells == CLEAR).any():
            since = feed.repeats.frozen_since(visible.fingerprint, here)
            if since is not None:
                self.blindness.take_back(feed.name, since)
                return FROZEN
        return fault

    def _lose_track(self) -> None:
        self._objects.forget()
        self.scans.forget()
        for feed in self.feeds.values():
            feed.lose_track()

    def _poses(
        self, feed: Feed, frame: str, stamp: int, patient: bool
    ) -> tuple[np.ndarray | None, np.ndarray | None, str | None]:
        """From the optical frame to the floor frame and to the fixed one, and what is amiss."""
        poses: dict[str, np.ndarray] = {}
        fault = None
        for name in ("floor_frame", "fixed_frame"):
            try:
                if target := getattr(self.settings, name):
                    poses[name] = self.transforms.lookup(target, frame, stamp)
            except UserError as error:
                if patient and (feed.is_starting(stamp) or isinstance(error, NotYetError)):
                    raise NotYetError(str(error)) from error
                fault = fault or f"{error}; correct TF or the parameter {name}"
        to_floor = poses.get("floor_frame")
        if to_floor is not None and (wrong := mounting_fault(frame, to_floor)):
            return None, None, wrong
        return to_floor, poses.get("fixed_frame"), fault


def _evidence(
    scene: Scene, camera: Camera, hits: np.ndarray | None, settings: LocatorSettings, feed: Feed
) -> Evidence:
    """Of a usable frame, and of the lidar's hits if there are any."""
    visibility = scene.view.result.visibility
    cells = showing(visibility.cells) if visibility else EVERYWHERE
    walls = walls_of(hits, camera) if hits is not None and scene.view.depth is None else None
    limits = settings.robot_height, settings.near_range
    evidence = evidence_of(scene, camera, *limits, cells, feed.name, walls)
    return evidence if hits is None else with_lidar(evidence, hits, walls, feed.pitch)
