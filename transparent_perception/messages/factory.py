"""What encoders need of a message library."""

from typing import Any, Protocol

Message = Any  # rclpy's and rosbags' classes share no base


class Factory(Protocol):
    def __call__(self, kind: str, /, **fields: Any) -> Message:
        """A message of a type such as "std_msgs/Header".

        Fields that are left out get their defaults. Arrays of numbers are given as flat NumPy
        arrays of the field's exact type.
        """


def full_name(kind: str) -> str:
    """As "package/msg/Name". ROS 1 had two names for TF's message."""
    package, name = kind.partition("/")[0], kind.rpartition("/")[2]
    return "tf2_msgs/msg/TFMessage" if name == "tfMessage" else f"{package}/msg/{name}"


def nanoseconds(stamp: Message) -> int:
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)
