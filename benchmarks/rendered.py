"""Rendered frames for the benchmarks, kept on disk because colour takes seconds a frame."""

import argparse
import hashlib
from collections.abc import Callable
from pathlib import Path

import mitsuba
import numpy as np
from PIL import Image

from transparent_perception import Segmentation, Segmenter
from transparent_perception.training.synthetic import render
from transparent_perception.training.synthetic.world import World

FIRST_SEED = 20_000  # training counts up from 0, and the geometry was tuned from 5,000
Masks = Callable[[World, render.Truth], Segmentation]


def true_masks(_: World, truth: render.Truth) -> Segmentation:
    return truth.segmentation()


class ModelMasks:
    def __init__(self, model: str | None, folder: Path) -> None:
        self._segmenter, self._folder = Segmenter(model), folder

    def __call__(self, world: World, _: render.Truth) -> Segmentation:
        return self._segmenter(self.frame(world))

    def frame(self, world: World) -> np.ndarray:
        shapes = [np.asarray(world.camera.pose), *(part.mesh.vertices for part in world.parts)]
        name = hashlib.sha256(b"".join(shape.tobytes() for shape in shapes)).hexdigest()[:16]
        if not (path := self._folder / f"{name}_{world.size[0]}.png").exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(render.colour(world, 25 if world.glassware else 16)).save(path)
        return np.asarray(Image.open(path))


def options_and_masks(description: str | None, scenes: int) -> tuple[range, dict[str, Masks]]:
    """The seeds to run, and the two kinds of masks."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--scenes", type=int, default=scenes)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--model")
    parser.add_argument(
        "--frames", type=Path, default=Path("runs/frames"), help="Keeps the colour frames."
    )
    parser.add_argument("--variant", default="scalar_rgb", help="Mitsuba's.")
    options = parser.parse_args()
    mitsuba.set_variant(options.variant)
    seeds = range(options.first_seed, options.first_seed + options.scenes)
    return seeds, {
        "true masks": true_masks,
        "model's masks": ModelMasks(options.model, options.frames),
    }


def print_table(columns: dict[str, dict[str, float]]) -> None:
    print("| |", " | ".join(columns), "|\n|---|" + "---|" * len(columns))
    for row in next(iter(columns.values())):
        print("|", row, "|", " | ".join(f"{column[row]:.1f}" for column in columns.values()), "|")
