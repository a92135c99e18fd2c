"""Where glass stands, by the rail or the floor right under its mask.

A plane that is fitted to a whole ragged mask can miss a short wall, or run on round a corner.
"""

import numpy as np

from transparent_perception.geometry.pane_fit import FLOOR_LINE_ERROR
from transparent_perception.geometry.rims import before_floor
from transparent_perception.geometry.view import View
from transparent_perception.mapping.fan import TILT, Fan

# In thirds of a degree: 0 is the last of a beam's rays under the mask, and 1 the first on it.
_STEPS, _UNDER = np.arange(-9, 7) / 6, 9
_LOWEST_RAIL, _HIGHEST_RAIL = 0.015, 0.15  # metres; a depth camera's floor is rough by under 1 cm
_ERROR, _EDGE_ERROR = 0.06, 2  # the least, of the range; and pixels, of a mask's edge on the floor
_STRAIGHT_OVER, _CROOKED = 11, 0.02  # beams; and the share of its range by which a foot may stray
_ALONG = np.vander(np.arange(_STRAIGHT_OVER), 2)
_OFF_LINE = np.eye(_STRAIGHT_OVER) - _ALONG @ np.linalg.pinv(_ALONG)


def feet(view: View, fan: Fan, glass: np.ndarray, pose: np.ndarray) -> tuple[np.ndarray, ...]:
    """By beam of the fan, whose rays meet `glass`: the range of its foot, or else infinity; and
    the share of that by which it may be off."""
    lowest, ranges = glass.argmax(1), np.full(len(glass), np.inf)
    beams = np.flatnonzero((lowest > 0) & fan.pixels[0][np.arange(len(glass)), lowest - 1])
    shares = np.full(len(glass), _ERROR)
    if not len(beams):
        return ranges, shares
    rows = np.stack([lowest[beams] - 1, lowest[beams]])
    ends = np.array([at[beams, rows] for at in fan.pixels[1:]])[..., None]
    places = (ends[:, 0] + (ends[:, 1] - ends[:, 0]) * _STEPS + 0.5).astype(int)
    pixels = np.ravel_multi_index(tuple(places), view.surfaces.shape, mode="clip")
    rays = view.rays.reshape(-1, 3).take(pixels, axis=0)
    climbs = rays @ pose[2, :3].astype(np.float32)
    edge = _UNDER + view.surfaces.take(pixels[:, _UNDER:]).argmax(1)
    if view.depth is None:
        depths = (climbs < 0) * pose[2, 3] * before_floor(pose[2, 3]) / np.maximum(-climbs, 1e-6)
        probe, rail, least = (
            (np.arange(len(beams)), edge),
            np.zeros(len(beams), bool),
            FLOOR_LINE_ERROR,
        )
    else:
        depths, least = view.depth.take(pixels), _ERROR
        probe, rail = _rails(pose[2, 3] + climbs * depths, depths > 0, edge)
    reach = np.hypot(*(pose[:2, :3] @ rays[probe].T)) * depths[probe]
    low = (reach > 0) & (pose[2, 3] + climbs[probe] * depths[probe] < _HIGHEST_RAIL + TILT * reach)
    ranges[beams[low]] = reach[low]
    pixel = np.linalg.norm(
        np.subtract(*view.rays[len(view.rays) // 2 :][:2, view.rays.shape[1] // 2])
    )  # radians
    shares[beams] = np.maximum(least, ~rail * _EDGE_ERROR * pixel * reach / pose[2, 3])
    return ranges, shares


def _rails(
    heights: np.ndarray, known: np.ndarray, edge: np.ndarray
) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
    """By beam, the step to take the range from, and whether that is on a rail.

    A mask often stops short of the rail, or spills over it.
    """
    heights[~known | (np.arange(len(_STEPS)) > edge[:, None] + 1)] = -np.inf
    each, top = np.arange(len(edge)), heights.argmax(1)
    rail = heights[each, top] > np.maximum(heights[:, 0], -_LOWEST_RAIL) + _LOWEST_RAIL
    return (each, np.where(rail, top, edge - 1)), rail


def straight(ranges: np.ndarray, plain: bool) -> np.ndarray:
    """Which of these feet are part of a line. The edge of a mask that falls short is ragged.

    Without depth, a foot's range goes up in steps from one row of pixels to the next.
    """
    if len(ranges) < _STRAIGHT_OVER:
        return np.zeros(len(ranges), bool)
    # Over a few degrees, a line's inverse range is linear in the bearing.
    spans = np.lib.stride_tricks.sliding_window_view(1 / ranges, _STRAIGHT_OVER)
    lines = abs(spans @ _OFF_LINE).max(1) < _CROOKED * (1 + plain) * spans.min(1)
    return np.asarray(np.convolve(lines, np.ones(_STRAIGHT_OVER)) > 0)
