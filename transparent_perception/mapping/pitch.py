"""The error of a plain camera's pitch, as a lidar shows it.

A bracket that is a degree off puts every floor line off by the same inverse distance ahead: by a
tenth at 3 m, from 0.5 m up. The height of a building's rails has nearly the same effect.
"""

from collections import deque

import numpy as np

_KEPT = 100  # comparisons: some seconds' worth, so that a passer-by is outvoted
_MOST_FARTHER = 2.0  # times a range, since one beyond the horizon would be negative


class Pitch:
    """Bearings are from the camera's heading."""

    def __init__(self) -> None:
        self._offsets: deque[float] = deque(maxlen=_KEPT)
        self._usual = 0.0

    def learn(self, seen: np.ndarray, true: np.ndarray, bearings: np.ndarray) -> None:
        """From the camera's ranges of some frames, and the lidar's."""
        if len(seen):
            self._offsets.extend((1 / true - 1 / seen) / np.cos(bearings))
            middle = np.sort(self._offsets)[
                [(len(self._offsets) - 1) // 2, len(self._offsets) // 2]
            ]
            self._usual = min(middle, key=abs)

    def corrected(self, ranges: np.ndarray, bearings: np.ndarray) -> np.ndarray:
        shares = 1 + self._usual * np.cos(bearings) * ranges
        return np.asarray(ranges / np.maximum(shares, 1 / _MOST_FARTHER))
