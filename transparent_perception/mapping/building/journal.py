"""The building's map with its last minutes of glimpses, which follow corrections of localisation.

A jump of the robot on the map is one of three things. Either what it saw just before was put in the
wrong place, and moves along; or a loop has closed, and is bent shut; or the robot has now gone
astray, and what it sees will move when it is found again. Bending is a guess, which the walls of
SLAM's corrected map put right.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from transparent_perception.mapping.building.cells import Building
from transparent_perception.mapping.building.glimpse import Glimpse
from transparent_perception.mapping.building.level import Level
from transparent_perception.mapping.building.stances import Waypoint
from transparent_perception.mapping.building.walls import Walls
from transparent_perception.mapping.building.weighing import weighed

_CHAPTER, _CHAPTERS = 100, 30  # glimpses between two kept maps; in all, ten minutes of one camera
_AT_ONCE = 3  # glimpses that are weighed for one frame, while the map is made again
_FITTED_AT_ONCE = 6  # the same, while they are laid on SLAM's walls
_JUMP = 0.2  # metres; smaller corrections are a localiser's jitter
_LEVER = 2.0  # metres, at which a correction's turn is measured
_SHORT_STRETCH = 10.0  # metres; a pose that was driven on for longer is taken to have been right
_LONGEST_SPELL = 50.0  # metres of being astray, after which a jump back is chance
_DRIFT = 0.02  # of the distance driven
_SHORTEST_LOOP, _LOOP_GAP = 20.0, 5.0  # metres; between its ends, within which it can close
_NOTICED_AFTER = 1.0  # seconds from the scan that closes a loop to the frame that shows the jump
_PROBATION = 60.0  # seconds after a jump, for which the map from before it is the one to save


@dataclass
class _Entry:
    glimpse: Glimpse
    waypoint: Waypoint
    driven: float  # metres, since the start
    before: Building | None = None  # the map, at the start of a chapter

    @property
    def pose(self) -> Level:
        return self.waypoint.pose


@dataclass(frozen=True)
class _Departure:
    """A jump, as it is needed to take it back."""

    anchor: Level  # before it
    driven: float
    bent: list[tuple[_Entry, Level]]


@dataclass
class _Drift:
    """The way that led to a jump, until it has been laid on walls that explain the jump."""

    entries: list[_Entry]
    drifted: list[Level]  # their poses before the jump, from which only walls can lead to `end`
    end: Level  # where the last of them should be
    within: float  # metres
    time: float
    walls: Walls | None = None  # that are being tried, or were last
    fitting: Iterator[Level] | None = None
    poses: list[Level] = field(default_factory=list)


class Journal:
    """An anchor is the pose from the fixed frame to the map's."""

    def __init__(self, building: Building | None = None) -> None:
        self.building = self._working = building or Building()
        self._exploring = building is None  # else SLAM is over, and no loop closes
        self._entries: list[_Entry] = []
        self._weighed = 0  # of the entries, into `_working`
        self._anchor: Level | None = None
        self._driven = self._stretch_from = 0.0
        self._stretch = 0  # the first entry since the pose was last put in doubt
        self._departure: _Departure | None = None
        self._trusted: tuple[Building, float] | None = None  # and the time of the jump
        self._drift: _Drift | None = None

    @property
    def trusted(self) -> Building:
        return self._trusted[0] if self._trusted else self.building

    def trust(self) -> None:
        """Someone vouches for the robot's pose."""
        self._trusted = None

    @property
    def is_behind(self) -> bool:
        """The map is being made again, after a correction."""
        return self._working is not self.building

    @property
    def wants_walls(self) -> bool:
        """A loop may have closed, and no map of SLAM's that shows it is at hand."""
        return bool(self._drift and not self._drift.fitting)

    def could_show_loop(self, drawn: float) -> bool:
        """Whether walls are wanted, and a map that was drawn at this time is new enough."""
        return bool(self._drift and self.wants_walls and drawn > self._drift.time - _NOTICED_AFTER)

    def fit_to(self, walls: Walls) -> None:
        if (drift := self._drift) and not drift.fitting and walls is not drift.walls:
            drift.walls, drift.poses = walls, []
            solids = (entry.glimpse.solids for entry in drift.entries)
            drift.fitting = walls.followed(zip(drift.drifted, solids, strict=True))

    def follow(self, anchor: Level, robot: Level, time: float) -> bool:
        """Whether localisation has jumped. `robot` is in the fixed frame."""
        old, self._anchor = self._anchor or anchor, anchor
        if self._trusted and abs(time - self._trusted[1]) > _PROBATION:
            self._trusted = None
        if (drift := self._drift) and not drift.fitting and abs(time - drift.time) > _PROBATION:
            self._drift = None
        if (size := _apart(old, anchor, robot)) < _JUMP:
            return False
        self._trusted = self._trusted or (self.building, time)
        left, stretch = self._departure, self._entries[self._stretch :]
        astray_for = self._driven - left.driven if left else np.inf
        near = min(_JUMP + _DRIFT * astray_for, size / 2)
        if left and astray_for < _LONGEST_SPELL and _apart(left.anchor, anchor, robot) < near:
            self._place([*_moved(stretch, anchor @ old.inverse), *left.bent])
            self._departure = self._trusted = self._drift = None
            self._stretch, self._stretch_from = len(self._entries), -np.inf
        elif self._driven - self._stretch_from < _SHORT_STRETCH:
            self._place(_moved(stretch, anchor @ old.inverse))
            self._departure = left or _Departure(old, self._driven, [])
            if self._drift:
                self._drift.end, self._drift.walls = anchor @ old.inverse @ self._drift.end, None
        else:
            if self._exploring and stretch:
                end = anchor @ old.inverse @ stretch[-1].pose
                self._drift = _Drift(
                    stretch, [e.pose for e in stretch], end, min(_JUMP, size / 2), time
                )
            loop = _loop(stretch, size) if self._exploring else []
            self._departure = _Departure(old, self._driven, [(e, e.pose) for e in stretch])
            self._place(_bent(loop, anchor @ old.inverse))
            self._trusted = None if loop else self._trusted
            self._stretch, self._stretch_from = len(self._entries), self._driven
        return True

    def shift(self, shift: Level) -> None:
        """The fixed frame has jumped, by this pose from what it was to what it is."""
        self._anchor = self._anchor and self._anchor @ shift.inverse
        if left := self._departure:
            self._departure = _Departure(left.anchor @ shift.inverse, left.driven, left.bent)

    def add(self, glimpse: Glimpse, pose: Level) -> Waypoint:
        self._driven += abs(glimpse.came_from)
        self._entries.append(_Entry(glimpse, Waypoint(pose), self._driven))
        if len(self._entries) > _CHAPTER * _CHAPTERS and self._weighed > _CHAPTER:
            del self._entries[:_CHAPTER]
            self._weighed, self._stretch = (
                self._weighed - _CHAPTER,
                max(self._stretch - _CHAPTER, 0),
            )
        return self._entries[-1].waypoint

    def catch_up(self, *, fully: bool = False) -> None:
        """Weighs some waiting glimpses. `building` changes once none is left."""
        self._fit(None if fully else _FITTED_AT_ONCE)
        for entry in self._entries[self._weighed : None if fully else self._weighed + _AT_ONCE]:
            if self._weighed % _CHAPTER == 0:
                entry.before = self._working
            self._working = weighed(self._working, entry.glimpse, entry.pose)
            self._weighed += 1
        if self._weighed == len(self._entries):
            self.building = self._working

    def _fit(self, count: int | None) -> None:
        if not ((drift := self._drift) and drift.fitting):
            return
        drift.poses += islice(drift.fitting, count)
        if len(drift.poses) == len(drift.entries):
            drift.fitting = None
            # A map from before the loop closed, or of another place, leads elsewhere.
            if _apart(drift.poses[-1], drift.end, Level()) < drift.within:
                self._place(list(zip(drift.entries, drift.poses, strict=True)))
                self._drift = self._trusted = None

    def _place(self, poses: list[tuple[_Entry, Level]]) -> None:
        moved = {id(entry) for entry, pose in poses if pose != entry.pose}
        for entry, pose in poses:
            entry.waypoint.pose = pose
        first = next((i for i, e in enumerate(self._entries) if id(e) in moved), self._weighed)
        if first < self._weighed:
            self._weighed = first - first % _CHAPTER
            self._working = self._entries[self._weighed].before or self._working


