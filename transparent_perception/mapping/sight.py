"""A camera as a source of evidence."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from transparent_perception.geometry.camera import Camera
from transparent_perception.geometry.scene import Scene
from transparent_perception.mapping.bars import bars_of
from transparent_perception.mapping.beams import DIRECTIONS, beam_of, same_glass
from transparent_perception.mapping.doubts import FARTHEST, settle
from transparent_perception.mapping.evidence import Evidence, no_evidence
from transparent_perception.mapping.fan import SILL, Reading, fan_of, off_floor

_TYPICAL_RANGE = 3.0  # at which glass of unknown range is tested for being too high to matter
_HEIGHTS = np.linspace(0.05, 0.95, 7)[:, None]  # along a post's span, where it is looked for
_FEWEST_UNPLACED = 4  # of a beam's rays: 8 degrees, which a door fills from 10 m
_SPECK = 2  # times as much of a post must be missing as is covered
_LEAF = 1.3  # metres beyond near_range, to which the edge of a door swings
EVERYWHERE = np.ones((1, 1), bool)


@dataclass(frozen=True)
class _Sight:
    scene: Scene
    camera: Camera
    showing: np.ndarray

    def at(self, seen: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, ...]:
        """For pixels that may be in view: flat glass, able to show glass, and the depth."""
        (height, width), (down, across) = self.scene.depth.shape, self.showing.shape
        places, showing = rows * width + columns, seen.copy()
        if not self.showing.all():
            showing &= self.showing[rows * down // height, columns * across // width]
        glass = self.scene.view.surfaces.take(places)
        return seen & glass, showing, seen * self.scene.depth.take(places)

    def look_for(
        self, least: np.ndarray, unsure: np.ndarray, places: np.ndarray, spans: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """By beam, `least` is the range before which its glass can't be, or else 0; and
        `unsure` says that the depth of its glass is not to be believed."""
        pose = np.asarray(self.camera.pose)
        offsets = places[:, :2] - pose[:2, 3]
        ranges, beams = np.hypot(*offsets.T), beam_of(offsets)
        beyond = least[beams] > ranges + 2 * same_glass(ranges)
        # From here on by height and post, since NumPy is slow along a short last axis.
        heights = spans[:, 0] - pose[2, 3] + _HEIGHTS * (spans[:, 1] - spans[:, 0])
        points = (pose[:2, :3].T @ offsets.T)[:, None] + pose[2, :3, None, None] * heights
        pixels = self.camera.pixels(points.transpose(1, 2, 0), self.scene.depth.shape)
        glass, showing, depth = self.at(*pixels)
        expected, depth = (
            points[2],
            np.where(glass & beyond, np.inf, depth * ~(glass & unsure[beams])),
        )
        # Glass that is unplaced, or nearer, may be this glass; glass well beyond it is other glass.
        maybe = glass & (depth < expected + same_glass(expected))
        if self.scene.view.depth is not None:
            showing &= depth > expected - same_glass(expected) / 2
        # A speck that has no range, where most of the post is plainly missing, is distant glass.
        specks = _SPECK * maybe.sum(0) < (showing & ~maybe).sum(0)
        there = (maybe & ((depth > 0) | ~specks)).any(0)
        return ~there & (showing.sum(0) >= 2), there


def evidence_of(
    scene: Scene,
    camera: Camera,
    robot_height: float,
    near_range: float,
    showing: np.ndarray = EVERYWHERE,
    source: str = "",
    walls: np.ndarray | None = None,
) -> Evidence:
    """Only glass under `robot_height` counts. A view blocked within `near_range` is unknown.

    `showing` is a grid over the frame, true where it could have shown glass. `walls` are a
    lidar's ranges by beam, for a camera without depth.
    """
    pose, sight = np.asarray(camera.pose), _Sight(scene, camera, showing)
    fan, height = fan_of(camera, scene.depth.shape), float(pose[2, 3])
    if not len(fan.beams):  # it looks straight down
        return no_evidence(source)
    heading, ahead, rises, seen = fan.heading, fan.beams, fan.rises, fan.pixels[0]
    surface, usable, depth = sight.at(*fan.pixels)  # each (beams, rises)
    reach = depth * fan.stretch
    heights = height + rises * np.where(reach > 0, reach, _TYPICAL_RANGE)
    glass = surface & (heights < robot_height)
    reading = Reading(glass, reach, heights)
    shares, unsure = settle(reading, scene, fan, pose, robot_height, walls)
    ranged, unranged = glass & (reach > 0), glass & (reach == 0)

    ranges = np.where(ranged, reach, np.inf).min(1).astype(float)
    errors = ranges * shares
    ranged &= reach < 1.1 * ranges[:, None]
    placed = unranged.sum(1) < np.maximum(ranged.sum(1), _FEWEST_UNPLACED)
    least = np.where(some := unranged.any(1), 0, ranges)
    if some.any():
        # A little beyond near_range, so that a robot that stays can see it to be gone.
        nearest = (near_range + 0.05) / (DIRECTIONS[ahead] @ heading)
        low, high = _bounds(unranged, seen & ~surface, reach, fan.floor(height), nearest)
        bounded = some & (low < FARTHEST)  # else its foot is hidden, and it may be anywhere
        least[bounded] = np.minimum(low, ranges)[bounded]
        low, high = low[~placed], high[~placed]
        ranges[~placed], errors[~placed] = low, high - np.minimum(low, FARTHEST)
        heights[~placed] = height + rises * np.minimum(low, FARTHEST)[:, None]
        ranged[~placed] = unranged[~placed]
    lowest = np.where(ranged, heights, robot_height).min(1).clip(0, robot_height)
    highest = np.where(ranged, heights, 0).max(1)
    # Glass that was put too far has the floor for its nearest depth, but is as tall as its mask.
    if (flat := np.isfinite(ranges) & (highest < SILL)).any():
        highest[flat] = height + np.where(glass[flat], rises, rises[0]).max(1) * ranges[flat]
    highest = highest.clip(lowest, robot_height)

    if scene.view.depth is None:
        open_view, free = usable.any(1), ranges
        bars = solids = np.empty((0, 2))
    else:
        open_view = (usable & (reach > near_range)).any(1)
        opaque = ~surface & (reach > 0) & off_floor(heights, reach)
        first_opaque = np.where(opaque & (heights < robot_height), reach, np.inf).min(1)
        free = np.minimum.reduce([ranges, first_opaque, (reach * usable).max(1)])
        met = np.isfinite(first_opaque)
        solids = pose[:2, 3] + DIRECTIONS[ahead[met]] * first_opaque[met, None]
        # As the sensor gave it, since masks spill over thin frames.
        sensed = scene.view.depth.take(fan.places) * fan.stretch
        above = seen & off_floor(height + rises * sensed, sensed)
        bars = pose[:2, 3] + bars_of(sensed, above, ahead, near_range + _LEAF)
    unknown = np.isinf(ranges) & (glass.any(1) | ~open_view)

    return Evidence(
        source,
        pose[:2, 3],
        heading,
        fan.by_beam(np.where(unknown, np.nan, ranges), np.nan),
        fan.by_beam(placed, True),
        fan.by_beam(errors, np.inf),
        fan.by_beam(np.column_stack([lowest, highest]).astype(float), 0),
        fan.by_beam(np.where(unknown | ~usable.any(1), 0, free), 0),
        partial(sight.look_for, fan.by_beam(least, 0), fan.by_beam(unsure, False)),
        bars=bars,
        solids=solids,
    )


def _bounds(
    glass: np.ndarray,
    other: np.ndarray,
    reach: np.ndarray,
    floor: np.ndarray,
    nearest: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest range of each beam's glass. Arguments are (beams, rises).

    It stands beyond what is seen under it, and before the floor that its lowest ray would meet.
    With nothing under it in view, it is taken to be at `nearest`.
    """
    lowest = glass.argmax(1)
    under = other & (np.arange(len(floor)) < lowest[:, None])
    measured = np.where(under, reach, 0).max(1)
    low = np.where(measured > 0, measured, np.where(under, floor, 0).max(1))
    return np.minimum(np.where(under.any(1), low, nearest), floor[lowest]), floor[lowest]
