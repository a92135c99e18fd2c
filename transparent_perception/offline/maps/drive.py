"""What is made of a bag's whole drive: its map, its moments and its mistakes."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from transparent_perception.errors import UserError
from transparent_perception.mapping.building.cells import Building
from transparent_perception.mapping.building.journal import Journal
from transparent_perception.mapping.building.walls import Walls
from transparent_perception.offline.doubtful import Doubt
from transparent_perception.offline.maps.mistakes import contradicted
from transparent_perception.offline.maps.moments import Moments
from transparent_perception.offline.maps.trajectory import Anchors
from transparent_perception.offline.options import MapOptions
from transparent_perception.offline.reports.drives import drive_section
from transparent_perception.pipeline.locating import Located, Locator
from transparent_perception.pipeline.odometry import Fix
from transparent_perception.segmenting.model.classes import GlassClass


class Drive:
    """It is mapped by the corrected `poses` if there are any; else in `map_frame` if the bag has
    that; else by odometry."""

    def __init__(
        self, locator: Locator, classes: Sequence[GlassClass], options: MapOptions, among: int
    ) -> None:
        self._locator, self._classes = locator, classes
        self.moments = Moments(classes, among)
        self._chart, settings = locator.glass.chart, locator.settings
        self._from_tf, self.frame = self._chart.anchor_at, settings.map_frame
        self._chart.start(Journal(options.start))
        if onto := options.onto:
            self._chart.final_walls = functools.cache(lambda: Walls(onto.occupied()))
        if options.poses is not None:
            frames = settings.fixed_frame, options.poses_of or settings.floor_frame
            self._chart.anchor_at = Anchors(options.poses, locator.transforms, *frames)
            self._chart.jumps = False
        elif self._from_tf and options.start is None:
            self._chart.anchor_at, self.frame = self._until_localised, settings.fixed_frame

    @property
    def building(self) -> Building:
        self._chart.store.journal.catch_up(fully=True)
        return self._chart.store.journal.building

    @property
    def by_odometry(self) -> bool:
        return self._chart.anchor_at == self._until_localised

    @property
    def unmapped(self) -> str | None:
        """Why no frame of it is on the map."""
        return None if self.moments.path else self._chart.unlocated or "No frame could be placed."

    def add(self, located: Located, time: int) -> None:
        stance = self._chart.stance if located.surroundings else None
        self.moments.place(located, stance, time, self._locator.settings)

    def mistakes(self, count: int) -> list[Doubt]:
        return contradicted(self.moments, self.building, self._classes, count)

    def section(self, name: str, first: int, spells: list[dict[str, Any]]) -> dict[str, Any]:
        return drive_section(name, self.frame, self.building, self.moments, first, spells)

    def _until_localised(self, robot: Fix) -> np.ndarray:
        assert self._from_tf
        try:
            anchor = self._from_tf(robot)
        except UserError:
            return np.eye(4)
        self._chart.anchor_at, self.frame = self._from_tf, self._locator.settings.map_frame
        self._chart.start(Journal())
        self.moments.leave_frame()
        return anchor
