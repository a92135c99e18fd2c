"""Frames that the finished map contradicts, with their labels put right from the map."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import cKDTree

from transparent_perception.geometry.camera import Camera, transformed
from transparent_perception.mapping.building.cells import SPACING, Building, fixed
from transparent_perception.mapping.building.glimpse import RANGE
from transparent_perception.mapping.building.level import as_points
from transparent_perception.mapping.building.weighing import seen_through
from transparent_perception.offline.doubtful import Doubt
from transparent_perception.offline.frames import Frame
from transparent_perception.offline.maps.moments import Moment, Moments
from transparent_perception.segmenting.model.classes import GlassClass, labels_of_kind
from transparent_perception.segmenting.segmentation import Segmentation

MISSED, DRIVEN_THROUGH = "mapped glass is missed", "the robot drove through this glass"
_NARROWEST = 0.4  # metres of glass; less may be an error of localisation
_APART = 2 * 10**9  # nanoseconds; nearer frames show the same mistake
_BEFORE = (
    15 * 10**9
)  # nanoseconds before the robot drove through; earlier, a door may have been shut
_DOORWAY, _BESIDE = 1.0, 0.15  # metres: around where it did; and from other glass, to be the same
_CEILING = 2.5  # metres; depth tells where glass really ends
_THROUGH = 0.15  # metres beyond glass, from which a depth is of what lies behind it
_NEAREST = 0.2  # metres before the camera


@dataclass(frozen=True, eq=False)
class _Mistake:
    moment: Moment
    why: str
    glass: np.ndarray  # with `place` and `along` in the floor frame, and `span`
    metres: float


def contradicted(
    moments: Moments, building: Building, classes: Sequence[GlassClass], count: int
) -> list[Doubt]:
    """The worst first. Glass that was driven through counts as worse than any that was missed."""
    found = [mistake for moment in moments.kept for mistake in _mistakes(moment, moments, building)]
    chosen: list[_Mistake] = []
    for new in sorted(found, key=lambda mistake: (mistake.why == MISSED, -mistake.metres)):
        near = (old for old in chosen if abs(old.moment.time - new.moment.time) < _APART)
        if len(chosen) < count and all(old.moment.camera != new.moment.camera for old in near):
            chosen.append(new)
    return [_relabelled(mistake, moments, classes) for mistake in chosen]


def _mistakes(moment: Moment, moments: Moments, building: Building) -> Iterator[_Mistake]:
    if not (moment.pose and moment.glimpse):
        return
    pose, seen = moment.pose, moment.glimpse.glass
    cells = building.glass.around(pose.place, RANGE)
    cells = cells.compress(fixed(cells))
    missed = cells.compress(seen_through(cells, moment.glimpse, pose) & (cells["gone"] == 0))
    missed["place"], missed["along"] = pose.inverse(missed["place"]), missed["along"] / pose.turn
    missed = missed.compress(_gaps(missed["place"], seen["place"]) > 3 * _BESIDE)
    touches = np.array(
        [at.pose(place) for time, at, place in moments.touches if 0 < time - moment.time < _BEFORE]
    )
    places = pose(seen["place"].astype(complex))
    false = (_gaps(places, touches) < _DOORWAY) & (_gaps(places, cells["place"]) > _BESIDE)
    false &= (_gaps(touches, places) < 2 * _BESIDE).any()
    for why, glass in ((MISSED, missed), (DRIVEN_THROUGH, seen.compress(false))):
        if (metres := _width(glass["place"])) > _NARROWEST:
            yield _Mistake(moment, why, glass, metres)


def _gaps(places: np.ndarray, others: np.ndarray) -> np.ndarray:
    if not len(places) or not len(others):
        return np.full(len(places), np.inf)
    return np.asarray(cKDTree(as_points(others)).query(as_points(places))[0])


def _width(places: np.ndarray) -> float:
    return 2 * SPACING * len(np.unique(np.round(places / (2 * SPACING))))


def _relabelled(mistake: _Mistake, moments: Moments, classes: Sequence[GlassClass]) -> Doubt:
    moment, (rgb, labels, depth) = mistake.moment, moments.whole(mistake.moment)
    assert moment.lens
    surfaces = labels_of_kind(classes, "surface")
    if mistake.why == MISSED:
        distances = _depth_of(mistake.glass, moment.lens, labels.shape, whole=False)
        glass = distances > 0
        if depth is not None:
            distances = _depth_of(mistake.glass, moment.lens, labels.shape, whole=True)
            glass = (distances > 0) & np.where(depth > 0, depth > distances + _THROUGH, glass)
        labels[glass & (labels == 0)] = surfaces[0]
    else:
        doorway = _depth_of(mistake.glass, moment.lens, labels.shape, whole=True, floor=-0.3) > 0
        labels[doorway & np.isin(labels, surfaces)] = 0
    objects = {label: classes[label].name for label in labels_of_kind(classes, "object")}
    frame = Frame(moment.name, rgb, moment.title, moment.time)
    return Doubt(frame, Segmentation.from_labels(labels, surfaces, objects), classes, mistake.why)


def _depth_of(
    glass: np.ndarray, lens: Camera, shape: tuple[int, ...], *, whole: bool, floor: float = 0.0
) -> np.ndarray:
    """Of upright strips, over their spans or from the `floor` to the ceiling; 0 elsewhere."""
    sides = glass["place"][:, None] + glass["along"][:, None] * 1.5 * SPACING * np.array(
        [-1, 1, 1, -1]
    )
    spans = np.full((len(glass), 2), (floor, _CEILING)) if whole else glass["span"].astype(float)
    corners = np.dstack([as_points(sides), np.repeat(spans, 2, axis=1)])
    corners = transformed(np.linalg.inv(np.asarray(lens.pose)), corners)
    depth = np.zeros(shape, np.float32)
    for strip in sorted(corners, key=lambda strip: -strip[:, 2].mean()):
        if strip[:, 2].min() > _NEAREST:
            outline = lens.project(strip).clip(-(2**14), 2**14).round().astype(np.int32)
            cv2.fillConvexPoly(depth, outline, (float(strip[:, 2].mean()),))
    return depth
