"""Choose a plane for each upright strip of glass, from a rim that also holds other things.

Random planes through the rim are scored strip by strip. A rim point on the plane speaks for it,
most of all on an edge that is seldom hidden. Anything seen through the glass that would be nearer
than the glass speaks against it. The best sequence of planes, with a cost for each change, then
finds corners, and the planes that scored nearly as well say how sure it is.
"""

from dataclasses import dataclass

import numpy as np

from transparent_perception.geometry.planes import Plane, planes_through
from transparent_perception.geometry.rims import EDGE_PROBE, ON_FLOOR, ON_UNSEEN_FLOOR, Rim

# With a quarter of the rim on a plane, one draw in sixteen is right: 140 then give nine right ones.
_UPRIGHT_TRIES = 140
_FREE_TRIES = 28  # few, since leaning glass is rare and each plane costs time
# Scores are in whole rims: a plane that fits all of an ordinary rim gets 1. Weights and costs were
# tuned on rendered rooms, and on doors and cupboards in a third of NYU Depth v2's frames.
# By kind of edge. A lower one is mostly of things in front, but nothing hides the floor line.
_WORTH = np.array([1, 1, 0.4, 2.2, 1], np.float32)
_LOOSENESS = np.array([1, 1, 1, 1, 2], np.float32)  # likewise, of the tolerance
_BEHIND = 0.15  # small, since the rim of a frameless pane is all behind it
_IMPOSSIBLE = 0.5  # if all that is seen through the glass would be before it
_FACING = 0.3  # of the log of the cosine: a plane seen edge on fits any two edges
_LEANING = 0.12  # most glass is upright
_UPRIGHT = 0.15  # the sine within which it counts as that, since "up" is some degrees off
_STAY_UPRIGHT = 0.07  # m²: a rim whose heights vary by more than this decides the tilt
# Costs of changing plane: at a corner, and where the depth jumps, as at a person's edge.
_INSIDE_A_REGION, _BETWEEN_REGIONS = (0.11, 0.28), (0.015, 0.06)
_SMALL_REGION = 0.2  # of the rim; a smaller one changes plane more cheaply, or it never could
_FULL_STRIP = 10  # rim points, beyond which they count less: a long upright edge is still one edge
_ON = 0.3  # the closeness above which a point supports a plane
_LEAST_SUPPORT = 0.1  # of the places on a plane's rim that have any depth
_LEAST_SPREAD = 0.2  # of the glass's bearings that its support spans; one upright edge spans less
_SHARPNESS = 10.0  # the log of the odds for a whole rim, as a logistic fit gave it
_LEAST_ERROR, _MOST_ERROR = 0.02, 0.5  # of the depth
FLOOR_LINE_ERROR = 0.08  # likewise, with no depth: the 90th percentile in benchmarks/panes.py
_MEETING = 0.1  # of their depth, within which two planes meet: a strip's worth at 60 degrees
_FEWEST_SUPPORTS = 6  # twice the three points that any plane fits
_GRAZING = 0.05  # the cosine under which a plane is seen too nearly edge on to give depth
_NOWHERE = 1e6  # tolerances for each metre from a plane, for a probe that met nothing
_NEAREST = 0.05  # metres: a plane nearer than this runs through the camera's own housing
_LEVEL = 0.9  # the cosine within which a plane is level: 25 degrees
# A poster on the glass is at its depth, give or take this share and these metres of error.
_SLACK_SHARE, _SLACK = 1.08, 0.05
# A short side of a corner needs points from close by; a row of bays, from its two ends.
_CLOSE_BELOW, _ANYWHERE_ABOVE = 0.45, 0.8  # of a draw; the rest stay inside one region
_CLOSE_FROM, _CLOSE_SPAN = 20, 80  # probes along the rim, which has up to five at each place
_KEYS = 1000  # for each region; more than the 120 strips of a full turn
STRIP = np.radians(3)  # 16 cm at 3 m, so a side light gets strips of its own

# Drawn once, so that the same frame always gives the same planes.
_draws = np.random.default_rng(0).random((4, _UPRIGHT_TRIES + _FREE_TRIES))


@dataclass(frozen=True)
class Run:
    """Neighbouring strips of one region that share a plane."""

    region: int
    start: float  # the bearing of its first strip's edge
    plane: Plane | None  # None where the rim is not enough
    error: float  # the share of its depth by which it may be off


