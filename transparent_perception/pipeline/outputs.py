"""The locator's topics, for the node and for result bags."""

from collections.abc import Iterable

from transparent_perception.mapping.surroundings import Surroundings
from transparent_perception.messages.cameras import encode_camera
from transparent_perception.messages.factory import Factory, Message
from transparent_perception.messages.images import encode_depth
from transparent_perception.messages.markers import (
    MARKER_ARRAY,
    encode_markers,
    encode_track_markers,
)
from transparent_perception.messages.scenes import (
    encode_free_space,
    encode_object,
    encode_obstacles,
    encode_scan,
)
from transparent_perception.messages.segmentations import INSTANCE_ARRAY, Encoders
from transparent_perception.messages.tracks import (
    DETECTION_ARRAY,
    GRASP_ARRAY,
    encode_detections,
    encode_grasps,
    encode_tracks,
)
from transparent_perception.pipeline.locating import Located
from transparent_perception.settings import under

TOPICS = {
    "depth_repaired/image": "sensor_msgs/Image",
    "depth_repaired/camera_info": "sensor_msgs/CameraInfo",
    "obstacles": "sensor_msgs/PointCloud2",
    "free_space": "sensor_msgs/PointCloud2",
    "scan": "sensor_msgs/LaserScan",
    "objects": INSTANCE_ARRAY,
    "detections": DETECTION_ARRAY,
    "markers": MARKER_ARRAY,
    "tracks": DETECTION_ARRAY,
    "grasps": GRASP_ARRAY,
    "track_markers": MARKER_ARRAY,
}
# The robot has one of each of these, and each camera one of each of the others.
_SHARED = ("obstacles", "free_space", "scan", "tracks", "grasps", "track_markers")


def topics_for(cameras: Iterable[str]) -> dict[str, str]:
    """Each one's type."""
    return {_named(name, topic): kind for name in cameras for topic, kind in TOPICS.items()}


def _named(camera: str, topic: str) -> str:
    return topic if topic in _SHARED else under(camera, topic)


def obstacle_encoders(make: Factory, header: Message, around: Surroundings) -> Encoders:
    """What a robot stops for."""
    level = _in_frame(make, header, around.frame)
    return {
        "scan": lambda: encode_scan(make, level, around),
        "obstacles": lambda: encode_obstacles(make, level, around.obstacles),
    }


def scene_encoders(make: Factory, located: Located, blind: bool = False) -> Encoders:
    """All of a frame's topics."""
    around = located.surroundings
    first = obstacle_encoders(make, located.header, around) if around else {}
    return first | later_encoders(make, located, blind)


def later_encoders(make: Factory, located: Located, blind: bool) -> Encoders:
    """What can wait until the obstacles are out."""
    header, scene = located.header, located.scene
    objects = list(zip(located.ids, scene.objects, strict=True))
    encoders: Encoders = {}
    # A costmap that expects this topic stops its controller without it.
    if (around := located.surroundings) and not blind:
        level = _in_frame(make, header, around.frame)
        encoders["free_space"] = lambda: encode_free_space(make, level, around.free)
    if tracked := located.tracked:
        fixed = _in_frame(make, header, tracked.frame)
        encoders["tracks"] = lambda: encode_tracks(make, fixed, tracked.tracks)
        encoders["grasps"] = lambda: encode_grasps(make, fixed, tracked.grasps)
        encoders["track_markers"] = lambda: encode_track_markers(make, fixed, tracked)
    encoders |= {
        "depth_repaired/image": lambda: encode_depth(
            make, header, scene.depth, located.depth_encoding
        ),
        "depth_repaired/camera_info": lambda: encode_camera(
            make, header, located.camera, scene.depth.shape
        ),
        "objects": lambda: make(
            INSTANCE_ARRAY,
            header=header,
            instances=[encode_object(make, *pair) for pair in objects],
        ),
        "detections": lambda: encode_detections(make, header, objects),
        "markers": lambda: encode_markers(make, header, scene, located.ids),
    }
    return {_named(located.source, topic): encode for topic, encode in encoders.items()}


def _in_frame(make: Factory, header: Message, frame: str) -> Message:
    return make("std_msgs/Header", stamp=header.stamp, frame_id=frame)
