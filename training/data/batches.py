"""Batches that depend only on their number, so that a resumed run sees what it would have seen."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from transparent_perception.datasets.folder import LabelledFolder, Sample
from transparent_perception.datasets.labels import ANYTHING
from transparent_perception.errors import UserError
from transparent_perception.segmenting.model.classes import labels_by_name, labels_of_kind
from transparent_perception.training.data.augment import View, jittered_view, random_view
from transparent_perception.training.data.composites import cut_out, joined, pasted, uneven_parts
from transparent_perception.training.data.faults import Rng, camera_faults
from transparent_perception.training.data.posters import poster_size, with_poster
from transparent_perception.training.data.unmarked import marks_mirrors, with_mirrors_open
from transparent_perception.training.data.windows import windowed
from transparent_perception.training.recipe import Recipe, Source

_STRIP_SHARE = 0.25  # of the views: two photos, so that a scene's kind does not give away labels
_DONOR_TRIES = (3, 14)  # photos for a full canvas, each of which may have an object to paste
_TILE_HEIGHTS = (0.3, 0.55)  # of a collage's rows, relative to the full canvas
_FEWEST_PIXELS = 40  # an object that a crop leaves less of is neither taught nor punished


class Batch(NamedTuple):
    images: Tensor  # (B, H, W, 3) uint8
    labels: Tensor  # (B, H, W) uint8
    masks: Tensor  # (objects, H, W) uint8 coverage, in their photos' order
    counts: list[int]  # of each photo's objects


class Batches(Dataset[Batch]):
    """The recipe's sources, mixed by their weights."""

    def __init__(self, recipe: Recipe, data: Path) -> None:
        self.recipe = recipe
        self.share = (0, 1)  # this process's number, and how many share each batch
        opened = cache(lambda name: LabelledFolder(data / name, recipe.classes))
        self.folders = [opened(source.folder) for source in recipe.sources]
        self._photos = [
            _showing(folder, source, recipe)
            for folder, source in zip(self.folders, recipe.sources, strict=True)
        ]
        # If no source said what is no mirror, the whole background could become one.
        self._open_mirrors = any(marks_mirrors(f[0], recipe.classes) for f in self.folders)
        weights = np.array([source.weight for source in recipe.sources])
        self._edges = np.cumsum(weights / weights.sum())[:-1]

    def __getitem__(self, step: int) -> Batch:
        recipe = self.recipe
        rank, processes = self.share
        rng = np.random.default_rng([recipe.seed, step, rank])
        width, height = _canvas(recipe, step)
        images, labels, masks = [], [], []
        # Evenly spaced draws give each small batch nearly the recipe's mix.
        places = np.arange(rank, recipe.batch_size, processes) + rng.random()
        for draw in places / recipe.batch_size:
            if recipe.jitter:
                view = jittered_view(
                    self._sample(draw, rng)[0], (width, height), recipe.jitter, rng
                )
            elif rng.random() < recipe.sources[self._number(draw)].collage_share:
                view = self._collage(draw, (width, height), rng)
            elif rng.random() < _STRIP_SHARE:
                cut = int(width * rng.uniform(0.4, 0.7))
                strips = [
                    self._view(draw, (cut, height), rng),
                    self._view(rng.random(), (width - cut, height), rng),
                ]
                view = joined(strips[:: rng.choice([1, -1])], 1)
            else:
                view = self._view(draw, (width, height), rng)
            inside = view.masks > 127
            kept = inside.sum((1, 2)) >= _FEWEST_PIXELS
            images.append(view.image)
            labels.append(np.where(inside[~kept].any(0), np.uint8(ANYTHING), view.labels))
            masks.append(view.masks[kept])
        arrays = np.stack(images), np.stack(labels), np.concatenate(masks)
        return Batch._make([*map(torch.from_numpy, arrays), [len(m) for m in masks]])

    def _view(self, draw: float, size: tuple[int, int], rng: Rng, shrunk: bool = False) -> View:
        sample, source = self._sample(draw, rng)
        view = random_view(sample, size, size if shrunk else self.recipe.canvas, source, rng)
        if source.window_share and rng.random() < source.window_share:
            behind, reflected = (self._photo(size, "window_share", rng) for _ in range(2))
            pane = labels_of_kind(self.recipe.classes, "surface")[0]
            view = windowed(view, behind, reflected, pane, rng)
        if source.poster_share and rng.random() < source.poster_share:
            close_up = self._photo(poster_size(view, rng), "collage_share", rng)
            view = with_poster(view, close_up, rng)
        tries = rng.uniform(*_DONOR_TRIES) * np.prod(size) / np.prod(self.recipe.canvas)
        for _ in range(round(tries) if rng.random() < source.paste_share else 0):
            if front := cut_out(self._sample(rng.random(), rng)[0], self.recipe.canvas, rng):
                view = pasted(front, view, rng)
        return replace(view, image=camera_faults(view.image, source, rng))

    def _photo(self, size: tuple[int, int], share: str, rng: Rng) -> np.ndarray:
        """A view from any source that has this `share`."""
        odds = np.array([source.weight * getattr(source, share) for source in self.recipe.sources])
        sample, source = self._drawn(rng.choice(len(odds), p=odds / odds.sum()), rng)
        return random_view(sample, size, size, replace(source, smallest_crop=0.4), rng).image

    def _collage(self, draw: float, size: tuple[int, int], rng: Rng) -> View:
        """Rows of nearly square tiles, which show close-ups as if from afar."""
        count = max(round(size[1] / self.recipe.canvas[1] / rng.uniform(*_TILE_HEIGHTS)), 1)
        rows = []
        for height in uneven_parts(size[1], count, rng):
            widths = uneven_parts(size[0], max(round(size[0] / height), 1), rng)
            tiles = [self._view(draw, (w, height), rng, shrunk=True) for w in widths]
            rows.append(joined(tiles, 1))
        return joined(rows, 0)

    def _number(self, draw: float) -> int:
        return int(np.searchsorted(self._edges, draw))

    def _sample(self, draw: float, rng: Rng) -> tuple[Sample, Source]:
        return self._drawn(self._number(draw), rng)

    def _drawn(self, number: int, rng: Rng) -> tuple[Sample, Source]:
        photos = self._photos[number]
        sample = self.folders[number][photos[int(rng.integers(len(photos)))]]
        if self._open_mirrors and not marks_mirrors(sample, self.recipe.classes):
            sample = with_mirrors_open(sample)
        return sample, self.recipe.sources[number]


def _canvas(recipe: Recipe, step: int) -> tuple[int, int]:
    if step >= recipe.early_share * recipe.steps:
        return recipe.canvas
    fast = int((step + 1) * recipe.fast_share) > int(step * recipe.fast_share)  # evenly spread
    return recipe.fast_canvas if fast else recipe.early_canvas


def _showing(folder: LabelledFolder, source: Source, recipe: Recipe) -> Sequence[int]:
    photos = range(len(folder))
    if not source.showing:
        return photos
    label = labels_by_name(recipe.classes).get(source.showing.casefold())
    if chosen := [number for number in photos if np.any(folder[number].labels == label)]:
        return chosen
    raise UserError(
        f"No photo in {source.folder} shows '{source.showing}'. "
        "Give `showing` a class that it labels."
    )
