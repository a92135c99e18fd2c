"""What a lidar adds to a camera's evidence.

Its rays pass through glass, but meet the frame on either side, and come back from the glass itself
where they meet it squarely.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from transparent_perception.geometry.camera import Camera
from transparent_perception.mapping.beams import (
    ANGLES,
    BEAM,
    BEAMS,
    Discs,
    beam_of,
    same_glass,
    without_gaps,
)
from transparent_perception.mapping.evidence import Evidence
from transparent_perception.mapping.pitch import Pitch
from transparent_perception.mapping.posts import RADIUS

_FEWEST_BEAMS, _END_BEAMS = 4, 12  # of a pane; and that give its direction at an end
_INSIDE, _OUTSIDE = np.radians(1.0), np.radians(3.0)  # of a mask's edge, where its frame may be
# Of the camera's errors, within which a hit may be of the pane; and before its pitch is corrected.
_ERRORS, _UNLEVELLED = 1.5, 3.5
_SQUARELY = np.radians(5)  # glass sends a ray back within a few degrees of its normal
_ON_GLASS = 0.03  # of the range, for a glint
_BOTH_ENDS, _ONE_END = 0.02, 0.04  # the error that is left, as a share of the range
_OVER_WALL, _MOSTLY = 1.3, 0.8  # times the lidar's range, in this share of a pane's beams
_RAY_GAP = 0.15  # metres between two hits, that are taken for one wall


def walls_of(hits: np.ndarray, camera: Camera) -> np.ndarray:
    """By beam from the camera, the range of the first hit. `hits` are (N, 2) in the floor frame."""
    pose = np.asarray(camera.pose)
    offsets = hits - pose[:2, 3]
    return without_gaps(Discs(offsets[offsets @ pose[:2, 2] > 0], RADIUS).nearest(), _RAY_GAP)


def with_lidar(
    evidence: Evidence, hits: np.ndarray, walls: np.ndarray | None, pitch: Pitch
) -> Evidence:
    """`walls` are given for a plain camera, which has no depth of its own. `pitch` is its own."""
    plain = walls is not None
    offsets = hits - evidence.origin
    offsets = offsets[offsets @ evidence.heading > 0]
    facing = np.arctan2(evidence.heading[1], evidence.heading[0])
    angles = _turned(ANGLES, facing)
    bearings, lengths = _turned(np.arctan2(*offsets.T[::-1]), facing), np.hypot(*offsets.T)
    if plain:
        evidence = _levelled(evidence, pitch, angles, bearings, lengths)
    ranges, errors, placed = evidence.ranges.copy(), evidence.errors.copy(), evidence.placed.copy()
    glints = np.zeros(BEAMS, bool)
    for beams in _panes(evidence, angles):
        own = angles[beams]
        if walls is not None and _is_over_wall(ranges[beams], walls[beams]):
            nearest = np.minimum(ranges, walls)[beams]
            errors[beams] += ranges[beams] - nearest
            ranges[beams], placed[beams] = nearest, False
        elif plain or not placed[beams[0]]:
            anchors = [*_frame_hits(evidence, beams, own, bearings, lengths, _ERRORS).values()]
            if len(anchors) >= 2 - placed[beams[0]]:
                guess = 1 / ranges[beams] * placed[beams]
                ranges[beams] = _through(own, guess, bearings[anchors], lengths[anchors])
                errors[beams] = ranges[beams] * (_BOTH_ENDS if len(anchors) > 1 else _ONE_END)
                placed[beams] = True
        glints[beams] = placed[beams[0]] and _glints(own, ranges[beams], bearings, lengths)
    free = np.where(np.isfinite(ranges) & plain & (evidence.free > 0), ranges, evidence.free)
    evidence = replace(
        evidence, ranges=ranges, errors=errors, placed=placed, glints=glints, solids=hits
    )
    return evidence if walls is None else _with_walls(evidence, free, walls)


def _levelled(
    evidence: Evidence, pitch: Pitch, angles: np.ndarray, bearings: np.ndarray, lengths: np.ndarray
) -> Evidence:
    """With the error taken off that all the camera's floor lines share."""
    ends: dict[int, int] = {}
    for beams in _panes(evidence, angles):
        if evidence.placed[beams[0]]:
            ends |= _frame_hits(evidence, beams, angles[beams], bearings, lengths, _UNLEVELLED)
    hits, ranges = [*ends.values()], evidence.ranges.copy()
    pitch.learn(ranges[[*ends]], lengths[hits], bearings[hits])
    glass = np.isfinite(ranges) & evidence.placed
    ranges[glass] = pitch.corrected(ranges[glass], angles[glass])
    return replace(evidence, ranges=ranges)


