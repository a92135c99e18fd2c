"""A row of doors, side lights and windows. It runs along x in the plane y = 0."""

from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from transparent_perception.segmenting.model.classes import DEFAULT_CLASSES, MIRROR, labels_by_name
from transparent_perception.training.synthetic.finishes import mottled
from transparent_perception.training.synthetic.materials import Palette
from transparent_perception.training.synthetic.painter import Gloss, Rectangle, cuboid
from transparent_perception.training.synthetic.world import placed

PANE, MIRRORED = (labels_by_name(DEFAULT_CLASSES)[name] for name in ("pane", MIRROR.name))
_BAYS = {"door": 0.47, "fixed": 0.19, "side light": 0.12, "window": 0.07, "gap": 0.07, "pier": 0.08}
_INFILLS = {"clear": 0.8, "frosted": 0.04, "panel": 0.08, "mirror": 0.05, "bars": 0.03}


def upright(
    x0: float,
    z0: float,
    x1: float,
    z1: float,
    y: float,
    paint: np.ndarray,
    label: int = 0,
    gloss: Gloss | None = None,
) -> Rectangle:
    sides = np.array([(x1 - x0, 0, 0), (0, 0, z1 - z0)])
    return Rectangle(np.array([x0, y, z0]), sides, paint, 0.0, label, gloss)