def _apart(first: Level, second: Level, robot: Level) -> float:
    """Metres by which two anchors disagree about what is around the robot."""
    return abs(first(robot.place) - second(robot.place)) + _LEVER * abs(first.turn - second.turn)


def _moved(entries: list[_Entry], correction: Level) -> list[tuple[_Entry, Level]]:
    return [(entry, correction @ entry.pose) for entry in entries]


def _loop(stretch: list[_Entry], jump: float) -> list[_Entry]:
    """The entries since the robot was last here, if drift along them explains the jump."""
    if not stretch:
        return []
    last = stretch[-1]
    gaps = [
        abs(entry.pose.place - last.pose.place)
        for entry in stretch
        if last.driven - entry.driven > max(_SHORTEST_LOOP, jump / _DRIFT)
    ]
    return stretch[int(np.argmin(gaps)) :] if min(gaps, default=np.inf) < _LOOP_GAP else []


def _bent(loop: list[_Entry], correction: Level) -> list[tuple[_Entry, Level]]:
    """The correction's turn is spread along the way, and then the shift that is left."""
    if not loop:
        return []
    places, driven = np.array([e.pose.place for e in loop]), np.array([e.driven for e in loop])
    shares = (driven - driven[0]) / (driven[-1] - driven[0])
    turns = np.exp(1j * shares * np.angle(correction.turn))
    bent = places[0] + np.cumsum(np.diff(places, prepend=places[0]) * turns)
    bent += shares * (correction(places[-1]) - bent[-1])
    return [
        (entry, Level(complex(place), complex(entry.pose.turn * turn)))
        for entry, place, turn in zip(loop, bent, turns, strict=True)
    ]
