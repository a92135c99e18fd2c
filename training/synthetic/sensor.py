"""A stereo depth camera that sees through glass, with a RealSense D435's kind of faults."""

import cv2
import numpy as np

from transparent_perception.training.synthetic.render import Truth

_NEAREST, _FARTHEST = 0.3, 10.0  # metres
_NOISE = 0.003  # metres at 1 m; it grows with depth squared
_LOST = {"anywhere": 0.02, "behind panes": 0.2, "on objects": 0.55}  # shares of the pixels


def sense_depth(truth: Truth, rng: np.random.Generator) -> np.ndarray:
    """(H, W) float32 metres in whole millimetres, 0 where it measures nothing."""
    depth = truth.behind
    height, width = depth.shape

    def blotches(size: int) -> np.ndarray:
        coarse = rng.standard_normal((height // size + 2, width // size + 2), np.float32)
        return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)

    lost = np.where(truth.depth < depth - 1e-4, _LOST["behind panes"], _LOST["anywhere"])
    lost[truth.instances > 0] = _LOST["on objects"]
    chance = 1 / (1 + np.exp(-2 * blotches(14)))  # nearly even between 0 and 1
    # Just left of each nearer edge lies a band that only one of the two lenses sees.
    shadow = cv2.erode(depth, np.ones((1, 4), np.uint8), anchor=(0, 0)) < 0.85 * depth
    measured = (depth > _NEAREST) & (depth < _FARTHEST) & (chance > lost) & ~shadow
    return np.where(measured, np.round(depth + _NOISE * depth**2 * blotches(5), 3), np.float32(0))
