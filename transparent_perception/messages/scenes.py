"""Placed glass as the locator's topics."""

import numpy as np

from transparent_perception.geometry.objects import GlassObject
from transparent_perception.geometry.scan import ANGLES, BEAM
from transparent_perception.messages.cameras import encode_camera
from transparent_perception.messages.factory import Factory, Message
from transparent_perception.messages.images import encode_depth
from transparent_perception.messages.locating import Located, Surroundings
from transparent_perception.messages.segmentations import INSTANCE_ARRAY, Encoders, encode_instance
from transparent_perception.messages.transforms import encode_pose, encode_xyz

TOPICS = {
    "depth_repaired/image": "sensor_msgs/Image",
    "depth_repaired/camera_info": "sensor_msgs/CameraInfo",
    "obstacles": "sensor_msgs/PointCloud2",
    "scan": "sensor_msgs/LaserScan",
    "objects": INSTANCE_ARRAY,
    "detections": "vision_msgs/Detection3DArray",
    "markers": "visualization_msgs/MarkerArray",
}
_POSTURES = ("unknown", "upright", "lying")  # by Instance.msg's constants
_CLOUD_HEIGHTS = np.linspace(0, 1, 4)  # along each post; dense clouds flood a costmap
_FLOAT32 = 7  # PointField's
_CYLINDER, _LINE_STRIP, _DELETE_ALL = 3, 4, 3  # Marker's


def scene_encoders(make: Factory, located: Located) -> Encoders:
    header, scene = located.header, located.scene
    objects = list(zip(located.ids, scene.objects, strict=True))
    encoders: Encoders = {}
    if around := located.surroundings:
        level = make("std_msgs/Header", stamp=header.stamp, frame_id=around.frame)
        encoders["scan"] = lambda: _scan(make, level, around)
        encoders["obstacles"] = lambda: _cloud(make, level, around.obstacles)
    return encoders | {
        "depth_repaired/image": lambda: encode_depth(
            make, header, scene.depth, located.depth_encoding
        ),
        "depth_repaired/camera_info": lambda: encode_camera(
            make, header, located.camera, scene.depth.shape
        ),
        "objects": lambda: make(
            INSTANCE_ARRAY, header=header, instances=[_object(make, *pair) for pair in objects]
        ),
        "detections": lambda: make(
            TOPICS["detections"],
            header=header,
            detections=[_detection(make, header, *pair) for pair in objects],
        ),
        "markers": lambda: _markers(make, located),
    }


def _scan(make: Factory, header: Message, around: Surroundings) -> Message:
    return make(
        TOPICS["scan"],
        header=header,
        angle_min=float(ANGLES[0]),
        angle_max=float(ANGLES[-1]),
        angle_increment=BEAM,
        # Nav2 turns a free ray into a point at range_max, which must lie beyond what it marks.
        range_max=float(around.max_range + 1),
        ranges=around.scan.astype(np.float32),
    )


def _cloud(make: Factory, header: Message, obstacles: np.ndarray) -> Message:
    points = np.repeat(obstacles[:, None, :3], len(_CLOUD_HEIGHTS), axis=1).astype("<f4")
    points[..., 2] += _CLOUD_HEIGHTS * (obstacles[:, 3:] - obstacles[:, 2:3])
    fields = [
        make("sensor_msgs/PointField", name=name, offset=4 * i, datatype=_FLOAT32, count=1)
        for i, name in enumerate("xyz")
    ]
    layout = {"height": 1, "width": points.size // 3, "point_step": 12, "row_step": points.nbytes}
    data = points.ravel().view(np.uint8)
    return make(
        TOPICS["obstacles"], header=header, fields=fields, data=data, is_dense=True, **layout
    )


def _object(make: Factory, number: int, thing: GlassObject) -> Message:
    return encode_instance(
        make,
        thing.instance,
        id=number,
        posture=_POSTURES.index(thing.posture),
        pose=encode_pose(make, thing.pose),
        size=encode_xyz(make, "Vector3", thing.size),
        cut_off=bool(thing.cut_off),
    )


def _detection(make: Factory, header: Message, number: int, thing: GlassObject) -> Message:
    pose, found = encode_pose(make, thing.pose), thing.instance
    guess = make(
        "vision_msgs/ObjectHypothesisWithPose",
        hypothesis=make("vision_msgs/ObjectHypothesis", class_id=found.label, score=found.score),
        pose=make("geometry_msgs/PoseWithCovariance", pose=pose),
    )
    box = make(
        "vision_msgs/BoundingBox3D", center=pose, size=encode_xyz(make, "Vector3", thing.size)
    )
    return make("vision_msgs/Detection3D", header=header, results=[guess], bbox=box, id=str(number))


def _markers(make: Factory, located: Located) -> Message:
    def marker(**fields: object) -> Message:
        return make("visualization_msgs/Marker", header=located.header, **fields)

    blue, orange = (make("std_msgs/ColorRGBA", r=r, g=0.6, b=1 - r, a=0.7) for r in (0.0, 1.0))
    markers = [marker(action=_DELETE_ALL)]
    for number, pane in enumerate(located.scene.panes):
        points = [encode_xyz(make, "Point", corner) for corner in (*pane.outline, pane.outline[0])]
        width, pose = encode_xyz(make, "Vector3", (0.02, 0, 0)), encode_pose(make, np.eye(4))
        markers.append(
            marker(
                ns="panes",
                id=number,
                type=_LINE_STRIP,
                pose=pose,
                points=points,
                scale=width,
                color=blue,
            )
        )
    for number, thing in zip(located.ids, located.scene.objects, strict=True):
        size, pose = encode_xyz(make, "Vector3", thing.size), encode_pose(make, thing.pose)
        markers.append(
            marker(ns="objects", id=number, type=_CYLINDER, pose=pose, scale=size, color=orange)
        )
    return make(TOPICS["markers"], markers=markers)
