"""Put what the robot sees on the building's map, and tell it what the map has around it."""

from collections.abc import Callable

import numpy as np

from transparent_perception.errors import UserError
from transparent_perception.mapping.building.cells import SPACING, fixed, settled
from transparent_perception.mapping.building.glimpse import Glimpse, sights_of, solids_of
from transparent_perception.mapping.building.journal import Journal
from transparent_perception.mapping.building.level import Level, as_points
from transparent_perception.mapping.building.stances import Stance, Waypoint
from transparent_perception.mapping.building.store import MapStore
from transparent_perception.mapping.building.walls import Walls
from transparent_perception.mapping.evidence import Evidence
from transparent_perception.mapping.memory import swept
from transparent_perception.mapping.posts import CONFIRMED, POST
from transparent_perception.messages.factory import Message, nanoseconds
from transparent_perception.messages.maps import decode_occupied
from transparent_perception.messages.poses import frame_name
from transparent_perception.pipeline.odometry import Fix
from transparent_perception.pipeline.transforms import TransformTree
from transparent_perception.settings import LocatorSettings

_EVERY, _COUNTS_AT_MOST = 0.195, 0.4  # seconds between one sensor's glimpses, and that one counts
_STALE_AFTER = 5.0  # seconds without a correction from localisation
_LATEST = 2.0  # seconds by which one camera may lag another; more is a step of the clock
_LONGEST_STEP = 1.0  # metres; after a longer gap, the robot may not have come straight
_RECALL_EVERY = 0.5  # metres
_RECALLED_BEYOND = 1.5  # metres beyond max_range, so that it is there before it could be seen
_RECALLED_ERROR = 1.0  # metres, so that any sighting is better
_AT_THE_DOORSTEP = 1.5  # metres


