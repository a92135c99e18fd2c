"""Posters of glassware, which no arm should reach for."""

import string

import cv2
import numpy as np

from transparent_perception.datasets.labels import MOST_CLASSES, NOT_AN_OBJECT
from transparent_perception.training.data.augment import View
from transparent_perception.training.data.facades import Facade
from transparent_perception.training.data.faults import Rng

_LETTERS = list(string.ascii_letters + string.digits + 10 * " ")


def poster_size(view: View, rng: Rng) -> tuple[int, int]:
    """In pixels, for the photo that goes on it."""
    side = min(view.labels.shape) * rng.uniform(0.3, 0.65)
    return int(side * rng.uniform(0.65, 1.1)) + 1, int(side) + 1


def with_poster(around: View, photo: np.ndarray, rng: Rng) -> View:
    """Where it may hang on glass, it is taught only as no object."""
    sheet, (height, width) = _printed(photo, rng), around.labels.shape
    middle, half = rng.uniform(-0.3, 0.3, 2) * (1, height / width), np.array(sheet.shape[1::-1]) / 2
    area = np.concatenate([middle - half / width, middle + half / width])
    facade = Facade(around.labels.shape, rng)
    cover = facade.cover(area)
    # Ink is neither black nor brighter than the room's light.
    white = np.percentile(around.image[::4, ::4], 95) * rng.uniform(0.8, 1.05)
    black = white * rng.uniform(0.03, 0.2)
    lit = cv2.convertScaleAbs(facade.showing(sheet, area), None, (white - black) / 255, black)
    hidden = cover > 0.5
    # The values between these two all say that no pane is there.
    bare = (around.labels == 0) | (around.labels >= MOST_CLASSES) & (around.labels < NOT_AN_OBJECT)
    return View(
        cv2.blendLinear(lit, around.image, cover, 1 - cover),
        np.where(hidden, np.uint8(NOT_AN_OBJECT) * ~bare, around.labels),
        around.masks * ~hidden,
    )


def _printed(photo: np.ndarray, rng: Rng) -> np.ndarray:
    """With margins, lines of text, and often a frame."""
    side = photo.shape[0]
    top, bottom, beside = (side * rng.uniform(0, (0.25, 0.25, 0.08))).astype(int).tolist()
    paper = rng.uniform(200, 255) * np.ones(3) if rng.random() < 0.5 else rng.uniform(0, 255, 3)
    sheet = cv2.copyMakeBorder(
        photo, top, bottom, beside, beside, cv2.BORDER_CONSTANT, value=paper.tolist()
    )
    ink = ((paper + 128) % 256).tolist()
    for row in np.array([0.12, 0.86, 0.96])[rng.permutation(3)[: rng.integers(1, 4)]]:
        words, font = "".join(rng.choice(_LETTERS, rng.integers(5, 14))), int(rng.integers(2, 5))
        scale = sheet.shape[1] * rng.uniform(0.6, 0.9) / (20 * len(words))
        start = sheet.shape[1] // 12, int(row * sheet.shape[0])
        cv2.putText(sheet, words, start, font, scale, ink, max(int(2.5 * scale), 1), cv2.LINE_AA)
    bar, shade = max(int(side * rng.uniform(-0.02, 0.04)), 0), 3 * [rng.uniform(0, 200)]
    return cv2.copyMakeBorder(sheet, bar, bar, bar, bar, cv2.BORDER_CONSTANT, value=shade)
