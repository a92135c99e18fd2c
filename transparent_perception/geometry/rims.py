"""The evidence for where flat glass is: what lies on its rim, and what is seen through it."""

from dataclasses import dataclass

import cv2
import numpy as np

from transparent_perception.geometry.planes import Plane
from transparent_perception.geometry.view import View

_RIM_POINTS = 200
_INNER_POINTS = 130
# Pixels outwards from a mask's edge, in a frame 640 wide. Masks are a few pixels off, and a
# frame's bar may be only a few wide, so each place on the rim is probed several times.
_PROBES = np.array([-2.0, 1.0, 3.5, 8.0, 16.0])
EDGE_PROBE = 1  # the one just outside the edge
_THROUGH = 1.2
# Metres, and radians of error in a camera's pitch, within which a point may be on the floor.
_ON_FLOOR, _TILT = 0.06, 0.04
_STEEP = 0.6  # the sine above which an edge is an upper or a lower one
_FARTHEST_FLOOR = 20.0  # metres
# Kinds of edge. Glass stands on the floor at the last two: where depth shows it, and where only
# the camera's pose says how far that is.
UPPER, SIDE, LOWER, ON_FLOOR, ON_UNSEEN_FLOOR = range(5)
# Without depth, glass that stands on the floor looks like glass on a rail farther away. Rails
# are up to 0.1 m high; this errs a little to the near side for glass that has none.
_RAIL = 0.035


@dataclass(frozen=True)
class Rim:
    """Places on the edges of the regions of glass."""

    rays: np.ndarray  # (N, 3)
    regions: np.ndarray  # (N,)
    points: np.ndarray  # (probes, N, 3): what each probe met, or NaN
    kinds: np.ndarray  # (N,): UPPER, SIDE and so on
    inner_rays: np.ndarray  # (M, 3): of pixels well inside the regions
    inner_regions: np.ndarray  # (M,)
    inner_limits: np.ndarray  # (M,): the depth that the glass there can't exceed, or infinity


def sample_rim(view: View, regions: np.ndarray, step: int, floor: Plane | None) -> Rim:
    """`regions` numbers the glass in every `step`-th pixel, from 1."""
    glass = (regions > 0).view(np.uint8)
    cells = np.concatenate(cv2.findContours(glass, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0])[:, 0]
    # The image's own edge is no rim.
    cells = cells[((cells > 0) & (cells < np.array(glass.shape[::-1]) - 1)).all(1)]
    xs, ys = cells[:: len(cells) // _RIM_POINTS + 1].T
    smooth = cv2.blur(glass * np.uint8(100), (3, 3)).astype(np.int16)
    outwards = np.array(
        [smooth[ys - 1, xs] - smooth[ys + 1, xs], smooth[ys, xs - 1] - smooth[ys, xs + 1]]
    )
    outwards = outwards / np.maximum(np.hypot(*outwards), 1)
    last = np.array(view.surfaces.shape)[:, None, None] - 1

    def pixels(offsets: np.ndarray) -> tuple[np.ndarray, ...]:
        moved = np.array([ys, xs])[:, None] * step + outwards[:, None] * offsets
        return tuple(np.clip(moved + 0.5, 0, last).astype(int))

    # The edge itself lies between this cell and the next.
    edge = view.surfaces[pixels(np.arange(1, step + 1)[:, None])].sum(0)
    rays = view.rays[pixels(edge[None] + 0.5)][0].astype(float)
    probes = pixels(edge + _PROBES[:, None] * (view.surfaces.shape[1] / 640))
    depths = np.zeros(probes[0].shape) if view.depth is None else view.depth[probes]
    depths = np.where(depths > 0, depths, np.nan)
    # A probe that reads far beyond one farther out has looked through the glass.
    depths[depths > _THROUGH * np.fmin.accumulate(depths[::-1])[::-1]] = np.nan
    points = view.rays[probes] * depths[..., None]
    kinds = np.digitize(outwards[0], (-_STEEP, _STEEP))
    if floor:
        _add_floor_line(points, kinds, rays, floor, view.depth is None)

    rows, columns = np.nonzero(cv2.erode(glass, np.ones((3, 3), np.uint8))[::2, ::2])
    rows, columns = (2 * index[:: len(index) // _INNER_POINTS + 1] for index in (rows, columns))
    inner_rays = view.rays[rows * step, columns * step].astype(float)
    limits = np.full(len(rows), np.inf)
    if view.depth is not None:
        seen = view.depth[rows * step, columns * step]
        limits = np.where(seen > 0, seen, limits)
    if floor:
        limits = np.minimum(limits, floor.depths(inner_rays + _TILT * floor.normal))
    return Rim(rays, regions[ys, xs], points, kinds, inner_rays, regions[rows, columns], limits)


def before_floor(height: float) -> float:
    """How far a mask's lower edge is, as a share of the floor behind it, from that eye height."""
    return 1 - min(_RAIL / height, 0.2)


def _add_floor_line(
    points: np.ndarray, kinds: np.ndarray, rays: np.ndarray, floor: Plane, plain: bool
) -> None:
    """The floor touches a pane only at its lower edge, and only right beside it."""
    depths = floor.depths(rays) * (before_floor(floor.distance) if plain else 1)
    lower = (kinds == LOWER) & (depths < _FARTHEST_FLOOR)
    beside = points[EDGE_PROBE : EDGE_PROBE + 2]
    above = np.fmin(*(floor.heights(beside) - _TILT * beside[..., 2]))
    kinds[lower & (above < _ON_FLOOR)] = ON_FLOOR
    # Each probe's depth is carried along the floor to the edge, so TF's tilt hardly matters.
    on = kinds == ON_FLOOR
    points[EDGE_PROBE + 2 :, on] = np.nan
    stretch = depths[on] / floor.depths(beside[:, on])
    beside[:, on] = rays[on] * stretch[..., None]
    # A glossy floor gives no depth at all; a sill or a thing in front does.
    unseen = lower & np.isnan(above)
    kinds[unseen], points[:, unseen] = ON_UNSEEN_FLOOR, np.nan
    points[EDGE_PROBE, unseen] = rays[unseen] * depths[unseen, None]
