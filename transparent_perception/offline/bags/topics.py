"""Find the topics of the cameras and the lidar in a bag."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from transparent_perception.errors import UserError
from transparent_perception.messages.cameras import CAMERA_INFO, info_topic
from transparent_perception.messages.colour import COLOUR_TYPES
from transparent_perception.messages.factory import full_name, nanoseconds
from transparent_perception.messages.maps import OCCUPANCY_GRID
from transparent_perception.messages.poses import TF_MESSAGE
from transparent_perception.offline.bags.reader import Bag
from transparent_perception.offline.bags.records import message_of
from transparent_perception.offline.bags.transports import Stream, base_of, best_of_each, probe
from transparent_perception.pipeline.scans import LASER_SCAN
from transparent_perception.pipeline.transforms import TransformTree
from transparent_perception.settings import camera_names

_INFRARED = re.compile(r"(^|[/_])(ir|infra\d?|infrared)([/_]|$)", re.IGNORECASE)
_OURS = "/glass/"  # a bag may have been recorded while our nodes ran
_TF_SPAN = 3 * 10**9  # nanoseconds at a bag's start, in which each of TF's edges is published
# Metres, and a cosine: a depth camera that is farther off, or turned further, shows another scene.
_BESIDE, _FACING = 0.5, np.cos(np.radians(30))


@dataclass(frozen=True)
class CameraTopics:
    colour: str
    depth: str | None
    camera_info: str | None
    depth_info: str | None
    transforms: list[str]
    unused_depth: list[str]  # where there is no `depth`: those that can't be tied to the colour


@dataclass(frozen=True)
class _Streams:
    infos: list[Stream]
    images: list[Stream]
    best: list[Stream]  # of each image's transports

    @classmethod
    def of(cls, bag: Bag) -> "_Streams":
        kinds = (*COLOUR_TYPES, CAMERA_INFO)
        found = probe(bag, [topic for topic, kind in bag.topics.items() if kind in kinds])
        infos = [stream for topic, stream in found.items() if bag.topics[topic] == CAMERA_INFO]
        images = [stream for stream in found.values() if stream not in infos]
        return cls(infos, images, best_of_each(bag, images))


def find_topics(bag: Bag, colour: str = "", depth: str = "", camera_info: str = "") -> CameraTopics:
    """Names that are given are checked; the others are found by type, by frame id and by TF."""
    return _topics(bag, _Streams.of(bag), colour, depth, camera_info)


def _topics(
    bag: Bag, streams: _Streams, colour: str = "", depth: str = "", camera_info: str = ""
) -> CameraTopics:
    infos, every, images = streams.infos, streams.images, streams.best
    colours, depths = [s for s in images if not s.depth], [s for s in images if s.depth]
    if not colour:
        colours = [s for s in colours if s.usable] or colours
        colours = [s for s in colours if not _INFRARED.search(s.topic)] or colours
    if (chosen := _choose(bag, colours, every, colour, "--topic")) is None:
        listing = ", ".join(
            f"{t} ({kind}, {bag.counts[t]})" for t, kind in sorted(bag.topics.items())
        )
        raise UserError(
            f"{bag.path} has no colour or grey camera frames. Its topics: {listing or 'none'}."
        )
    transforms = [topic for topic, kind in bag.topics.items() if kind == full_name(TF_MESSAGE)]
    fitting = depths if depth else _depths_for(chosen, depths, infos, bag, transforms)
    measured = _choose(bag, fitting, every, depth, "--depth-topic")
    asked = infos if camera_info else _beside(chosen, infos) or _sharing(chosen, infos)
    lens = _choose(bag, asked, infos, camera_info, "--camera-info-topic")
    return CameraTopics(
        chosen.topic,
        measured.topic if measured else None,
        lens.topic if lens else None,
        _depth_info(measured, chosen, infos) if measured else None,
        transforms,
        [] if measured else [stream.topic for stream in depths],
    )


def find_cameras(bag: Bag, asked: Sequence[str]) -> dict[str, CameraTopics]:
    """By name. Each that is `asked` for is NAME=TOPIC, or a name that is part of one's topic.

    With none, it gives every camera that has a camera_info, and a bag's only one has no name.
    """
    streams = _Streams.of(bag)
    camera_of = partial(_topics, bag, streams)
    colours = [
        s for s in streams.best if s.usable and not s.depth and not s.topic.startswith(_OURS)
    ]
    colours = [s for s in colours if not _INFRARED.search(s.topic)] or colours
    # A lens's raw and rectified images are one camera.
    by_lens = {s.frame: s.topic for s in sorted(colours, key=lambda s: s.topic, reverse=True)}
    if asked:
        pairs = [text.partition("=")[::2] for text in asked]
        camera_names([name for name, _ in pairs])
        topics = list(by_lens.values())
        return {n: camera_of(topic or _topic_of(n, topics, bag)) for n, topic in pairs}
    every = [camera_of(topic) for topic in sorted(by_lens.values())]
    every = [camera for camera in every if camera.camera_info] or every[:1] or [camera_of()]
    return dict(zip(_names([camera.colour for camera in every]), every, strict=True))


def find_lidar(bag: Bag, asked: str, *, seek: bool) -> str | None:
    """If none is asked for, and it is to `seek` one: the bag's only one, or else /scan."""
    scans = [t for t, kind in bag.topics.items() if kind == LASER_SCAN and not t.startswith(_OURS)]
    named = [topic for topic in scans if topic.lstrip("/") == (asked.lstrip("/") or "scan")]
    if asked and not named:
        choices = ", ".join(sorted(scans)) or "none"
        raise UserError(f"{asked} is no topic for --lidar in {bag.path}. The choices: {choices}.")
    return next(iter(scans if len(scans) == 1 else named), None) if asked or seek else None


