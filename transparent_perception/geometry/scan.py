"""What one frame says about the glass in each direction around the camera."""

from dataclasses import dataclass

import numpy as np

from transparent_perception.geometry.camera import Camera
from transparent_perception.geometry.scene import Scene

BEAMS = 720  # at 5 m they are 4.4 cm apart, so none of Nav2's 5 cm cells lies between two
BEAM = 2 * np.pi / BEAMS
ANGLES = -np.pi + BEAM * np.arange(BEAMS)
DIRECTIONS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])

_RISES = np.tan(np.radians(np.arange(-60, 45, 2.0)))  # of each beam's rays, for each metre ahead
_TYPICAL_RANGE = 3.0  # at which glass of unknown range is tested for being too high to matter


@dataclass(frozen=True)
class Beams:
    """By beam, from under the camera, with the axes of the frame that its pose is in."""

    ranges: np.ndarray  # metres to the nearest glass; infinity if seen to be free; NaN if unknown
    spans: np.ndarray  # (BEAMS, 2): the lowest and highest that this glass was seen


def beam_of(offsets: np.ndarray) -> np.ndarray:
    """For level offsets (N, 2)."""
    return np.asarray(
        np.round((np.arctan2(offsets[:, 1], offsets[:, 0]) + np.pi) / BEAM).astype(int) % BEAMS
    )


def same_glass(ranges: np.ndarray) -> np.ndarray:
    """Metres within which two ranges are taken for the same glass."""
    return 0.12 + 0.07 * ranges


def sweep(scene: Scene, camera: Camera, robot_height: float, near_range: float) -> Beams:
    """Only glass under `robot_height` counts. A view blocked within `near_range` is unknown."""
    pose, view = np.asarray(camera.pose), scene.view
    turn, height = pose[:3, :3], pose[2, 3]
    ahead = np.flatnonzero(DIRECTIONS @ turn[:2, 2] > 0)
    rays = (DIRECTIONS[ahead] @ turn[:2])[:, None] + _RISES[:, None] * turn[2]
    seen, rows, columns = camera.pixels(rays, scene.depth.shape)
    reach = scene.depth[rows, columns] / np.maximum(rays[..., 2], 1e-6)
    heights = height + _RISES * np.where(reach > 0, reach, _TYPICAL_RANGE)
    glass = seen & view.surfaces[rows, columns] & (heights < robot_height)
    placed = glass & (reach > 0)

    nearest = np.where(placed, reach, np.inf).min(1)
    open_view = (seen if view.depth is None else seen & (reach > near_range)).any(1)
    unknown = np.isinf(nearest) & (glass.any(1) | ~open_view)
    ranges, spans = np.full(BEAMS, np.nan), np.zeros((BEAMS, 2))
    ranges[ahead] = np.where(unknown, np.nan, nearest)
    placed &= reach < 1.1 * nearest[:, None]
    spans[ahead, 0] = np.where(placed, heights, robot_height).min(1)
    spans[ahead, 1] = np.where(placed, heights, 0).max(1)
    return Beams(ranges, spans)


def widths(ranges: np.ndarray, *, across_view: bool = False) -> np.ndarray:
    """By beam, in metres: of the unbroken piece of glass that it meets, or of what that hides."""
    hits, found = np.flatnonzero(np.isfinite(ranges)), np.zeros(BEAMS)
    points = DIRECTIONS[hits] * ranges[hits, None]
    steps = np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1)
    joined = steps < same_glass(ranges[hits])
    pieces = np.cumsum(~joined) % max((~joined).sum(), 1)  # the last beam is beside the first
    found[hits] = np.bincount(pieces, BEAM * ranges[hits] if across_view else steps * joined)[
        pieces
    ]
    return found