class Glazing:
    """One style of it. `wall` is the finish around it, and `height` that of its head."""

    def __init__(self, palette: Palette, wall: np.ndarray) -> None:
        self.palette, self.wall = palette, wall
        self.rng = rng = palette.rng
        self.framed = rng.random() < 0.85
        self.stile = rng.uniform(0.035, 0.19) if self.framed else 0.0
        self.post, self.depth = rng.uniform((0.03, 0.03), (0.16, 0.13)) * (self.framed + 0.1)
        self.kick = self.stile + rng.uniform(0, 0.25) * self.framed
        shade = rng.choice([0.008, 0.02, 0.05, 0.3, 0.7])
        paint = shade * rng.uniform((0.9, 0.85, 0.7), (1.2, 1, 1.1))
        paint = palette.colour(0.7) if rng.random() < 0.12 else paint
        self.frame = palette.pattern() if rng.random() < 0.12 else mottled(palette, paint, 0.1)
        self.metal = mottled(palette, np.full(3, rng.uniform(0.15, 0.8)), 0.3)
        passed = rng.uniform(0.55, 0.97) * rng.uniform((0.84, 0.97, 0.9), 1)
        self.glass = Gloss(float(np.exp(rng.uniform(np.log(0.02), np.log(0.25)))), passed)
        self.dust = rng.uniform(0, 0.03) * rng.random()
        self.rails = (
            [[], [], [1.0], [1.0], [0.7, 1.2, 1.65]][rng.integers(5)] if self.framed else []
        )
        self.door_height, self.slides = rng.uniform(2.0, 2.3), rng.random() < 0.18
        self.height = self.door_height + rng.choice([0, 1]) * rng.uniform(0.3, 1.1)
        self.stripe = rng.uniform(0.9, 1.5) if rng.random() < 0.15 else None

    def row(self, bays: int) -> tuple[list[Rectangle], float]:
        """Centred on x = 0. Also gives half its width."""
        rng, parts, x, top = self.rng, [], 0.0, self.door_height
        for _ in range(bays):
            bay = rng.choice(list(_BAYS), p=list(_BAYS.values()))
            width = (
                rng.uniform(0.15, 0.5) if bay in ("side light", "pier") else rng.uniform(0.8, 1.15)
            )
            width *= rng.choice([1, 1.8]) if bay in ("fixed", "window", "gap") else 1
            pieces = self._bar(0, 0, self.post, self.height, self.depth) if self.framed else []
            if bay == "pier":
                pieces += cuboid(
                    (0, -0.12, 0), (width + self.post, 0.12, self.height), self.wall, 1.6
                )
            elif self.height > top + self.post + 0.1:
                pieces += self._infill(self.post, top + self.post, width + self.post, self.height)
            pieces += self._bar(0, top, width + self.post, top + self.post, self.depth)
            pieces += [p.moved(placed((self.post, 0, 0))) for p in self._bay(str(bay), width)]
            parts += [piece.moved(placed((x, 0, 0))) for piece in pieces]
            x += width + self.post
        parts += self._bar(x, 0, x + self.post, self.height, self.depth)
        return [part.moved(placed((-x / 2, 0, 0))) for part in parts], x / 2

    def _bay(self, bay: str, width: float) -> list[Rectangle]:
        rng, top = self.rng, self.door_height
        if bay in ("fixed", "side light"):
            return self._sash(width, 0, min(self.stile * rng.random(), width / 4), self.rails)
        if bay == "window":
            ledge = rng.uniform(0.5, 1.1)
            below = cuboid((0, -0.08, 0), (width, 0.08, ledge), self.wall, 1.6)
            return below + self._sash(width, ledge, self.stile / 2, [])
        if bay == "pier":
            return []
        sill = cuboid((0, -0.07, 0), (width, 0.07, 0.012), self.metal) * int(rng.random() < 0.6)
        if bay == "gap":
            return sill
        pose, opened, hinge = np.eye(4), rng.random() < 0.55, rng.integers(2)
        if opened and self.slides:
            pose = placed(((2 * hinge - 1) * width * rng.uniform(0.5, 1), 0.07, 0))
        elif opened:
            swing = rng.choice([-1, 1]) * np.radians(rng.triangular(25, 90, 130))
            pose = placed((hinge * width, 0, 0), np.pi * hinge + swing)
        closer = cuboid((0.1, -0.09, top - 0.1), (0.4, 0, top - 0.03), self.metal)
        leaf = self._leaf(width) + closer * int(rng.random() < 0.3)
        return sill + [piece.moved(pose) for piece in leaf]

    def _leaf(self, width: float) -> list[Rectangle]:
        rng, top, kind = self.rng, self.door_height, self.rng.random()
        if kind < 0.76:
            parts = self._sash(width, 0, self.stile, self.rails)
        else:  # solid, perhaps with a light in it
            own = mottled(self.palette, self.palette.colour(0.3, 0.3), 0.05)
            paint = self.frame if rng.random() < 0.4 else own
            x0, x1 = (0.15, width - 0.15) if rng.random() < 0.5 else (width - 0.35, width - 0.17)
            z0, z1 = rng.uniform(0.4, 1.3), top - rng.uniform(0.15, 0.3)
            slabs = [(0, 0, x0, top), (x1, 0, width, top), (x0, 0, x1, z0), (x0, z1, x1, top)]
            parts = self._infill(x0, z0, x1, z1) if kind < 0.88 else []
            for a, b, c, d in slabs if parts else [(0, 0, width, top)]:
                parts += cuboid((a, -0.022, b), (c, 0.022, d), paint, 2.5)
        if rng.random() < 0.4:  # a push bar
            parts += cuboid(
                (0.03, -0.08, 0.95), (width - 0.03, 0.05, rng.uniform(0.98, 1.04)), self.metal
            )
        else:
            grip = float(rng.choice([0.04, 0.15, 0.5]))
            parts += cuboid(
                (width - 0.1, -0.07, 1 - grip), (width - 0.07, 0.07, 1 + grip), self.metal
            )
        if rng.random() < 0.3 or not self.framed:  # a kick plate, or a patch fitting
            long, high = (width, max(self.kick, 0.06)) if rng.random() < 0.6 else (0.17, 0.06)
            parts += cuboid((0, -0.026, 0), (long, 0.026, high), self.metal)
        return parts

    def _sash(self, width: float, foot: float, stile: float, rails: list[float]) -> list[Rectangle]:
        top, low = self.door_height, foot + (stile if foot else self.kick)
        parts = self._infill(stile, low, width - stile, top - stile)
        if not self.framed:  # the polished edges are all that shows
            edge = np.array([0.08, 0.2, 0.16]) * self.rng.uniform(0.3, 2)
            for x in (0, width - 0.007):
                parts += cuboid((x, -0.006, foot), (x + 0.007, 0.006, top), edge, label=PANE)
            return parts
        bars = [(0, foot, stile, top), (width - stile, foot, width, top), (0, foot, width, low)]
        half = 0.015 if len(rails) > 1 else 0.02 + 0.5 * self.stile
        bars += [(0, top - stile, width, top), *((0, z - half, width, z + half) for z in rails)]
        if len(rails) > 1 and width > 0.6:
            bars.append((width / 2 - half, foot, width / 2 + half, top))
        return parts + [face for bar in bars for face in self._bar(*bar, 0.024)]

    def _bar(self, x0: float, z0: float, x1: float, z1: float, out: float) -> list[Rectangle]:
        out += self.rng.uniform(0, 0.002)  # so that no two faces lie in one plane
        light = np.full(3, self.rng.uniform(0.85, 1.15))
        return [
            replace(r, light=light) for r in cuboid((x0, -out, z0), (x1, out, z1), self.frame, 1.5)
        ]

    def _infill(self, x0: float, z0: float, x1: float, z1: float) -> list[Rectangle]:
        rng, palette, area = self.rng, self.palette, (x0, z0, x1, z1)
        kind = rng.choice(list(_INFILLS), p=list(_INFILLS.values()))
        if kind == "panel":
            paint = mottled(palette, palette.colour(0.3, 0.2), 0.04)
            return [upright(*area, 0, self.frame * 0.8 if rng.random() < 0.5 else paint)]
        if kind == "mirror":
            return [upright(*area, 0, np.zeros(3), MIRRORED, Gloss(rng.uniform(0.7, 0.95)))]
        if kind == "bars":
            step, mesh = rng.uniform(0.05, 0.14), rng.random() < 0.5
            bars = [(x, z0, x + 0.012, z1) for x in np.arange(x0, x1, step)]
            bars += [(x0, z, x1, z + 0.01) for z in np.arange(z0, z1, step if mesh else 0.9)]
            return [upright(*bar, 0, self.frame.mean((0, 1))) for bar in bars]
        gloss, film = self.glass, mottled(palette, np.full(3, self.dust), 0.5)
        if kind == "frosted":
            gloss, film = replace(gloss, blur=rng.uniform(15, 60)), film + 0.08
        parts = [upright(*area, 0, film, PANE, gloss)]
        # What is stuck on a pane is part of it: a robot can't pass there either.
        stickers = [(x0, self.stripe, x1, self.stripe + 0.07)] if self.stripe else []
        for _ in range(rng.choice(3, p=(0.65, 0.25, 0.1))):
            x, z = rng.uniform(x0, x1), rng.uniform(1, 1.7)
            stickers.append((x, z, x + rng.uniform(0.08, 0.3), z + rng.uniform(0.08, 0.35)))
        for a, b, c, d in stickers:
            if c <= x1 and z0 < b and d < z1:
                art = palette.colour(0.6, 0.7) if c - a > 0.3 else _notice(palette)
                parts += [upright(a, b, c, d, y, art, PANE) for y in (-0.003, 0.003)]
        return parts


def _notice(palette: Palette) -> np.ndarray:
    if palette.rng.random() < 0.4:
        return cv2.resize(palette.picture(), (64, 64), interpolation=cv2.INTER_AREA)
    sheet = np.full((64, 64, 3), palette.colour(0.5, 0.8), np.float32)
    for top, bottom in pairwise(range(8, 60, 8)):
        sheet[top : bottom - 4, 8 : palette.rng.integers(30, 57)] *= 0.15
    return sheet