def bearings(rays: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Radians to the right of straight ahead, about `up`; an upright line has only one."""
    right, ahead = _level_axes(up)
    return np.arctan2(rays @ right, rays @ ahead)


def _level_axes(up: np.ndarray) -> np.ndarray:
    """(2, 3): to the right, and ahead."""
    return np.array([(1, 0, 0) - up[0] * up, (0, up[2], -up[1])], up.dtype)


def _tolerance(depths: np.ndarray) -> np.ndarray:
    """Metres: a frame's thickness, and a stereo camera's noise, which grows with depth squared."""
    return 0.02 + (0.008 + 0.001 * depths) * depths


def fit_runs(rim: Rim, up: np.ndarray) -> list[Run]:
    """In order of region and bearing."""
    known = np.isfinite(rim.points[..., 2])
    measured = known.any(0)
    if np.count_nonzero(measured) < _FEWEST_SUPPORTS:
        return []
    normals, distances = _candidates(rim, known, up)
    if not len(normals):
        return []

    # A key is a region and a strip; those of the rim come first.
    bearing = bearings(np.concatenate([rim.rays, rim.inner_rays]), up)
    strips = np.floor((bearing + np.pi) / STRIP)
    keys, key_of = np.unique(
        np.concatenate([rim.regions, rim.inner_regions]) * _KEYS + strips, return_inverse=True
    )
    rim_keys = key_of[: len(rim.rays)]
    weights = np.minimum(np.sqrt(_FULL_STRIP / np.bincount(rim_keys)[rim_keys]), 1) * measured
    weights /= weights.sum()
    closeness, scores = _rim_scores(rim, normals, distances, up)
    against = _impossible(rim, normals, distances) * np.float32(
        -_IMPOSSIBLE / max(len(rim.inner_rays), 1)
    )
    votes = np.hstack([scores * weights.astype(np.float32), against])
    order = np.argsort(key_of)
    by_key = np.add.reduceat(votes.T[order], np.searchsorted(key_of[order], np.arange(len(keys))))
    regions = (keys // _KEYS).astype(int)
    starts = keys % _KEYS * STRIP - np.pi
    seams = np.column_stack([np.sin(starts), np.cos(starts)]) @ _level_axes(up)
    nearness = -seams @ normals.T / distances
    shares = np.bincount(rim.regions, weights, regions[-1] + 1)[regions]
    smaller = np.minimum(np.minimum(shares[1:], shares[:-1]) / _SMALL_REGION, 1)[:, None]
    parted = regions[1:] != regions[:-1]
    costs = np.where(parted[:, None], smaller * _BETWEEN_REGIONS, _INSIDE_A_REGION)
    chosen = _best_sequence(by_key, nearness, costs)

    planes, unseen = {}, rim.kinds == ON_UNSEEN_FLOOR
    for choice in set(chosen.tolist()):
        own = chosen == choice
        here = own[rim_keys] & measured
        on = closeness[:, choice] * here
        if (on.max(0) > _ON).sum() >= max(_FEWEST_SUPPORTS, _LEAST_SUPPORT * here.sum()):
            plane = _refined(rim, on, weights, normals[choice], bearing[own[key_of]], up)
            rivals = by_key[own].sum(0) / weights[here].sum()
            guessed = on[:, unseen].sum() / on.sum() * FLOOR_LINE_ERROR
            planes[choice] = plane, max(_error(rivals, nearness[own], choice), guessed)
    firsts = [0, *(np.flatnonzero(parted | (chosen[1:] != chosen[:-1])) + 1)]
    return [Run(regions[i], starts[i], *planes.get(chosen[i], (None, np.inf))) for i in firsts]


def _error(scores: np.ndarray, nearness: np.ndarray, choice: int) -> float:
    """How far the other planes are from the chosen one in these strips, by their odds."""
    odds = np.exp(_SHARPNESS * (scores - scores.max()))
    strips = nearness[[len(nearness) // 4, 3 * len(nearness) // 4]]
    off = np.abs(strips[:, choice, None] / np.maximum(strips, 1e-3) - 1).max(0)
    return max(float(np.sqrt(odds @ np.minimum(off, _MOST_ERROR) ** 2 / odds.sum())), _LEAST_ERROR)


def _candidates(rim: Rim, known: np.ndarray, up: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Normals and distances."""
    unseen = rim.kinds == ON_UNSEEN_FLOOR
    places, probes = np.nonzero(known.T | unseen[:, None])
    probes = np.where(unseen[places], EDGE_PROBE, probes)  # as likely as any other place
    order = np.argsort(rim.regions[places], kind="stable")
    points, regions = rim.points[probes[order], places[order]], rim.regions[places[order]]
    first = (_draws[0] * len(points)).astype(int)
    low = np.searchsorted(regions, regions[first], "left")
    count = np.searchsorted(regions, regions[first], "right") - low
    close, anywhere = _draws[3] < _CLOSE_BELOW, _draws[3] > _ANYWHERE_ABOVE
    low, count = np.where(anywhere, 0, low), np.where(anywhere, len(points), count)
    steps = np.where(close, _CLOSE_FROM + _CLOSE_SPAN * _draws[1:3], count * _draws[1:3]).astype(
        int
    )
    a, (b, c) = points[first], points[low + (first - low + steps) % count]
    upright = np.arange(len(a)) < _UPRIGHT_TRIES
    normals, distances = planes_through(a, b - a, np.where(upright[:, None], up, c - a))
    usable = distances > _NEAREST
    if (rim.kinds >= ON_FLOOR).any():  # the floor itself, or a rug, fits such a rim well
        usable &= normals @ up < _LEVEL
    return normals[usable], distances[usable]


def _rim_scores(
    rim: Rim, normals: np.ndarray, distances: np.ndarray, up: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How nearly each probe is on each plane, 0 to 1; and each plane's score at each place."""
    points = np.concatenate([rim.points, np.ones_like(rim.points[..., :1])], axis=2)
    points /= (_tolerance(rim.points[..., 2]) * _LOOSENESS[rim.kinds])[..., None]
    unknown = np.isnan(points[..., 2])
    points[unknown] = 0, 0, 0, _NOWHERE
    planes = np.column_stack([normals, distances]).astype(np.float32)
    # Any probe may be the one on the frame, but the more are tried, the more fit by chance.
    outer = np.where(unknown[EDGE_PROBE + 1, :, None], points[EDGE_PROBE], points[EDGE_PROBE + 1])
    # One product for each probe: a larger one would wake BLAS's threads, which costs more.
    errors = planes @ np.ascontiguousarray(
        np.vstack([points, outer[None]]).transpose(0, 2, 1), np.float32
    )
    behind = (errors[-1] < 0) | (
        rim.kinds == ON_UNSEEN_FLOOR
    )  # glass never stands beyond its floor line
    errors *= errors
    errors += 1
    closeness, beside = np.reciprocal(errors, out=errors)[:-1], errors[-1]
    # Glass that stands on the floor is upright; a leaning plane would join it to a wall behind.
    tilts = np.abs(normals @ up)
    errors[:, np.flatnonzero(tilts > _UPRIGHT)[:, None], rim.kinds >= ON_FLOOR] = 0
    scores = _WORTH[rim.kinds] / 2 * (beside + closeness.max(0))
    scores -= np.float32(_BEHIND) * (1 - beside) * behind
    directions = rim.rays / np.linalg.norm(rim.rays, axis=1, keepdims=True)
    facing = np.abs(planes[:, :3] @ directions.T.astype(np.float32))
    scores += _FACING * np.log(np.maximum(facing, _GRAZING))
    leaning = np.interp(tilts, (_UPRIGHT, 3 * _UPRIGHT), (0, _LEANING))
    scores -= leaning.astype(np.float32)[:, None]
    return closeness, scores


def _impossible(rim: Rim, normals: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """(planes, inner points): the plane is edge on there, or beyond what is seen through it."""
    nearness = -normals / distances[:, None] @ rim.inner_rays.T
    limits = _SLACK_SHARE * rim.inner_limits + _SLACK
    return (nearness < 1 / limits) | (nearness < _GRAZING / distances[:, None])


def _best_sequence(scores: np.ndarray, nearness: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Viterbi over (keys, planes). Planes that are equally near in a strip meet there."""
    totals, steps = scores[0].astype(float), []
    near, within = nearness[1:], _MEETING * nearness[1:]
    for key, (corner, jump) in enumerate(costs.tolist()):
        top = totals[best := totals.argmax()]
        meeting = np.abs(near[key] - near[key, best]) < within[key]
        changed = np.where(meeting, top - corner, top - jump)
        steps.append((totals, changed, best))
        totals = np.maximum(totals, changed) + scores[key + 1]
    chosen = [totals.argmax()]
    for kept, changed, best in reversed(steps):
        chosen.append(chosen[-1] if kept[chosen[-1]] >= changed[chosen[-1]] else best)
    return np.array(chosen[::-1])


def _refined(
    rim: Rim,
    on: np.ndarray,
    weights: np.ndarray,
    normal: np.ndarray,
    bearing: np.ndarray,
    up: np.ndarray,
) -> Plane | None:
    """None if the points lie along one edge only, about which the plane could turn freely."""
    near = on > _ON
    points, weights = rim.points[near], (on * on * weights)[near]
    if np.ptp(bearings(points, up)) < _LEAST_SPREAD * np.ptp(bearing):
        return None
    middle = weights @ points / weights.sum()
    spread = (points - middle).T * weights @ (points - middle) / weights.sum()
    if abs(normal @ up) < _UPRIGHT:
        spread += _STAY_UPRIGHT * np.outer(up, up)
    return Plane.through(middle, np.linalg.eigh(spread)[1][:, 0])
