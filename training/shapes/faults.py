"""A sketch as a segmenter and a stereo camera would give it."""

import cv2
import numpy as np

from transparent_perception.geometry.silhouettes import CLASSES
from transparent_perception.geometry.view import View
from transparent_perception.segmenting.segmentation import Instance, Segmentation
from transparent_perception.training.shapes.sketches import FAR, SIDE, Sketch

_ROWS, _COLUMNS = np.mgrid[:SIDE, :SIDE].astype(np.float32)
_FEWEST_PIXELS = 60


def observed(sketch: Sketch, rng: np.random.Generator, faint: bool) -> View | None:
    """The first thing is the only instance that is listed. None if too little of it shows.

    With `faint`, its mask may also lack whole parts.
    """
    nearest = np.minimum.reduce([sketch.opaque, *sketch.depths])
    shown = [(depth <= nearest) & (depth < FAR) for depth in sketch.depths]
    whole = sketch.depths[0] < FAR
    if shown[0].sum() < max(_FEWEST_PIXELS, 0.3 * whole.sum()):
        return None
    ids = np.zeros((SIDE, SIDE), np.uint16)
    mask = whole & (sketch.depths[0] < sketch.opaque) if rng.random() < 0.2 else shown[0]
    for other in shown[1:]:
        chance = rng.random()
        if chance < 0.06 and cv2.dilate(other.view(np.uint8), np.ones((3, 3)))[mask].any():
            mask = mask | other  # two are taken for one
        elif chance > 0.25:  # the rest are missed
            ids[other] = 2
    if sketch.things[0].vessel.kind == "stemmed" and rng.random() < 0.1:  # its bowl alone
        mask = mask & (_levels(sketch, 0, sketch.depths[0]) > rng.uniform(-0.2, 0))
    if faint:
        mask = _faded(mask, sketch, shown, rng)
    mask = _segmented(mask, rng) if mask.any() else mask
    ids[mask] = 1
    # A score says a little of how good a mask is. Users' own masks score 1, whatever they are.
    overlap = (mask & shown[0]).sum() / (mask | shown[0]).sum()
    score = 1.0 if rng.random() < 0.2 else np.clip(overlap + rng.normal(0, 0.12), 0.4, 0.98)
    depth = None if rng.random() < 0.06 else _sensed(sketch, shown, nearest, rng)

    window = [slice(0, SIDE), slice(0, SIDE)]
    if rng.random() < 0.12:  # the image's edge
        cut = int(rng.uniform(0.2, 0.52) * SIDE)
        window[rng.integers(2)] = slice(cut, SIDE) if rng.random() < 0.5 else slice(0, SIDE - cut)
    ids = np.ascontiguousarray(ids[tuple(window)])
    if np.count_nonzero(ids == 1) < _FEWEST_PIXELS:
        return None
    x, y, width, height = cv2.boundingRect((ids == 1).view(np.uint8))
    label = sketch.things[0].vessel.label
    if rng.random() < 0.3:
        label = str(rng.choice([*CLASSES, ""], p=(0.25, 0.27, 0.15, 0.03, 0.3)))
    instance = Instance(1, label, float(score), (x, y, x + width, y + height), ids)
    labels = np.zeros(ids.shape, np.uint8)
    return View(
        Segmentation(labels, labels, ids, [instance], ()),
        labels > 0,
        sketch.rays[tuple(window)],
        None if depth is None else np.ascontiguousarray(depth[tuple(window)]),
    )


