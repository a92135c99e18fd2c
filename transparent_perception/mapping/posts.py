"""Glass as upright posts a few centimetres apart, so that one door of a glass wall can open."""

from dataclasses import dataclass

import numpy as np

from transparent_perception.geometry.camera import transformed
from transparent_perception.mapping.beams import BEAMS, DIRECTIONS, Discs, same_glass, spread
from transparent_perception.mapping.building.level import as_places, squares

POST = np.dtype(
    [
        ("place", float, 3),  # its foot, in the fixed frame
        ("span", float, 2),  # the heights between which it was seen
        ("placed", bool),  # this and the next are as the evidence had them
        ("error", float),
        ("recalled", bool),  # from the building's map, and not seen since
        ("slid", bool),  # the edge of a door's frame has slid over it, or swung away
        ("sightings", int),
        ("seen", float),  # when last
        ("misses", int),  # frames in a row in which it was seen to be gone
        ("missed_for", float),  # the seconds from the first of those to the last
        ("missed_at", float),
        ("missed_by", int),  # the source's number
    ]
)
RADIUS = 0.03  # metres
CONFIRMED = 3  # sightings
_WIDEST_GAP = 1.5 * RADIUS  # between posts, so that no beam slips through


@dataclass(frozen=True)
class Viewed:
    """Posts as they lie around a sensor, in the floor frame."""

    places: np.ndarray  # (N, 3)
    discs: Discs  # from the sensor
    near: np.ndarray  # too near for a frame to be evidence: what was learnt from farther stands

    @classmethod
    def of(
        cls, posts: np.ndarray, pose: np.ndarray, eye: np.ndarray, heading: np.ndarray, near: float
    ) -> "Viewed":
        places = transformed(np.linalg.inv(pose), posts["place"])
        offsets = places[:, :2] - eye
        return cls(places, Discs(offsets, RADIUS), offsets @ heading < near)


def confirmed(posts: np.ndarray) -> np.ndarray:
    return np.asarray(posts["sightings"] >= CONFIRMED)


def cells_of(places: np.ndarray, side: float) -> np.ndarray:
    """A number for the square of the fixed frame that each stands in."""
    return squares(as_places(places), side)


def feet_of(
    origin: np.ndarray, ranges: np.ndarray, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A point for each chosen beam, and more up to the next beam's where glass is met at a slant.

    Gives each point's beam, the points (N, 2), and the step to the next beam's, or else zeros.
    """
    feet = origin + DIRECTIONS * ranges[:, None]
    beams = np.flatnonzero(chosen)
    steps = feet[(beams + 1) % BEAMS] - feet[beams]
    steps[~(np.hypot(*steps.T) < same_glass(ranges[beams]))] = 0
    counts = (np.hypot(*steps.T) // _WIDEST_GAP).astype(int) + 1
    index, within = spread(counts)
    beams, steps = beams[index], steps[index]
    return beams, feet[beams] + steps * (within / counts[index])[:, None], steps


def on_floor(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points (N, 2) of the floor frame, in the fixed frame."""
    return np.asarray(points @ pose[:3, :2].T + pose[:3, 3])
