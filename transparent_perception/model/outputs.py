"""The graph's outputs for one frame."""

from typing import NamedTuple

import numpy as np


class Outputs(NamedTuple):
    """Fields are named as the graph's outputs are. (H, W) is the canvas; (h, w) is smaller."""

    labels: np.ndarray  # (H, W) uint8
    confidence: np.ndarray  # (h, w) uint8: the likeliest class's probability, to 255
    masks: np.ndarray  # (queries, h, w) float32 logits
    scores: np.ndarray  # (queries,) float32
    votes: np.ndarray  # (queries, classes) float32: mean class probabilities inside each mask


def overlaps(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of (A, h, w) and (B, h, w) logits: shared cells (A, B), and areas (A, 1) and (1, B)."""
    a, b = ((m > 0).reshape(-1, m.shape[1] * m.shape[2]).astype(np.float32) for m in (first, second))
    return a @ b.T, a.sum(1)[:, None], b.sum(1)[None]
