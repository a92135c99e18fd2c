"""What encoders need of a message library."""

from typing import Any, Protocol

Message = Any  # rclpy's and rosbags' classes share no base


class Factory(Protocol):
    def __call__(self, kind: str, /, **fields: Any) -> Message:
        """A message of a type such as "std_msgs/Header".

        Fields that are left out get their defaults. Arrays of numbers are given as flat NumPy
        arrays of the field's exact type.
        """


def nanoseconds(stamp: Message) -> int:
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)