def find_slam_maps(bag: Bag) -> list[str]:
    grids = [topic for topic, kind in bag.topics.items() if kind == full_name(OCCUPANCY_GRID)]
    return [t for t in grids if t.rpartition("/")[2] == "map" and _OURS not in t]


def _topic_of(name: str, topics: list[str], bag: Bag) -> str:
    fitting = [topic for topic in topics if re.search(rf"(^|[/_]){name}([/_]|$)", topic)]
    if len(fitting) != 1:
        raise UserError(
            f"Which camera of {bag.path} is '{name}'? Give {name}=TOPIC, with one of: "
            f"{', '.join(sorted(topics)) or 'none'}."
        )
    return fitting[0]


def _names(topics: list[str]) -> list[str]:
    """The first part in which the topics all differ."""
    if len(topics) == 1:
        return [""]
    for names in zip(*(topic.strip("/").split("/") for topic in topics), strict=False):
        with contextlib.suppress(UserError):
            return list(camera_names(names))
    return [f"camera_{number}" for number, _ in enumerate(topics, start=1)]


def _beside(image: Stream, infos: Sequence[Stream]) -> list[Stream]:
    return [info for info in infos if base_of(info.topic) == info_topic(base_of(image.topic))]


def _sharing(image: Stream, infos: Sequence[Stream]) -> list[Stream]:
    """Any that share the frame's id describe the same lens."""
    return [info for info in infos if info.frame == image.frame][:1]


def _depth_info(depth: Stream, colour: Stream, infos: Sequence[Stream]) -> str | None:
    own = _sharing(depth, _beside(depth, infos))
    own = own or (_sharing(depth, infos) if depth.frame != colour.frame else [])
    return own[0].topic if own else None


def _depths_for(
    colour: Stream, depths: list[Stream], infos: list[Stream], bag: Bag, transforms: list[str]
) -> list[Stream]:
    """Those that are aligned with the colour, or else those of the depth camera beside it."""
    depths = [depth for depth in depths if depth.usable] or depths
    if aligned := [depth for depth in depths if depth.frame == colour.frame]:
        return aligned
    if not (described := [depth for depth in depths if _depth_info(depth, colour, infos)]):
        return []
    tree, stamps = _first_transforms(bag, transforms)
    apart = {}
    for depth in described:
        for stamp in stamps:
            with contextlib.suppress(UserError):
                pose = tree.lookup(colour.frame, depth.frame, stamp)
                if (distance := np.linalg.norm(pose[:3, 3])) < _BESIDE and pose[2, 2] > _FACING:
                    apart[depth] = distance
                break
    return sorted(apart, key=apart.__getitem__)[:1]


def _first_transforms(bag: Bag, topics: list[str]) -> tuple[TransformTree, list[int]]:
    tree, stamps, first = TransformTree(), set(), None
    for record in bag.records(topics) if topics else ():
        first = record.time if first is None else first
        if record.time > first + _TF_SPAN:
            break
        with contextlib.suppress(UserError):
            message = message_of(record)
            tree.add(message, static=record.topic.endswith("static"))
            stamps |= {nanoseconds(stamped.header.stamp) for stamped in message.transforms}
    return tree, sorted(stamps)


def _choose(
    bag: Bag, fitting: Sequence[Stream], every: Sequence[Stream], asked: str, option: str
) -> Stream | None:
    """A name with a transport gives that transport; one without gives the best."""
    choices = ", ".join(sorted(stream.topic for stream in fitting)) or "none"
    if name := asked.lstrip("/"):
        fitting = [stream for stream in fitting if base_of(stream.topic) == base_of(name)]
        if fitting and name != base_of(name):
            fitting = [stream for stream in every if stream.topic.lstrip("/") == name]
        if not fitting:
            raise UserError(
                f"{asked} is no topic for {option} in {bag.path}. The choices: {choices}."
            )
    if len(fitting) > 1:
        raise UserError(
            f"{bag.path} has several topics that fit. Choose one with {option}: {choices}."
        )
    return fitting[0] if fitting else None