def _faded(
    mask: np.ndarray, sketch: Sketch, shown: list[np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """As a segmenter errs on glass with little contrast, or with other glass around it."""
    vessel, chance = sketch.things[0].vessel, rng.random()
    if vessel.kind == "stemmed" and chance < 0.5:  # no stem, and all, some or none of its foot
        levels = _levels(sketch, 0, sketch.depths[0])
        stem = vessel.radii < 0.3 * vessel.radii.max()
        bowl = levels > np.flatnonzero(stem).max(initial=0) / len(stem) - rng.uniform(0.5, 0.58)
        return np.asarray(mask & (bowl | (levels < -0.44) & (_blotches(10, rng) > rng.normal())))
    if vessel.is_open and chance < 0.12:  # a rim that does not show
        levels = _levels(sketch, 0, sketch.depths[0]) + 0.1 * _blotches(20, rng)
        rows = _ROWS[mask]
        far = np.quantile(rows, rng.uniform(0.1, 0.5)) + 3 * _blotches(20, rng) > _ROWS
        return np.asarray(mask & ~(far & (levels > rng.uniform(-0.3, 0.3))))
    if chance > 0.85 and len(shown) > 1:  # a piece of a neighbour
        near = cv2.dilate(mask.view(np.uint8), np.ones((rng.integers(8, 40),) * 2)) > 0
        return np.asarray(mask | shown[1] & near & (_blotches(20, rng) > 0))
    return mask


def _segmented(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With round corners and wavy edges; at times less a stem or an end, or with a shadow."""
    if rng.random() < 0.15:
        return mask
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    kept: np.ndarray = mask.astype(np.float32)
    if rng.random() < 0.3:  # most often its base, where that is opaque or hard to make out
        angle = rng.normal(0, 0.3) if rng.random() < 0.7 else rng.uniform(0, 7)
        along = _ROWS * float(np.cos(angle)) + _COLUMNS * float(np.sin(angle))
        end, extent = along[mask].max(), np.ptp(along[mask])
        lost = min(rng.exponential(0.12), 0.45) * extent
        kept[along + 0.3 * float(lost) * _blotches(10, rng) > end - lost] = 0
    if rng.random() < 0.14:
        centre = (int(x + rng.random() * width), int(y + rng.random() * height))
        axes = (rng.uniform(0.1, 0.35, 2) * np.sqrt(mask.sum())).astype(int).tolist()
        cv2.ellipse(kept, centre, axes, rng.uniform(0, 180), 0, 360, (float(rng.integers(2)),), -1)
    if rng.random() < 0.4:
        size, sway = rng.integers(14, 40), rng.exponential(0.018) * np.sqrt(mask.sum())
        xs, ys = (grid + float(sway) * _blotches(size, rng) for grid in (_COLUMNS, _ROWS))
        kept = cv2.remap(kept, xs, ys, cv2.INTER_LINEAR)
    soft = cv2.GaussianBlur(kept, (0, 0), rng.uniform(0.6, 2.2))
    level = rng.normal(0.46, 0.09) + rng.uniform(0, 0.16) * _blotches(12, rng)
    return np.asarray(soft > level.clip(0.12, 0.88))


def _sensed(
    sketch: Sketch, shown: list[np.ndarray], nearest: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Glass gives what is behind it, nothing, something in between, or in patches itself."""
    depth = sketch.opaque.copy()
    lost = _blotches(6, rng) > rng.uniform(0.3, 4)
    for number, (thing, here) in enumerate(zip(sketch.things, shown, strict=True)):
        if rng.random() < 0.3:  # refraction
            depth[here] += rng.uniform(0, 0.012) * (_blotches(8, rng)[here] + rng.normal())
        lost[here] |= _blotches(rng.integers(4, 16), rng)[here] > rng.normal(0, 1)
        level = _levels(sketch, number, nearest)[here]
        right = np.zeros(len(level), bool)
        lidded = thing.vessel.label in ("bottle", "jar")
        if rng.random() < (0.15 if thing.vessel.is_open else 0.85):  # a cap, a neck or a rim
            right |= level > rng.uniform(0.25, 0.47)
        if rng.random() < 0.12:  # a thick or opaque base
            right |= level < rng.uniform(-0.48, -0.3)
        if rng.random() < (0.3 if lidded else 0.05):  # a label
            right |= np.abs(level - rng.uniform(-0.2, 0.1)) < rng.uniform(0.05, 0.22)
        patches = np.zeros(here.shape, bool)
        patches[here] = right
        if rng.random() < 0.3:  # dust, drops and scratches
            patches |= here & (_blotches(rng.integers(4, 12), rng) > rng.normal(0.8, 0.8))
        depth[patches] = nearest[patches]
        if rng.random() < 0.4:  # a match between the front wall and the back one
            deeper = np.abs(_blotches(8, rng)[patches]) * rng.uniform(0, thing.vessel.radii.max())
            depth[patches] = np.minimum(depth[patches] + deeper, sketch.opaque[patches])
        if rng.random() < 0.6:
            lost[patches] = False
        if rng.random() < 0.15:  # false matches
            wrong = here & (_blotches(5, rng) > rng.uniform(0.8, 2))
            depth[wrong] = nearest[wrong] + rng.uniform(-0.3, 1) * rng.choice([0.05, 0.3])

    if rng.random() < 0.6:  # what only one lens sees, beside nearer things
        reach = np.ones((rng.integers(1, 5), rng.integers(2, 16)), np.uint8)
        anchor = (int(rng.choice([0, reach.shape[1] - 1])), reach.shape[0] // 2)
        source = nearest if rng.random() < 0.6 else depth
        lost |= cv2.erode(source, reach, anchor=anchor) < source * rng.uniform(0.85, 0.95)
    if rng.random() < 0.5:  # near things spread
        grown = cv2.erode(depth, np.ones((rng.integers(2, 6),) * 2, np.uint8))
        depth = np.where(grown < 0.96 * depth, grown, depth)
    noise = _blotches(rng.integers(3, 14), rng) * rng.uniform(0.0005, 0.005)
    depth = np.where(lost | (depth > 10), np.float32(0), depth + noise * np.minimum(depth, 3) ** 2)
    return np.roll(depth, rng.normal(0, 0.6, 2).round().astype(int), (0, 1))  # poor alignment


def _levels(sketch: Sketch, number: int, depth: np.ndarray) -> np.ndarray:
    """Where each pixel's point is along a thing's axis: -0.5 at its base, 0.5 at its top."""
    thing = sketch.things[number]
    row = (np.linalg.inv(thing.pose) @ sketch.camera.pose)[2] / thing.vessel.length
    return np.asarray(sketch.rays @ row[:3].astype(np.float32) * depth + float(row[3]))


def _blotches(size: int | np.integer, rng: np.random.Generator) -> np.ndarray:
    coarse = rng.standard_normal((SIDE // size + 2,) * 2, np.float32)
    return cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
