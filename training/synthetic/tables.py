"""Glassware on a table among opaque things, as a wrist or head camera sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from transparent_perception.geometry.camera import looking_at, transformed
from transparent_perception.training.synthetic.glassware import vessel
from transparent_perception.training.synthetic.materials import Palette
from transparent_perception.training.synthetic.meshes import box, quad
from transparent_perception.training.synthetic.world import Glassware, Part, World, pinhole, placed

ODDS = {"tumbler": 5, "wine glass": 3, "bottle": 5, "flask": 1, "jar": 2, "bowl": 2}


def table(
    seed: int,
    size: tuple[int, int] = (640, 480),
    photos: Sequence[Path] = (),
    *,
    distance: float | None = None,
    crowded: bool = True,
    odds: Mapping[str, float] = ODDS,
) -> World:
    """The table's top is z = 0. Unless `crowded`, objects keep apart and none is stacked."""
    rng = np.random.default_rng([seed, 1])
    palette = Palette(rng, photos)
    top = [palette.pattern(), palette.picture(), palette.colour(0.3)][
        rng.choice(3, p=(0.55, 0.2, 0.25))
    ]
    edge = rng.uniform(0.55, 1.2)
    cloth = quad((-edge, -edge, 0), (2 * edge, 0, 0), (0, 2 * edge, 0), rng.uniform(0.4, 1.2))
    # Most of the table's light is its own: light that reaches it through glass is all noise.
    parts = [Part(cloth, palette.surface(0.45 * top, 0.3), glow=0.35 * top)]
    glassware: list[Glassware] = []
    taken = np.empty((0, 3))  # circles on the table: x, y, radius
    spread, gap = (rng.uniform(0.12, 0.22), 0.0) if crowded else (0.28, 0.08)

    for number in range(rng.integers(5, 12) if crowded else 4):
        shape = list(odds)[rng.choice(len(odds), p=np.divide([*odds.values()], sum(odds.values())))]
        lying = shape != "bowl" and rng.random() < 0.35
        clear = number < 2 or rng.random() < 0.62
        pieces, profile = vessel(shape, palette, clear, may_fill=not lying)
        radius, length = profile.max(0)
        tilt = (
            _resting_tilt(profile)
            if lying
            else np.pi * (shape == "tumbler" and len(pieces) == 1 and rng.random() < 0.2)
        )
        if not clear and rng.random() < 0.35:
            carton = box(np.array([-0.7, -0.7, 0]) * radius, (0.7 * radius, 0.7 * radius, length))
            pieces, tilt = [Part(carton, palette.surface(palette.picture()))], np.pi / 2 * lying
        for _ in range(20):
            pose = placed((*rng.uniform(-spread, spread, 2), 0), rng.uniform(0, 2 * np.pi), tilt)
            axis = transformed(pose, profile[::4, 1:] * (0, 0, 1))
            circles = np.column_stack([axis[:, :2], profile[::4, 0]])
            apart = np.linalg.norm(circles[:, None, :2] - taken[:, :2], axis=2)
            if (apart >= circles[:, 2:] + taken[:, 2] + gap).all():
                break
        else:
            continue
        taken = np.vstack([taken, circles])
        pose[2, 3] = 2e-4 - pieces[0].mesh.moved(pose).vertices[:, 2].min()
        stacked = (
            crowded and shape == "tumbler" and not tilt and len(pieces) == 1 and rng.random() < 0.15
        )
        for lift in (0, 0.4 * length)[: 1 + stacked]:
            here = placed((0, 0, lift)) @ pose
            if clear:
                centre = transformed(here, np.array([0, 0, length / 2]))
                glassware.append(
                    Glassware(pieces[0].label, shape, centre, here[:3, 2], 2 * radius, length)
                )
            parts += [
                replace(p, mesh=p.mesh.moved(here), instance=len(glassware) * clear) for p in pieces
            ]

    elevation = np.radians(rng.uniform(8, 80) if crowded else rng.uniform(25, 60))
    away = distance or rng.uniform(0.33, 0.7)
    eye = away * np.array([0, -np.cos(elevation), np.sin(elevation)]) + (0, 0, 0.05)
    target = np.array([*rng.normal(0, 0.03, 2), 0.05])
    camera = pinhole(size, rng.uniform(52, 72), looking_at(eye, target))
    return World(parts, camera, size, surroundings(palette), glassware)


def _resting_tilt(profile: np.ndarray) -> float:
    """How far a turned shape falls over: until its middle is as low as it can be."""
    tilts = np.radians(np.arange(65, 116))[:, None]
    drop = profile[:, 0] * np.sin(tilts) - (profile[:, 1] - profile[-1, 1] / 2) * np.cos(tilts)
    return float(tilts[drop.max(1).argmin(), 0])


def surroundings(palette: Palette) -> np.ndarray:
    """Pictures around the horizon, and a few lamps or windows above it."""
    rng = palette.rng
    around = np.hstack([cv2.resize(palette.picture(), (256, 192)) for _ in range(4)])
    sky = np.pad(around, ((160, 160), (0, 0), (0, 0)), "reflect")
    sky = sky * (0.35 / sky.mean())
    for x, y, width, height in rng.integers(
        (0, 20, 40, 20), (900, 150, 120, 50), (rng.integers(1, 5), 4)
    ):
        sky[y : y + height, x : x + width] = rng.uniform(2, 6)
    return sky
