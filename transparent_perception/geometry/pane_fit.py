"""Choose a plane for each upright strip of glass, from a rim that also holds other things.

Random planes through the rim are scored strip by strip. A rim point on the plane speaks for it.
One in front says nothing, since anything may stand before glass. One behind speaks a little
against it, and so, strongly, does anything seen through the glass that would be nearer than the
glass. The best sequence of planes, with a cost for each change, then finds corners.
"""

from dataclasses import dataclass

import numpy as np

from transparent_perception.geometry.planes import IMAGE_UP, Plane, planes_through
from transparent_perception.geometry.rims import Rim

_UPRIGHT_TRIES, _FREE_TRIES = 110, 18
_FREE_DISCOUNT = 0.7  # of a leaning plane's support: most glass is upright
_BEHIND, _IMPOSSIBLE = 0.25, 1.5  # costs, in rim points
_CORNER, _NEXT_REGION = 7.0, 1.5  # costs of changing plane inside a region, and between two
_FEWEST_SUPPORTS = 6
_LEAST_SUPPORT = 0.15  # of the places on a run's rim that have any depth
_GRAZING = 0.05  # the cosine under which a plane is seen too nearly edge on to give depth
STRIP = np.radians(3)

_draws = np.random.default_rng(0).random((4, _UPRIGHT_TRIES + _FREE_TRIES))


@dataclass(frozen=True)
class Run:
    """Neighbouring strips of one region that share a plane."""

    region: int
    start: float  # the bearing of its first strip's edge
    plane: Plane | None  # None where the rim is not enough


def bearings(rays: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Radians to the right of straight ahead, about `up`; an upright line has only one."""
    ahead = np.array([0, up[2], -up[1]])
    right = np.array([1.0, 0, 0]) - up[0] * up
    return np.asarray(np.arctan2(rays @ right, rays @ ahead))


def tolerance(depths: np.ndarray) -> np.ndarray:
    """Metres: a frame's thickness, and a stereo camera's noise, which grows with depth squared."""
    return 0.045 + 0.004 * depths * depths


def fit_runs(rim: Rim, floor: Plane | None) -> list[Run]:
    """In order of region and bearing."""
    known = np.isfinite(rim.points[..., 2])
    if known.any(0).sum() < _FEWEST_SUPPORTS:
        return []
    up = floor.normal if floor else IMAGE_UP
    normals, distances, upright = _candidates(rim, known, floor, up)
    if not len(normals):
        return []

    # One product for each probe: a larger one would wake BLAS's threads, which costs more.
    probes = rim.points.astype(np.float32).transpose(0, 2, 1)
    errors = normals.astype(np.float32) @ probes + distances.astype(np.float32)[:, None]
    errors /= tolerance(probes[:, 2:])  # (probes, planes, places)
    closeness = np.fmax(1 - errors * errors, 0)
    support = closeness.max(0)
    scores = (support + 0.3 * closeness.mean(0)) * np.where(upright, 1, _FREE_DISCOUNT)[:, None]
    scores -= _BEHIND * ((support == 0) & (errors[2] < -1))
    approach = -normals @ rim.inner_rays.T
    limits = 1.08 * rim.inner_limits + 0.05
    impossible = (approach < _GRAZING) | (
        distances[:, None] > limits * np.maximum(approach, _GRAZING)
    )

    # A key is a region and a strip; those of the rim come first.
    strips = np.floor((bearings(np.vstack([rim.rays, rim.inner_rays]), up) + np.pi) / STRIP)
    keys, key_of = np.unique(
        np.append(rim.regions, rim.inner_regions) * 1000 + strips, return_inverse=True
    )
    votes = np.hstack([scores, -_IMPOSSIBLE * impossible]).astype(np.float32)
    order = np.argsort(key_of)
    by_key = np.add.reduceat(votes.T[order], np.searchsorted(key_of[order], np.arange(len(keys))))
    regions = (keys // 1000).astype(int)
    chosen = _best_sequence(by_key, np.where(np.diff(regions), _NEXT_REGION, _CORNER))

    choice_of = chosen[key_of[: len(rim.rays)]]
    planes = {}
    for choice in np.unique(chosen):
        here = (choice_of == choice) & known.any(0)
        on = (closeness[:, choice] > 0) & here
        if on.any(0).sum() >= max(_FEWEST_SUPPORTS, _LEAST_SUPPORT * here.sum()):
            along = up if floor and upright[choice] else None
            rays = rim.inner_rays[chosen[key_of[len(rim.rays) :]] == choice]
            planes[choice] = _refined(rim.points[on], along, rays, up)
    firsts = np.flatnonzero(np.diff(chosen, prepend=-1) | np.diff(regions, prepend=-1))
    return [Run(regions[i], keys[i] % 1000 * STRIP - np.pi, planes.get(chosen[i])) for i in firsts]


def _candidates(
    rim: Rim, known: np.ndarray, floor: Plane | None, up: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Normals, distances and whether each is upright. Each plane's points share a region."""
    places, probes = np.nonzero(known.T)
    order = np.argsort(rim.regions[places], kind="stable")
    points, regions = rim.points[probes[order], places[order]], rim.regions[places[order]]
    first = (_draws[0] * len(points)).astype(int)
    low, high = (np.searchsorted(regions, regions[first], side) for side in ("left", "right"))  # type: ignore[call-overload]
    anywhere = _draws[3] < 0.25  # a row of bays is fitted better from its two ends
    low, high = np.where(anywhere, 0, low), np.where(anywhere, len(points), high)
    a, (b, c) = points[first], points[(low + _draws[1:3] * (high - low)).astype(int)]
    upright = np.arange(len(a)) < _UPRIGHT_TRIES
    normals, distances = planes_through(a, b - a, np.where(upright[:, None], up, c - a))
    usable = distances > 0.05
    if floor:
        usable &= (normals @ up < 0.9) | (distances < floor.distance - 0.15)  # not the floor itself
    return normals[usable], distances[usable], upright[usable]


def _best_sequence(scores: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Viterbi over (keys, planes) scores, with `costs` for changing plane between keys."""
    totals = scores.copy()
    for key, cost in enumerate(costs):
        totals[key + 1] += np.maximum(totals[key], totals[key].max() - cost)
    chosen = totals.argmax(1)
    for key in reversed(range(len(costs))):
        if totals[key, chosen[key + 1]] >= totals[key, chosen[key]] - costs[key]:
            chosen[key] = chosen[key + 1]
    return np.asarray(chosen)


def _refined(
    points: np.ndarray, along: np.ndarray | None, rays: np.ndarray, up: np.ndarray
) -> Plane | None:
    """None if the points lie along one edge only, about which the plane could turn freely."""
    if len(rays) > 1 and np.ptp(bearings(points, up)) < 0.2 * np.ptp(bearings(rays, up)):
        return None
    return Plane.fitted(points, along)
