"""Check each beam's glass, as its pane was fitted, against what the beam itself shows."""

import numpy as np

from transparent_perception.geometry.scene import Scene
from transparent_perception.mapping.beams import BEAM, same_glass
from transparent_perception.mapping.fan import Fan, Reading, off_floor
from transparent_perception.mapping.footing import feet, straight

FARTHEST = 100.0  # metres; stands in for the range of glass above the horizon
_ERROR = 0.04  # the least, of a pane's range: the 90th percentile in benchmarks/panes.py
_UNSURE = 0.12  # likewise; a pane that may be off by more counts as not placed
_HOVERING, _WIDEST_HOVERING = 1.4, 0.5  # times its range; and metres, under half a door
_FLOATING = 0.45  # of a door's rays; a mask of only its upper half has more


def settle(
    reading: Reading,
    scene: Scene,
    fan: Fan,
    pose: np.ndarray,
    robot_height: float,
    walls: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Moves glass that lies beyond its own foot, and takes the range from glass that is unsure.

    Gives, by beam, the share of its range by which it may be off, and if its pane is in doubt.
    """
    glass, reach = reading.glass, reading.reach
    if not glass.any():
        return np.full(len(glass), _ERROR), np.zeros(len(glass), bool)
    fitted = np.where(glass & (reach > 0), reach, np.inf)
    shares, ranges = _error_shares(scene, fan.rays, fitted), fitted.min(1)
    unsure = np.isfinite(ranges) & (shares > _UNSURE)
    if scene.view.depth is not None or walls is not None:
        floor = _floor_under(reading, fan, pose[2, 3], walls)
        unsure |= _hovering(reading, floor, fan, pose[2, 3], robot_height)
    foot, off = feet(scene.view, fan, glass, pose)
    if (beyond := np.where(unsure, np.inf, ranges) > (1 + off) * foot).any():
        shares[beyond] = np.maximum(shares[beyond], 1 - foot[beyond] / ranges[beyond])
        footed = beyond & straight(foot, scene.view.depth is None) & (off <= _UNSURE)
        shares[footed], unsure[footed] = off[footed], False
        np.copyto(reach, foot[:, None], where=glass & footed[:, None])
        heights = pose[2, 3] + fan.rises * foot[footed, None]
        reading.heights[footed] = np.where(glass[footed], heights, reading.heights[footed])
    reach[glass & unsure[:, None]] = 0
    return shares, unsure | beyond


def _floor_under(reading: Reading, fan: Fan, height: float, walls: np.ndarray | None) -> np.ndarray:
    """By beam, how far the floor is seen under its glass: in depth, or else up to `walls`."""
    under = np.arange(len(fan.rises)) < reading.glass.argmax(1)[:, None]
    if walls is None:
        floor = under & ~off_floor(reading.heights, reading.reach)
        return np.asarray((reading.reach * floor).max(1))
    farthest = (fan.floor(height).clip(max=FARTHEST) * (under & fan.pixels[0])).max(1)
    return np.asarray(np.minimum(farthest, walls[fan.beams]))


def _hovering(
    reading: Reading, floor: np.ndarray, fan: Fan, height: float, robot_height: float
) -> np.ndarray:
    """The beams of glass that has been put well before the floor that is seen under it.

    That is glass beyond an open door, which has the doorway's frame for its rim. If it is wide and
    tall, it may be a shut door whose mask falls short of the floor.
    """
    glass, reach, lowest = reading.glass, reading.reach, reading.glass.argmax(1)
    ranges = np.where(some := glass.any(1), reach[np.arange(len(glass)), lowest], 0)
    hovering = (ranges > 0) & (floor > _HOVERING * ranges)
    if not hovering.any():
        return np.asarray(hovering)
    breaks = (abs(np.diff(ranges)) > same_glass(ranges[1:])) | np.diff(some)
    pieces = np.cumsum(np.append(0, breaks))
    narrow = np.bincount(pieces, BEAM * ranges)[pieces] < _WIDEST_HOVERING
    heights = height + fan.rises * ranges[:, None]
    door = fan.pixels[0] & (heights > 0) & (heights < robot_height)
    return np.asarray(hovering & (narrow | (glass.sum(1) < _FLOATING * door.sum(1))))


def _error_shares(scene: Scene, rays: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """By beam, that of the pane which its nearest glass lies in."""
    shares = np.maximum([pane.error for pane in scene.panes], _ERROR)
    if not (shares > _ERROR).any():
        return np.full(len(reach), _ERROR)
    nearest = np.arange(len(reach)), reach.argmin(1)
    points = rays[nearest] * np.minimum(reach[nearest], FARTHEST)[:, None]
    off = np.abs([pane.plane.heights(points) for pane in scene.panes])
    return np.asarray(shares[off.argmin(0)])
