"""Batches that depend only on their number, so that a resumed run sees what it would have seen."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from transparent_perception.datasets.folder import LabelledFolder
from transparent_perception.datasets.labels import ANYTHING
from transparent_perception.training.augment import Rng, View, pasted, random_view, side_by_side
from transparent_perception.training.recipe import Recipe, Source

_STRIP_SHARE = 0.25  # of the views, which are made of two photos
_DONOR_TRIES = 6  # views, in search of one with objects to paste
_FEWEST_PIXELS = 40  # an object that a crop leaves less of is neither taught nor punished


class Batch(NamedTuple):
    images: Tensor  # (B, H, W, 3) uint8
    labels: Tensor  # (B, H, W) uint8
    masks: list[Tensor]  # for each photo, (objects, H, W) uint8 coverage


class Batches(Dataset[Batch]):
    """The recipe's sources, mixed by their weights."""

    def __init__(self, recipe: Recipe, data: Path) -> None:
        self.recipe = recipe
        self.folders = [LabelledFolder(data / s.folder, recipe.classes) for s in recipe.sources]
        weights = np.array([source.weight for source in recipe.sources])
        self._edges = np.cumsum(weights / weights.sum())[:-1]

    def __getitem__(self, step: int) -> Batch:
        recipe = self.recipe
        rng = np.random.default_rng([recipe.seed, step])
        early = step < recipe.early_share * recipe.steps
        width, height = recipe.early_canvas if early else recipe.canvas
        images, labels, masks = [], [], []
        # Evenly spaced draws give each small batch nearly the recipe's mix.
        for draw in (np.arange(recipe.batch_size) + rng.random()) / recipe.batch_size:
            if rng.random() < _STRIP_SHARE:
                cut = int(width * rng.uniform(0.4, 0.7))
                strips = [
                    self._view(draw, (cut, height), rng),
                    self._view(rng.random(), (width - cut, height), rng),
                ]
                view = side_by_side(*strips[:: rng.choice([1, -1])])
            else:
                view = self._view(draw, (width, height), rng)
            inside = view.masks > 127
            kept = inside.sum((1, 2)) >= _FEWEST_PIXELS
            images.append(view.image)
            labels.append(np.where(inside[~kept].any(0), np.uint8(ANYTHING), view.labels))
            masks.append(torch.from_numpy(view.masks[kept]))
        return Batch(torch.from_numpy(np.stack(images)), torch.from_numpy(np.stack(labels)), masks)

    def _view(self, draw: float, size: tuple[int, int], rng: Rng) -> View:
        view, source = self._plain_view(draw, size, rng)
        for _ in range(_DONOR_TRIES if rng.random() < source.paste_share else 0):
            donor, _ = self._plain_view(rng.random(), size, rng)
            if len(donor.masks):
                return pasted(donor, view)
        return view

    def _plain_view(self, draw: float, size: tuple[int, int], rng: Rng) -> tuple[View, Source]:
        number = int(np.searchsorted(self._edges, draw))
        folder, source = self.folders[number], self.recipe.sources[number]
        sample = folder[int(rng.integers(len(folder)))]
        return random_view(sample, size, self.recipe.canvas, source, rng), source
