"""Message types for rosbags, and the message factory for its classes."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from transparent_perception.errors import UserError
from transparent_perception.messages.factory import Message, full_name
from transparent_perception.messages.video import COMPRESSED_VIDEO, FFMPEG_PACKET

_OWN = Path(__file__).parents[2] / "definitions"
_HEADER = "std_msgs/Header header"
TF_MESSAGE_FIELDS = "geometry_msgs/TransformStamped[] transforms"
# rosbags has no vision_msgs. These are the fields of its version 4, as in Humble and Jazzy.
VISION_MSGS = {
    "VisionClass": ["uint16 class_id", "string class_name"],
    "LabelInfo": [_HEADER, "VisionClass[] class_map", "float32 threshold"],
    "ObjectHypothesis": ["string class_id", "float64 score"],
    "ObjectHypothesisWithPose": [
        "ObjectHypothesis hypothesis",
        "geometry_msgs/PoseWithCovariance pose",
    ],
    "BoundingBox3D": ["geometry_msgs/Pose center", "geometry_msgs/Vector3 size"],
    "Detection3D": [
        _HEADER,
        "ObjectHypothesisWithPose[] results",
        "BoundingBox3D bbox",
        "string id",
    ],
    "Detection3DArray": [_HEADER, "Detection3D[] detections"],
}
# Nor has it the video messages. ROS 1's FFMPEGPacket is another package's, with another layout.
_FOXGLOVE = ["string frame_id", "uint8[] data", "string format"]
VIDEO_MSGS = {
    COMPRESSED_VIDEO: ["builtin_interfaces/Time timestamp", *_FOXGLOVE],
    FFMPEG_PACKET: [
        *(_HEADER, "int32 width", "int32 height", "string encoding", "uint64 pts", "uint8 flags"),
        *("bool is_bigendian", "uint8[] data"),
    ],
}
_ROS1_MSGS = {
    "tf2_msgs/msg/TFMessage": [TF_MESSAGE_FIELDS],
    COMPRESSED_VIDEO: ["time timestamp", *_FOXGLOVE],
    FFMPEG_PACKET: [_HEADER, "uint8[] data", "int32 width", "int32 height", "string encoding"],
}


@functools.cache
def ros2_types() -> Typestore:
    store = get_typestore(Stores.ROS2_HUMBLE)
    texts = {f"vision_msgs/{name}": "\n".join(fields) for name, fields in VISION_MSGS.items()}
    texts |= {kind: "\n".join(fields) for kind, fields in VIDEO_MSGS.items()}
    texts |= {f"transparent_perception/{p.stem}": p.read_text() for p in _OWN.glob("*.msg")}
    for kind, text in texts.items():
        store.register(get_types_from_msg(text, full_name(kind)))
    return store


@functools.cache
def _ros1_types() -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC)
    for kind, fields in _ROS1_MSGS.items():
        store.register(get_types_from_msg("\n".join(fields), kind))
    return store


def deserialize(data: bytes, kind: str, ros1: bool) -> Message:
    """The types that are read have only gained fields at their ends, as the RealSense SDK's Image
    has. Those are passed over, so a bag's own definitions are not needed."""
    store = _ros1_types() if ros1 else ros2_types()
    try:
        known = store.get_msgdef(kind)
        if ros1:
            return known.deserialize_ros1(data, 0, known.cls, store)[0]
        read = {b"\0\0": known.deserialize_cdr_be, b"\0\1": known.deserialize_cdr_le}[data[:2]]
        return read(memoryview(data)[4:], 0, known.cls, store)[0]
    except Exception as error:  # generated code, which fails in as many ways as bytes can be wrong
        raise UserError(f"the message is damaged ({type(error).__name__})") from error


def make(kind: str, /, **fields: Any) -> Message:
    name = full_name(kind)
    for field, form in ros2_types().fielddefs[name][1]:
        if field not in fields:
            fields[field] = (
                1.0 if (name, field) == ("geometry_msgs/msg/Quaternion", "w") else _default(*form)
            )
    return ros2_types().types[name](**fields)


def _default(node: Nodetype, details: Any) -> Any:
    if node == Nodetype.NAME:
        return make(details)
    if node == Nodetype.BASE:
        return {"string": "", "bool": False, "float32": 0.0, "float64": 0.0}.get(details[0], 0)
    (inner, inner_details), length = details
    length = length if node == Nodetype.ARRAY else 0
    if inner == Nodetype.BASE and inner_details[0] != "string":
        return np.zeros(length, inner_details[0])
    return [_default(inner, inner_details) for _ in range(length)]
