"""The finishes of public buildings, as textures in linear RGB that repeat."""

import cv2
import numpy as np

from transparent_perception.training.synthetic.materials import Palette

_SIDE = 256


def sober(palette: Palette, darkest: float) -> np.ndarray:
    """Mostly a grey or a beige."""
    if palette.rng.random() < 0.2:
        return palette.colour(0.4, darkest)
    return palette.colour(0.03, darkest) * np.array([1, 0.86, 0.66]) ** palette.rng.uniform(
        -0.2, 1.3
    )


def mottled(palette: Palette, colour: np.ndarray, amount: float) -> np.ndarray:
    """Paint or plaster under uneven light."""
    shade = np.ones((_SIDE, _SIDE), np.float32)
    for cells, share in ((3, 1.0), (12, 0.3), (90, 0.25)):
        noise = palette.rng.standard_normal((cells, cells), np.float32)
        shade += amount * share * cv2.resize(noise, shade.shape, interpolation=cv2.INTER_CUBIC)
    return (shade.clip(0.1)[..., None] * colour).astype(np.float32)


def laid(palette: Palette, colour: np.ndarray, rows: int, columns: int, bond: float) -> np.ndarray:
    """Bricks, tiles or planks. Each row is shifted by `bond` of one."""
    rng = palette.rng
    down, across = np.mgrid[:_SIDE, :_SIDE] / _SIDE
    row = (down * rows).astype(int)
    column = across * columns + bond * row
    shades = rng.normal(1, rng.uniform(0.02, 0.22), (rows, columns)).clip(0.3)
    shade = shades[row, column.astype(int) % columns]
    joint = rng.uniform(1, 2.6) / _SIDE
    shade[(down * rows % 1 < joint * rows) | (column % 1 < joint * columns)] = rng.choice(
        [0.3, 0.6, 1.7]
    )
    texture = mottled(palette, colour, 0.08) * shade[..., None].astype(np.float32)
    return cv2.GaussianBlur(texture, (0, 0), 0.8)


def wall_finish(palette: Palette) -> np.ndarray:
    rng, kind = palette.rng, palette.rng.random()
    if kind < 0.3:
        brick = np.array([0.35, 0.17, 0.11]) ** rng.uniform(0.5, 1.4)
        grey = rng.random() ** 2
        return laid(
            palette,
            brick * (1 - grey) + grey * brick.mean(),
            2 * int(rng.integers(7, 13)),
            int(rng.integers(5, 9)),
            0.5,
        )
    if kind < 0.42:
        return laid(
            palette, sober(palette, 0.4), int(rng.integers(1, 9)), int(rng.integers(1, 9)), 0
        )
    if kind < 0.52:
        return palette.pattern().astype(np.float32)
    return mottled(palette, sober(palette, 0.5), 0.05)


def floor_finish(palette: Palette) -> np.ndarray:
    rng, kind = palette.rng, palette.rng.random()
    colour = sober(palette, 0.3)
    if kind < 0.5:
        return laid(
            palette,
            colour,
            2 * int(rng.integers(1, 6)),
            int(rng.integers(2, 7)),
            float(rng.choice([0, 0.5])),
        )
    return palette.pattern().astype(np.float32) if kind < 0.7 else mottled(palette, colour, 0.12)
