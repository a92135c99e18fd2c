"""Poses of the robot on the map, which later corrections of localisation move."""

from dataclasses import dataclass

from transparent_perception.mapping.building.level import Level


@dataclass(eq=False)
class Waypoint:
    """Where a glimpse was taken. The journal changes it."""

    pose: Level


@dataclass(frozen=True)
class Stance:
    """Where the robot was a moment after a waypoint, by odometry."""

    waypoint: Waypoint
    step: Level

    @property
    def pose(self) -> Level:
        return self.waypoint.pose @ self.step