def _turned(angles: np.ndarray, facing: float) -> np.ndarray:
    return np.asarray((angles - facing + np.pi) % (2 * np.pi) - np.pi)


def _panes(evidence: Evidence, angles: np.ndarray) -> Iterator[np.ndarray]:
    """The beams of each unbroken piece of glass, from right to left."""
    beams = np.argsort(angles)
    beams = beams[np.isfinite(evidence.ranges[beams])]
    ranges, placed = evidence.ranges[beams], evidence.placed[beams]
    apart = (np.diff(angles[beams]) > 1.5 * BEAM) | (placed[1:] != placed[:-1])
    apart |= placed[1:] & (abs(np.diff(ranges)) > same_glass(ranges[1:]))
    pieces = np.split(beams, np.flatnonzero(apart) + 1)
    return (piece for piece in pieces if len(piece) >= _FEWEST_BEAMS)


def _is_over_wall(ranges: np.ndarray, walls: np.ndarray) -> bool:
    """The camera has taken a window's sill for the floor line, and so has put it too far."""
    return bool((_OVER_WALL * walls < ranges).mean() > _MOSTLY)


def _frame_hits(
    evidence: Evidence,
    beams: np.ndarray,
    own: np.ndarray,
    bearings: np.ndarray,
    lengths: np.ndarray,
    within: float,
) -> dict[int, int]:
    """By each end's beam, the hit nearest to the edge, of those about as far as the pane."""
    found = {}
    for end, outwards in ((0, -1), (-1, 1)):
        beam = beams[end]
        if np.isnan(evidence.ranges[(beam + outwards) % BEAMS]):
            continue  # the view ends here, and not the pane
        guess, error = evidence.ranges[beam], evidence.errors[beam]
        if evidence.placed[beam]:
            possible = abs(lengths - guess) < within * error
        else:
            possible = (lengths > guess - same_glass(guess)) & (lengths < 1.1 * (guess + error))
        out = outwards * (bearings - own[end])
        if len(near := np.flatnonzero(possible & (out > -_INSIDE) & (out < _OUTSIDE))):
            # What shows through the glass, just inside its edge, is farther than the frame.
            near = near[np.argsort(abs(out[near] - BEAM))[:3]]
            found[beam] = int(near[np.argsort(lengths[near])[(len(near) - 1) // 2]])
    hits = [*found.values()]
    if len(hits) > 1 and bearings[hits[1]] - bearings[hits[0]] <= BEAM:
        found.popitem()
    return found


def _through(
    own: np.ndarray, guess: np.ndarray, bearings: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """Ranges at the bearings `own`, from the inverse ranges `guess`, made to meet the hits."""
    # The frame lies a little outside the glass, which at a slant is centimetres nearer or farther.
    ends = (np.argsort(abs(own - bearing))[:_END_BEAMS] for bearing in bearings)
    at_hits = np.array(
        [
            np.polyfit(own[end] - at, guess[end], 1)[1]
            for end, at in zip(ends, bearings, strict=True)
        ]
    )
    if len(bearings) == 1:
        return np.asarray(lengths * at_hits / guess)
    # One plane's inverse range differs from another's by a sinusoid.
    (right, left), (at_right, at_left) = bearings, 1 / lengths - at_hits
    own = own.clip(right - _INSIDE, left + _INSIDE)
    change = at_right * np.sin(left - own) + at_left * np.sin(own - right)
    inverse = guess + change / np.sin(left - right)
    return np.asarray(1 / np.maximum(inverse, 0.5 / lengths.max()))


def _glints(own: np.ndarray, ranges: np.ndarray, bearings: np.ndarray, lengths: np.ndarray) -> bool:
    """Whether rays come back from the pane where they meet it squarely, and only there."""
    square = own[ranges.argmin()]
    if not own[0] + _INSIDE < square < own[-1] - _INSIDE:
        return False
    inside = (bearings > own[0] + _INSIDE) & (bearings < own[-1] - _INSIDE)
    on = inside & (abs(lengths / np.interp(bearings, own, ranges) - 1) < _ON_GLASS)
    squarely = abs(bearings - square) < _SQUARELY
    return bool(on.any() and not (on & ~squarely).any() and np.ptp(own) > 3 * _SQUARELY)


def _with_walls(evidence: Evidence, free: np.ndarray, walls: np.ndarray) -> Evidence:
    """A plain camera now knows how far the way is free, and what glass is hidden."""

    def look_for(places: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gone, there = evidence.look_for(places, spans)
        towards = places[:, :2] - evidence.origin
        return gone & (walls[beam_of(towards)] > np.hypot(*towards.T) + 2 * RADIUS), there

    return replace(evidence, free=np.minimum(free, walls), look_for=look_for)
