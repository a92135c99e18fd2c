"""TraceBot: a RealSense on an arm circles clear canisters, whose true poses are known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import mitsuba
import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from testbed.hands import GRIPPER, Surfaces
from testbed.poses import Score, covers
from transparent_perception import Camera, Segmentation, locate
from transparent_perception.geometry.camera import transformed
from transparent_perception.mapping.grasps import plan_grasps
from transparent_perception.mapping.tracks import ObjectTracker
from transparent_perception.training.synthetic.world import Mesh, Part

_MIDDLE = np.array([0, 0.002, 0.057])  # of the canister's mesh
_UP = (0, 0, -1)  # in the fixed frame
_SETTLED = 6  # the view from which tracks are scored
_PERIOD = 1.0  # seconds between views, which have no stamps
_TABLE = 0.3  # metres around the canisters with no other glass; the room has some
_ASTRAY = 0.03  # metres: half the way to the next canister


@dataclass(frozen=True)
class Shot:
    photo: Path
    depth: np.ndarray
    camera: Camera
    to_fixed: np.ndarray
    masks: list[np.ndarray]  # of each canister, hidden parts included
    centres: np.ndarray  # (N, 3) in the fixed frame
    axes: np.ndarray
    surfaces: Surfaces  # of the canisters; the tray has no mesh


def shots(scene: Path) -> Iterator[Shot]:
    lens = yaml.safe_load((scene / "camera_d435.yaml").read_text())["camera_matrix"]
    camera = Camera(lens[0], lens[4], lens[2], lens[5])
    things = yaml.safe_load((scene / "poses.yaml").read_text())
    poses = [np.reshape(thing["pose"], (4, 4)) for thing in things if thing["id"] == "container"]
    centres = np.array([transformed(pose, _MIDDLE) for pose in poses])
    mesh = _read_mesh(scene.resolve().parents[1] / "objects/container/container.ply")
    parts = [Part(mesh.moved(pose), {}, instance=n) for n, pose in enumerate(poses)]
    surfaces = Surfaces(parts, _UP)
    for number, *place in np.loadtxt(scene / "groundtruth_handeye.txt"):
        name, to_fixed = f"{int(number):06}.png", np.eye(4)
        to_fixed[:3] = np.column_stack([Rotation.from_quat(place[3:]).as_matrix(), place[:3]])
        files = sorted(scene.glob(f"masks/*_container_*_{name}"))
        yield Shot(
            scene / "rgb" / name,
            cv2.imread(str(scene / "depth" / name), cv2.IMREAD_ANYDEPTH) / np.float32(1000),
            camera,
            to_fixed,
            [cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) > 0 for file in files],
            centres,
            np.array([pose[:3, 2] for pose in poses]),
            surfaces,
        )


def _read_mesh(file: Path) -> Mesh:
    mitsuba.set_variant("scalar_rgb")
    mitsuba.set_log_level(mitsuba.LogLevel.Error)  # it warns of the file's colours
    read = mitsuba.load_dict({"type": "ply", "filename": str(file)})
    vertices = np.array(read.positions())
    return Mesh(vertices, np.array(read.geometric_faces()), vertices[:, :2])


def true_masks(shot: Shot) -> Segmentation:
    ids = np.zeros(shot.depth.shape, np.uint8)
    for n in np.argsort(-np.linalg.norm(shot.centres - shot.to_fixed[:3, 3], axis=1)):
        ids[shot.masks[n]] = n + 1
    return Segmentation.from_labels(ids > 0, (), {1: "bottle"}, ids)


def measure(scene: list[Shot], masks: Callable[[Shot], Segmentation]) -> dict[str, float]:
    tracker, single, tracked = ObjectTracker(), Score(), Score()
    ids, extra, faults = set(), [], []
    for number, shot in enumerate(scene, start=1):
        located = locate(masks(shot), shot.depth, shot.camera)
        tracker.update(located, shot.camera, shot.to_fixed, number * _PERIOD)
        grasps = plan_grasps(tracker.tracks, GRIPPER, number * _PERIOD)
        for n, (mask, centre, axis) in enumerate(
            zip(shot.masks, shot.centres, shot.axes, strict=True)
        ):
            found = [t.guesses.moved(shot.to_fixed) for t in located.objects if covers(t, mask)]
            seen = found[0] if found else None
            single.add(seen and (seen.solid, seen.covariance), centre, axis)
            if number >= _SETTLED:
                near = [
                    t for t in tracker.tracks if np.linalg.norm(t.solid.centre - centre) < _ASTRAY
                ]
                track = max(near, key=lambda t: t.sightings, default=None)
                tracked.add(track and (track.solid, track.covariance), centre, axis)
                ids |= {track.id} if track else set()
                if best := next((g for g in grasps if track and g.object_id == track.id), None):
                    faults.append(shot.surfaces.fault(best, GRIPPER, n))
        gaps = [np.linalg.norm(t.solid.centre - shot.centres[0]) for t in tracker.tracks]
        extra += [np.less(gaps, _TABLE).sum() > len(shot.centres)] * (number >= _SETTLED)
    return {
        "One view: found, %": single.found,
        "One view: of those, within 2 cm, %": single.within(0.02) * 100 / single.found,
        "One view: median error, cm": single.median,
        "One view: upright with its top up, %": single.ends,
        "One view: in its 90 % region, %": single.covered,
        "Tracks: within 1 cm, %": tracked.within(0.01),
        "Tracks: median error, cm": tracked.median,
        "Tracks: in its 90 % region, %": tracked.covered,
        "Tracks: ids for each canister": len(ids) / len(scene[0].centres),
        "Tracks: views with one too many, %": 100 * np.mean(extra),
        "Tracks: with a grasp, %": 100 * len(faults) / tracked.count,
        "Tracks: best grasps that hold and hit no canister, %": 100
        * np.mean(np.equal(faults, None)),
    }
