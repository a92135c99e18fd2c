"""Fit a frame to the network's canvas, for training and inference alike."""

import cv2
import numpy as np

# Bilinear sampling reads two pixels an axis, so shrinking by much more than two skips detail.
# Halving first is five times faster than INTER_AREA. 2.6 lets 720p through in one step.
_LARGEST_STEP = 2.6


def fit(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Stretch an (H, W) or (H, W, 3) image to `size`, which is (width, height)."""
    while (current := (image.shape[1], image.shape[0])) != size:
        step = [
            (now + 1) // 2 if now > _LARGEST_STEP * goal else goal
            for now, goal in zip(current, size, strict=True)
        ]
        image = cv2.resize(image, step, interpolation=cv2.INTER_LINEAR)
    return image
