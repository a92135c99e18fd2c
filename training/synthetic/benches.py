"""Labware on a plain bench: slim, faint vessels with opaque feet and caps, often in trays."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from transparent_perception.geometry.camera import looking_at, transformed
from transparent_perception.training.synthetic.glassware import vessel
from transparent_perception.training.synthetic.materials import Palette
from transparent_perception.training.synthetic.meshes import box, quad, turned
from transparent_perception.training.synthetic.tables import surroundings
from transparent_perception.training.synthetic.world import Glassware, Part, World, pinhole, placed

_SPOTS = ((0, 0), (0.2, 0.05), (-0.2, 0.05), (0.08, 0.25), (-0.1, -0.19))  # of groups, in metres


def bench(seed: int, size: tuple[int, int] = (640, 480), photos: Sequence[Path] = ()) -> World:
    """The bench's top is z = 0."""
    rng = np.random.default_rng([seed, 5])
    palette, edge = Palette(rng, photos), rng.uniform(0.25, 0.8)
    top = palette.pattern() if rng.random() < 0.2 else palette.colour(0.15, 0.3)
    cloth = quad((-edge, -edge, 0), (2 * edge, 0, 0), (0, 2 * edge, 0), 1.0)
    parts = [Part(cloth, palette.surface(0.45 * top, 0.3), glow=0.35 * top)]
    glassware: list[Glassware] = []
    for spot in _SPOTS[: rng.integers(2, 6 if edge > 0.35 else 4)]:
        clear, count = spot == (0, 0) or rng.random() < 0.7, int(rng.choice([1, 2, 2, 3]))
        pieces, profile = (
            _labware(palette, clear)
            if rng.random() < 0.7
            else vessel(
                str(rng.choice(["tumbler", "bottle", "flask", "jar"])), palette, clear, False
            )
        )
        radius, length = profile.max(0)
        count, pitch = min(count, max(int(0.08 / radius), 1)), radius * rng.uniform(2.1, 2.9)
        group, lift, tilt = placed((*spot, 2e-4), rng.uniform(0, np.pi)), 0.0, 0.0
        if rng.random() < 0.5:
            half, lift = (count * pitch / 2 + 0.01, 1.3 * radius), rng.uniform(0.004, 0.025)
            tray = box((-half[0], -half[1], 0), (*half, lift))
            if rng.random() < 0.5:
                tray = turned([(1, 0), (1, 0.99 * lift), (0.97, lift), (0, lift)], 3)
                tray = replace(tray, vertices=tray.vertices * (*half, 1))
            parts.append(Part(tray.moved(group), palette.surface(palette.colour(1), 0.5)))
        elif rng.random() < 0.3:
            lift, tilt = radius, np.pi / 2
        for x in pitch * (np.arange(count) - (count - 1) / 2):
            pose = group @ placed((x, -tilt / np.pi * length, lift + 2e-4), np.pi / 2, tilt)
            if clear:
                centre = transformed(pose, np.array([0, 0, length / 2]))
                label = pieces[0].label
                glassware.append(Glassware(label, label, centre, pose[:3, 2], 2 * radius, length))
            number = len(glassware) * clear
            parts += [replace(p, mesh=p.mesh.moved(pose), instance=number) for p in pieces]

    elevation = np.radians(rng.uniform(5, 65))
    eye = rng.uniform(0.35, 0.75) * np.array([0, -np.cos(elevation), np.sin(elevation)])
    pose = looking_at(eye + (0, 0, 0.06), np.array([*rng.normal(0, 0.03, 2), 0.05]))
    return World(
        parts, pinhole(size, rng.uniform(50, 68), pose), size, surroundings(palette), glassware
    )


def _labware(palette: Palette, clear: bool) -> tuple[list[Part], np.ndarray]:
    """A beaker, vial, tube or canister: its parts, and its outer profile as (radius, z)."""
    rng = palette.rng
    radius = rng.uniform(0.012, 0.035)
    height, closed = min(radius * rng.uniform(2.5, 8), 0.2), rng.random() < 0.65
    label = ("jar" if closed else "cup") if clear else "background"
    z = height * np.array([0, 0.01, 0.5, 0.97, 1])
    outer = np.column_stack([radius * (1 - rng.uniform(0, 0.1) * z / height), z])
    rim = outer[-1, 0]

    def part(profile: object, material: dict[str, object], see_through: bool = False) -> Part:
        return Part(turned(np.array(profile)), material, label, clear=see_through)

    inner = outer[1:] - (rng.uniform(0.0006, 0.002), 0.001)
    lids = [(0.9 * rim, height), (0, height), (0, inner[-1, 1])] if closed else []
    wall = np.vstack([(0, 0), outer, *lids, inner[::-1], (0, abs(inner[0, 1]) + 0.001)])
    glass = {"type": "dielectric", "specular_transmittance": palette.tint() ** rng.uniform(0, 0.25)}
    if clear and rng.random() < 0.55:  # thin plastic, which hardly shows
        wall, glass = np.vstack([outer, *lids[:2]]), palette.sheet(palette.tint() ** 0.2)
    parts = [
        part(wall, glass, True) if clear else part(wall, palette.surface(palette.colour(), 0.6))
    ]
    if rng.random() < 0.55:  # a foot, a sediment or a filter
        wide, high = radius + 8e-4, height * rng.uniform(0.04, 0.2)
        parts.append(part([(wide, 0), (wide, high)], palette.surface(palette.colour(1), 0.4)))
        paint = palette.colour(0.2, 0.5)  # it glows: light that comes through glass is all noise
        disc = part([(wide, high), (0, high)], palette.surface(0.1 * paint))
        parts.append(replace(disc, glow=0.8 * paint))
    for _ in range(rng.integers(3) * closed):  # caps and spouts
        wide, high = rng.choice([0.2, 0.45, 1.05]) * rim, height + rng.uniform(0.004, 0.016)
        cap = [(wide, height - 0.002), (wide, high - 5e-4), (0.9 * wide, high), (0, high)]
        paint = palette.colour(float(rng.choice([0.1, 1])), 0.5)
        piece = part(cap, palette.surface(paint, 0.4))
        shift = placed((*(rng.uniform(-0.6, 0.6, 2) * max(rim - wide, 0)), 0))
        parts.append(replace(piece, mesh=piece.mesh.moved(shift)))
    return parts, outer
