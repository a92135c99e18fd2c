"""Glassware on a counter, before the large plain walls and glossy tops that are taken for panes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from transparent_perception.geometry.camera import looking_at
from transparent_perception.training.synthetic.materials import Palette
from transparent_perception.training.synthetic.meshes import box, quad
from transparent_perception.training.synthetic.tables import table
from transparent_perception.training.synthetic.world import Part, World, pinhole

_WALL = 0.5  # its y: beyond the glassware
_TABLE_SEEDS = 10**6  # where the tables that these are built on start, so that none is used twice


def counter(seed: int, size: tuple[int, int] = (640, 480), photos: Sequence[Path] = ()) -> World:
    world, rng = table(_TABLE_SEEDS + seed, size, photos), np.random.default_rng([seed, 4])
    palette, ceiling = Palette(rng, photos), rng.uniform(0.5, 1.1)
    # The wall is brightest near a lamp, and fades from it.
    down, across = np.mgrid[0:1:64j, 0:1:64j]
    fall = (down * rng.uniform(1, 4)) ** 2 + ((across - rng.random()) * rng.uniform(0, 5)) ** 2
    light = (rng.uniform(0.15, 0.7) + rng.uniform(0, 1.5) / (1 + 4 * fall))[..., None]
    paint = palette.colour(0.2, 0.6)
    top = (
        palette.pattern() * rng.uniform(0.1, 1) if rng.random() < 0.5 else palette.colour(0.15, 0.1)
    )
    parts = [
        Part(
            quad((-2, -0.6, 0), (4, 0, 0), (0, 0.6 + _WALL, 0), 0.8),
            palette.surface(0.45 * top, 0.7),
            glow=0.3 * top,
        ),
        Part(
            quad((-2, _WALL, 0), (4, 0, 0), (0, 0, ceiling)),
            palette.surface(0.3 * paint, 0.3),
            glow=0.6 * light * paint,
        ),
    ]
    cupboard = palette.surface(palette.colour(0.2, 0.1), 0.6)
    parts += [
        Part(box((x, 0.1, ceiling), (x + 0.495, _WALL, 2)), cupboard) for x in np.arange(-2, 2, 0.5)
    ]
    if rng.random() < 0.6:
        strip = quad((-2, _WALL - 0.1, ceiling - 0.002), (0, 0.04, 0), (4, 0, 0))
        parts.append(Part(strip, palette.surface(np.zeros(3)), glow=6 * palette.colour(0.2, 0.9)))
    turn, away = rng.uniform(-1.1, 1.1), rng.uniform(0.55, 1.3)
    eye = np.array([away * np.sin(turn), -away * np.cos(turn), rng.uniform(0.2, 0.55)])
    target = np.array([rng.uniform(-0.35, 0.35), 0.15, rng.uniform(0.1, 0.35)])
    camera = pinhole(size, rng.uniform(58, 80), looking_at(eye, target))
    return replace(world, parts=parts + world.parts[1:], camera=camera)
