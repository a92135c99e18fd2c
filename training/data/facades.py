"""A made-up upright plane in a view. Lengths on it are in widths of the view, from its middle."""

import cv2
import numpy as np

from transparent_perception.training.data.faults import Rng

_SHIFT = 4  # bits of a corner's coordinates that are a fraction of a pixel


class Facade:
    """It is seen aslant, by a camera that is not held level. An area is x0, y0, x1, y1."""

    def __init__(self, shape: tuple[int, ...], rng: Rng) -> None:
        self._shape, (height, width) = shape, shape
        roll = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 14), width)
        roll[:, 2] = width / 2, height / 2
        slant = np.eye(3)
        slant[2, :2] = rng.uniform(-0.28, 0.28, 2)  # the horizon stays beyond the widest wall
        self._to_pixels = np.vstack([roll, (0, 0, 1)]) @ slant

    def cover(self, area: np.ndarray) -> np.ndarray:
        """(H, W) float32: how much of each pixel it covers."""
        corners = cv2.perspectiveTransform(
            area[[[[0, 1], [2, 1], [2, 3], [0, 3]]]], self._to_pixels
        )
        points, drawn = (corners * 2**_SHIFT).astype(np.int32), np.zeros(self._shape, np.uint8)
        cv2.fillConvexPoly(drawn, points, 255, cv2.LINE_AA, _SHIFT)
        return drawn / np.float32(255)

    def showing(self, picture: np.ndarray, area: np.ndarray) -> np.ndarray:
        """An image of the view's size, with `picture` stretched over the area."""
        scales = (area[2:] - area[:2]) / picture.shape[1::-1]
        to_area = np.vstack([np.column_stack([np.diag(scales), area[:2]]), (0, 0, 1)])
        return cv2.warpPerspective(
            picture, self._to_pixels @ to_area, self._shape[::-1], borderMode=cv2.BORDER_REPLICATE
        )
