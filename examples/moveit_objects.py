#!/usr/bin/env python3
"""Keep MoveIt's planning scene up to date with the glass objects, as cylinders.

ros2 run transparent_perception moveit_objects.py --ros-args -r objects:=/glass/objects
"""

import contextlib

import rclpy
from geometry_msgs.msg import Pose
from moveit_msgs.msg import CollisionObject
from rclpy.node import Node
from shape_msgs.msg import SolidPrimitive

from transparent_perception.msg import InstanceArray

KEPT_FOR = 5  # seconds: the arm hides an object as it reaches for it


class GlassToMoveIt(Node):
    def __init__(self) -> None:
        super().__init__("glass_to_moveit")
        self._scene = self.create_publisher(CollisionObject, "collision_object", 100)
        self._last_seen: dict[str, int] = {}
        self.create_subscription(InstanceArray, "objects", self._update, 1)

    def _update(self, objects: InstanceArray) -> None:
        header = objects.header
        for thing in objects.instances:
            shape = SolidPrimitive(
                type=SolidPrimitive.CYLINDER, dimensions=[thing.size.z, thing.size.x / 2]
            )
            added = CollisionObject(header=header, id=f"glass_{thing.id}", pose=thing.pose)
            added.primitives, added.primitive_poses = [shape], [Pose()]
            added.operation = CollisionObject.ADD  # replaces an object of the same id
            self._scene.publish(added)
            self._last_seen[added.id] = header.stamp.sec
        for name, seen in list(self._last_seen.items()):
            if abs(header.stamp.sec - seen) > KEPT_FOR:
                self._scene.publish(
                    CollisionObject(header=header, id=name, operation=CollisionObject.REMOVE)
                )
                del self._last_seen[name]


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt):
        rclpy.spin(GlassToMoveIt())
