"""Random views of a labelled photo, as a robot's camera might have taken it."""

from dataclasses import dataclass

import cv2
import numpy as np

from transparent_perception.canvas import fit
from transparent_perception.datasets.folder import Sample
from transparent_perception.datasets.labels import ANYTHING, NOT_A_SURFACE
from transparent_perception.training.recipe import Source

Rng = np.random.Generator

_ZOOM = (0.7, 2.2)  # of objects, relative to their size on the full canvas
_MOST_ENLARGED = 1.6  # beyond this a crop shows only blur
_TRIES = 30  # crops, of which the one with least glass is taken
_STRETCH = (0.75, 1.33)  # 16:9 frames are squeezed this much on a 4:3 canvas


@dataclass(frozen=True)
class View:
    """A part of a photo at the size of a batch."""

    image: np.ndarray  # (H, W, 3) uint8
    labels: np.ndarray  # (H, W) uint8
    masks: np.ndarray  # (objects, H, W) uint8: the share of each pixel that is covered, to 255


def random_view(
    sample: Sample, size: tuple[int, int], canvas: tuple[int, int], source: Source, rng: Rng
) -> View:
    """A view of `size`. Objects keep about the size that they have on `canvas`."""
    image, labels, masks = sample.image, sample.labels, sample.masks
    if len(sample.ignored):
        labels = np.where(sample.ignored.any(0) & ~masks.any(0), np.uint8(ANYTHING), labels)
    masks = masks[masks.any((1, 2))]
    if len(masks) and rng.random() < 0.12:  # few photos show glassware that lies on its side
        turns = int(rng.integers(1, 4))
        image, labels = np.rot90(image, turns), np.rot90(labels, turns)
        masks = np.rot90(masks, turns, axes=(1, 2))

    whole = np.array(labels.shape[::-1])
    stretch = _log_uniform(*_STRETCH, rng) ** np.array([0.5, -0.5])
    if len(masks):
        rows, columns = np.nonzero(masks[rng.integers(len(masks))])
        middle = np.array([columns.mean(), rows.mean()])
        extent = np.array([np.ptp(columns), np.ptp(rows)])
        window = np.array(size) * whole.max() / max(canvas) * stretch / _log_uniform(*_ZOOM, rng)
        window = np.clip(
            window * max(1, (1.2 * extent / window).max(), size[0] / window[0] / _MOST_ENLARGED),
            1,
            whole,
        )
        corner = middle - window * rng.uniform(0.2, 0.8, 2)
    else:
        largest = min(3 * source.smallest_crop, 1) if source.avoid_glass else 1
        area = largest if rng.random() < 0.2 else _log_uniform(source.smallest_crop, largest, rng)
        window = np.clip(whole * area**0.5 * stretch, 1, whole)
        corners = (whole - window) * rng.random((_TRIES if source.avoid_glass else 1, 2))
        corner = min(corners, key=lambda corner: _glass_share(labels, corner, window))
    (x, y), (width, height) = np.clip(corner, 0, whole - window).astype(int), window.astype(int)
    direction = rng.choice([1, -1])

    def crop(array: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(array[y : y + height, x : x + width][:, ::direction])

    covered = [fit(crop(mask) * np.uint8(255), size) for mask in masks]
    return View(
        _camera_faults(fit(crop(image), size), rng),
        cv2.resize(crop(labels), size, interpolation=cv2.INTER_NEAREST_EXACT),
        np.array(covered, np.uint8).reshape(-1, size[1], size[0]),
    )


def side_by_side(left: View, right: View) -> View:
    """Two strips as one view, so that a scene's kind does not give away its labels."""
    on_left = np.pad(left.masks, ((0, 0), (0, 0), (0, right.labels.shape[1])))
    on_right = np.pad(right.masks, ((0, 0), (0, 0), (left.labels.shape[1], 0)))
    return View(
        np.hstack([left.image, right.image]),
        np.hstack([left.labels, right.labels]),
        np.concatenate([on_left, on_right]),
    )


def pasted(front: View, back: View) -> View:
    """`front`'s objects over `back`, so that glassware before a pane is not taken for the pane."""
    cover = front.masks.max(0, initial=0)
    share = cover[..., None] / np.float32(255)
    return View(
        (share * front.image + (1 - share) * back.image).astype(np.uint8),
        np.where(cover > 127, front.labels, back.labels),
        np.concatenate([front.masks, np.minimum(back.masks, 255 - cover)]),
    )


def _glass_share(labels: np.ndarray, corner: np.ndarray, window: np.ndarray) -> float:
    (x0, y0), (x1, y1) = corner.astype(int), (corner + window).astype(int)
    part = labels[y0:y1:8, x0:x1:8]
    return float(((part > 0) & (part < NOT_A_SURFACE)).mean())


def _camera_faults(image: np.ndarray, rng: Rng) -> np.ndarray:
    pixels = image.astype(np.float32) / 255
    grey = pixels.mean(2, keepdims=True)
    saturation = 0.0 if rng.random() < 0.05 else rng.uniform(0.6, 1.3)
    pixels = np.clip(grey + saturation * (pixels - grey), 0, 1) ** _log_uniform(0.7, 1.4, rng)
    exposure = rng.uniform(0.25, 0.65) if rng.random() < 0.1 else rng.uniform(0.7, 1.25)
    pixels *= exposure * rng.uniform(0.92, 1.08, 3 if saturation else 1)
    if rng.random() < 0.12:  # glare, or a white table in strong light
        pixels += (1 - pixels) * rng.uniform(0.2, 0.7)
    if rng.random() < 0.12:  # motion
        streak, (x, y) = np.zeros((7, 7), np.float32), rng.integers(0, 7, 2).tolist()
        cv2.line(streak, (x, y), (6 - x, 6 - y), 1)
        pixels = cv2.filter2D(pixels, -1, streak / streak.sum())
    if rng.random() < 0.15:
        pixels += rng.standard_normal(pixels.shape, np.float32) * rng.uniform(0.005, 0.03)
    image = np.clip(pixels * 255 + 0.5, 0, 255).astype(np.uint8)
    if rng.random() < 0.15:
        quality = (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 80)))
        return np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR))
    return image


def _log_uniform(low: float, high: float, rng: Rng) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
