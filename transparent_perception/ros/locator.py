"""The `locator` node: the segmenter's results and depth in, glass in 3D out."""

import os
import time
from pathlib import Path

import cv2
from rclpy.node import Node

from transparent_perception.mapping.surroundings import Surroundings
from transparent_perception.messages.factory import Message
from transparent_perception.pipeline.locating import Locator
from transparent_perception.pipeline.outputs import later_encoders, obstacle_encoders, topics_for
from transparent_perception.pipeline.scans import LASER_SCAN
from transparent_perception.ros.factory import make
from transparent_perception.ros.health import Health, steady_timer
from transparent_perception.ros.inlets import CameraInlet, ResultInlet, TfInlet
from transparent_perception.ros.listener import Listener, keep_adapting
from transparent_perception.ros.map_server import MapServer
from transparent_perception.ros.outlets import Outlets
from transparent_perception.ros.parameters import Parameters
from transparent_perception.settings import LocatorSettings
from transparent_perception.storage.cache import cache_folder

_BLIND_EVERY = 0.05  # seconds


class LocatorNode:
    def __init__(self, node: Node) -> None:
        cv2.setNumThreads(1)  # each call is too short to be worth waking a thread
        self._parameters = Parameters(node, LocatorSettings)
        settings = self._parameters.current
        self._clock, cameras = node.get_clock(), self._parameters.cameras
        self._locator = Locator(
            settings,
            cameras,
            own=self._parameters.own,
            replayed=node.get_parameter("use_sim_time").value,
            memory_file=_memory_file(node),
        )
        self._parameters.on_change = self._change
        self._locator.on_surroundings = self._tell_obstacles
        MapServer(node, self._locator)
        self._outlets = Outlets(node, {**topics_for(cameras), "blind": "std_msgs/Bool"})
        self._health = Health(node, self._silence, {})

        self._inputs: list[ResultInlet | CameraInlet | Listener] = []
        self._queues: list[CameraInlet | Listener | TfInlet] = []
        for name in cameras:
            results = ResultInlet(node, name, self._locator, self._work, self._health.refused)
            self._inputs += [results, camera := CameraInlet(node, name, self._locator, self._work)]
            self._queues.append(camera)
        if settings.lidar:
            topic = "/" + settings.lidar.lstrip("/")  # or "scan" would be our own
            lidar = Listener(node, topic, [LASER_SCAN], self._locator.scans.add, depth=5)
            keep_adapting(node, [lidar])
            self._inputs.append(lidar)
            self._queues.append(lidar)
        if settings.floor_frame or settings.fixed_frame:
            self._queues.append(TfInlet(node, self._locator, self._work))
        steady_timer(node, _BLIND_EVERY, self._tell_blind)

    def _change(self, settings: LocatorSettings) -> None:
        if settings.map_file != self._locator.settings.map_file:
            self._locator.glass.change_map(settings.map_file)
        self._locator.settings = settings

    def _silence(self) -> str | None:
        return next(filter(None, (each.silence() for each in self._inputs)), None)

    def _tell_obstacles(self, header: Message, around: Surroundings) -> None:
        self._outlets.publish(obstacle_encoders(make, header, around))

    def _work(self) -> None:
        if not any(feed.waiting for feed in self._locator.feeds.values()):
            return
        # Or a node that is busy would take one TF message for each frame, and fall ever behind.
        for queue in self._queues:
            queue.catch_up()
        started = time.monotonic()
        for outcome in self._locator.take():
            if outcome.located is None:
                self._health.refused(str(outcome.fault))
                continue
            blind = bool(self._blind())
            self._outlets.publish(later_encoders(make, outcome.located, blind))
            self._health.worked(time.monotonic() - started)
            started = time.monotonic()
            if outcome.fault:
                self._health.warn(outcome.fault)

    def _blind(self) -> str | None:
        return self._locator.blind(self._clock.now().nanoseconds)

    def _tell_blind(self) -> None:
        if fault := self._locator.glass.chart.fault or self._locator.scans.fault:
            self._health.warn(fault)
        if reason := self._blind():
            self._health.fail(f"Blind. {reason}")
        self._outlets.publish({"blind": lambda: make("std_msgs/Bool", data=bool(reason))})


def _memory_file(node: Node) -> Path:
    """One for each robot that shares this machine, as in a simulator."""
    name = f"{os.environ.get('ROS_DOMAIN_ID') or 0}{node.get_fully_qualified_name()}"
    return cache_folder() / "glass" / f"{name.replace('/', '.')}.npz"