class Charting:
    """Call `follow` before `recalled` and `update`. The robot's poses are in the fixed frame."""

    def __init__(self, settings: LocatorSettings, transforms: TransformTree) -> None:
        frames = settings.map_frame, settings.fixed_frame
        self.store = MapStore(settings.map_frame, settings.map_file)

        def from_tf(robot: Fix) -> np.ndarray:
            try:
                return transforms.lately(*frames, round(robot.time * 1e9), _STALE_AFTER)
            except UserError as error:
                raise UserError(f"{error}; start localisation, or set map_frame") from error

        # Gives the pose from the fixed frame to the map's, or else a UserError.
        self.anchor_at: Callable[[Fix], np.ndarray] | None = from_tf if all(frames) else None
        self.jumps = True  # false for poses that have been corrected afterwards
        self.final_walls: Callable[[], Walls] | None = None  # of the map that SLAM ended with
        self.pose: Level | None = None  # the robot's on the map, while it is localised
        self.unlocated: str | None = None  # why it is not
        self._anchor, self._robot, self._time = Level(), Level(), 0.0
        self._anchored = -np.inf  # when
        self._glimpsed: dict[str, float] = {}  # when last, by source
        self._last: tuple[float, complex] | None = None  # the newest glimpse's time and place
        self._waypoint: tuple[Waypoint, Level] | None = None  # the newest, and the robot then
        self._recalled_at: complex | None = None  # on the map
        self._behind = False

    @property
    def fault(self) -> str | None:
        """Why a map that has a file is not being made or saved."""
        return self.store.fault or (self.unlocated if self.store.has_file else None)

    @property
    def stance(self) -> Stance | None:
        """`pose`, in a form that is corrected along with the map."""
        if not self.pose:
            return None
        waypoint, then = self._waypoint or (Waypoint(self.pose), self._robot)
        return Stance(waypoint, then.inverse @ self._robot)

    @property
    def lost_track(self) -> bool:
        """What was recalled before is no longer where the map has it."""
        return self._recalled_at is None

    def follow(self, robot: Fix) -> bool:
        """Whether it is time to recall what is around the robot."""
        self.pose, self._robot, self._time = None, Level.of(robot.pose), robot.time
        # A slower camera's frame must not take a correction of localisation back.
        late = 0 < self._anchored - robot.time < _LATEST
        try:
            if self.anchor_at:
                if not late:
                    self._anchor, self._anchored = Level.of(self.anchor_at(robot)), robot.time
                self.pose, self.unlocated = self._anchor @ self._robot, None
        except UserError as error:
            self.unlocated = f"Glass is not mapped: {error}."
        if self.pose is None:
            return False
        journal = self.store.journal
        remade = self._behind and not journal.is_behind
        if (self.jumps and journal.follow(self._anchor, self._robot, robot.time)) or remade:
            self._recalled_at = None
        self._behind = journal.is_behind
        return self._recalled_at is None or abs(self.pose.place - self._recalled_at) > _RECALL_EVERY

    def recalled(self, robot: Fix, settings: LocatorSettings) -> np.ndarray:
        """As posts, the fixed glass that has come within reach since the last call."""
        assert self.pose
        here, before, reach = self.pose.place, self._recalled_at, settings.max_range
        reach += _RECALLED_BEYOND
        cells, self._recalled_at = self.store.journal.building.glass.around(here, reach), here
        ranges = abs(cells["place"] - here)
        chosen = fixed(cells) & (ranges < reach)
        if before is None:  # it has not seen the door that it stands at
            chosen |= settled(cells) & (cells["gone"] == 0) & (ranges < _AT_THE_DOORSTEP)
        else:
            chosen &= abs(cells["place"] - before) >= reach
        cells = cells.compress(chosen)
        places = cells["place"][:, None] + cells["along"][:, None] * (-SPACING / 2, SPACING / 2)
        posts = np.zeros(places.size, POST)
        posts["place"][:, :2] = as_points(self._anchor.inverse(places.ravel()))
        posts["place"][:, 2], posts["span"] = robot.pose[2, 3], np.repeat(cells["span"], 2, axis=0)
        posts["placed"] = posts["recalled"] = True
        posts["error"], posts["sightings"], posts["seen"] = _RECALLED_ERROR, CONFIRMED, robot.time
        return posts

    def update(self, evidence: Evidence, seen: np.ndarray, settings: LocatorSettings) -> None:
        """`seen` is the range of believable glass, by beam."""
        since = abs(self._time - self._glimpsed.get(evidence.source, self._time - 2 * _EVERY))
        if self.pose and since >= _EVERY:
            seconds = min(since, _COUNTS_AT_MOST) if evidence.source in self._glimpsed else _EVERY
            self._glimpsed[evidence.source] = self._time
            sights = sights_of(evidence, seen, settings.near_range)
            glimpse = Glimpse(
                seconds,
                complex(*evidence.origin),
                *sights,
                self._step(),
                swept(settings),
                solids=solids_of(evidence),
            )
            self._waypoint = self.store.journal.add(glimpse, self.pose), self._robot
        if self.final_walls and self.store.journal.wants_walls:
            self.store.journal.fit_to(self.final_walls())
        self.store.journal.catch_up()

    def add_slam_map(self, grid: Message) -> None:
        """An `OccupancyGrid`, which is of use just after a loop has closed."""
        journal, drawn = self.store.journal, nanoseconds(grid.header.stamp) / 1e9
        if journal.could_show_loop(drawn) and frame_name(grid.header.frame_id) == self.store.frame:
            journal.fit_to(Walls(decode_occupied(grid)))

    def open_door(self, place: complex) -> None:
        """In the floor frame."""
        if self.pose:
            self.store.journal.add(Glimpse(opened=place), self.pose)

    def shift(self, shift: np.ndarray) -> None:
        """The fixed frame has jumped, by this pose from what it was to what it is."""
        self.store.journal.shift(Level.of(shift))
        self._last, self._waypoint, self._anchored = None, None, -np.inf

    def change_file(self, file: str) -> bool:
        """Whether the map is now another."""
        if changed := self.store.change_file(file):
            self._recalled_at = self._last = self._waypoint = None
        return changed

    def start(self, journal: Journal) -> None:
        """With another map."""
        self.store.journal = journal
        self._recalled_at = self._last = self._waypoint = None

    def _step(self) -> complex:
        """Where the robot was at the last glimpse, in the floor frame."""
        if self._last and 0 < self._last[0] - self._time < _LATEST:
            return 0j  # this frame is from a slower camera, and the robot has been farther
        last, self._last = self._last, (self._time, self._robot.place)
        came_from = self._robot.inverse(last[1]) if last else 0j
        return came_from if abs(came_from) < _LONGEST_STEP else 0j
