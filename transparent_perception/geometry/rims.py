"""The evidence for where flat glass is: what lies on its rim, and what is seen through it."""

from dataclasses import dataclass

import cv2
import numpy as np

from transparent_perception.geometry.planes import Plane
from transparent_perception.geometry.view import View

_RIM_POINTS = 260
_INNER_POINTS = 250
# Pixels outwards from a mask's edge, in a frame 640 wide. Masks are a few pixels off, and a
# frame's bar may be only a few wide, so each place on the rim is probed several times.
_PROBES = np.array([-2.0, 1.0, 3.5, 8.0, 16.0])
EDGE_PROBE = 1  # the one just outside the edge
_THROUGH = 1.2
_ON_FLOOR = 0.03  # metres
# Without depth, glass that stands on the floor looks like glass on a rail farther away. Rails
# are up to 0.1 m high; this errs a little to the near side for glass that has none.
_RAIL = 0.035


@dataclass(frozen=True)
class Rim:
    """Places on the edges of the regions of glass."""

    rays: np.ndarray  # (N, 3)
    regions: np.ndarray  # (N,)
    points: np.ndarray  # (probes, N, 3): what each probe met, or NaN
    standing: np.ndarray  # (N,) bool: the glass meets the floor there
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
    standing = np.zeros(len(rays), bool)
    if floor:
        standing = _add_floor_line(points, rays, outwards[0] > 0.5, floor, view.depth is None)

    rows, columns = np.nonzero(cv2.erode(glass, np.ones((3, 3), np.uint8))[::2, ::2])
    rows, columns = (2 * index[:: len(index) // _INNER_POINTS + 1] for index in (rows, columns))
    inner_rays = view.rays[rows * step, columns * step].astype(float)
    limits = np.full(len(rows), np.inf)
    if view.depth is not None:
        seen = view.depth[rows * step, columns * step]
        limits = np.where(seen > 0, seen, limits)
    if floor:
        limits = np.minimum(limits, floor.depths(inner_rays))
    return Rim(rays, regions[ys, xs], points, standing, inner_rays, regions[rows, columns], limits)


def _add_floor_line(
    points: np.ndarray, rays: np.ndarray, lower: np.ndarray, floor: Plane, plain: bool
) -> np.ndarray:
    """The floor touches a pane only at its lower edge, so its other points are replaced by that."""
    heights = floor.heights(points)
    on_floor = heights < _ON_FLOOR
    points[on_floor] = np.nan
    depths = floor.depths(rays) * (1 - min(_RAIL / floor.distance, 0.2) * plain)
    # A glossy floor gives no depth at all; a sill or a thing in front does.
    standing = lower & ~(heights[EDGE_PROBE] >= _ON_FLOOR) & (depths < 20)
    points[EDGE_PROBE, standing] = rays[standing] * depths[standing, None]
    return standing
