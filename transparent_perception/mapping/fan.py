"""The rays along which a camera's frame is read: in each beam, some from the floor upwards."""

import functools
from dataclasses import dataclass

import numpy as np

from transparent_perception.geometry.camera import Camera
from transparent_perception.mapping.beams import BEAMS, DIRECTIONS

_RISES = np.tan(np.radians(np.arange(-60, 45, 2.0)))
SILL = 0.1  # metres; what is lower is the floor
TILT = 0.02  # radians: the usual error of a camera's pose in TF


@dataclass(frozen=True, eq=False)
class Fan:
    heading: np.ndarray  # (2,) in the floor frame, of unit length
    beams: np.ndarray  # those in view, from right to left
    rises: np.ndarray  # of those of each beam's rays that may be in view, for each metre ahead
    rays: np.ndarray  # (beams, rises, 3) in the optical frame, each one metre ahead over the floor
    pixels: tuple[np.ndarray, ...]  # by ray: whether it is in view, its row and its column
    places: np.ndarray  # by ray: its index in the flattened frame
    stretch: np.ndarray  # by ray: metres ahead for each metre of depth; 0 if it is out of view

    def floor(self, height: float) -> np.ndarray:
        """By rise: metres ahead to where it meets the floor, from an eye at that height."""
        return np.where(self.rises < 0, height / np.maximum(-self.rises, 1e-9), np.inf)

    def by_beam(self, values: np.ndarray, elsewhere: float) -> np.ndarray:
        """From a value for each of its beams, to one for every beam."""
        whole = np.full((BEAMS, *values.shape[1:]), elsewhere, values.dtype)
        whole[self.beams] = values
        return whole


@dataclass
class Reading:
    """What a fan's rays meet, each (beams, rises). `doubts.settle` corrects it."""

    glass: np.ndarray  # that is low enough to matter
    reach: np.ndarray  # metres ahead; 0 if unknown
    heights: np.ndarray


def off_floor(heights: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """With twice the usual tilt to spare, since a floor that is taken for a wall frees nothing."""
    return np.asarray(heights > SILL + 2 * TILT * reach)


def fan_of(camera: Camera, shape: tuple[int, ...]) -> Fan:
    return _fan(camera, np.asarray(camera.pose, float)[:3, :3].tobytes(), shape)


@functools.lru_cache(maxsize=8)  # most cameras are fixed to their robot
def _fan(camera: Camera, turn_bytes: bytes, shape: tuple[int, ...]) -> Fan:
    turn = np.frombuffer(turn_bytes).reshape(3, 3)
    heading = turn[:2, 2] / max(float(np.hypot(*turn[:2, 2])), 1e-6)
    beams = np.flatnonzero(DIRECTIONS @ heading > 0)
    beams = beams[np.argsort(DIRECTIONS[beams] @ (-heading[1], heading[0]))]
    rays = (DIRECTIONS[beams] @ turn[:2])[:, None] + _RISES[:, None] * turn[2]
    pixels = camera.pixels(rays, shape)
    across, up = pixels[0].any(1), pixels[0].any(0)
    rays, seen, rows, columns = (part[np.ix_(across, up)] for part in (rays, *pixels))
    stretch = (seen / np.maximum(rays[..., 2], 1e-6)).astype(np.float32)
    rises, places = _RISES[up].astype(np.float32), rows * shape[1] + columns
    return Fan(heading, beams[across], rises, rays, (seen, rows, columns), places, stretch)
