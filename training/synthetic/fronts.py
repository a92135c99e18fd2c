"""A row of bays in a wall: glass, a door or a solid panel. It runs along x in the plane y = 0."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from transparent_perception.training.synthetic.materials import Palette
from transparent_perception.training.synthetic.meshes import box, quad
from transparent_perception.training.synthetic.world import Part, placed

Bay = Literal["glass", "door", "panel", "gap"]


class Front:
    """One style of glazing. Opening its doors changes nothing else about it."""

    def __init__(self, palette: Palette, height: float, framed: bool) -> None:
        rng = palette.rng
        self.palette, self.height, self.framed = palette, height, framed
        self.bar = rng.uniform(0.025, 0.07) if framed else 0.003
        self.glass = palette.sheet(palette.tint())
        self.fittings = palette.metal()
        paint = palette.surface(palette.colour(0.25, 0.1), 0.3)
        self.frame = self.fittings if rng.random() < 0.3 else paint
        self.edge = palette.surface(np.array([0.1, 0.25, 0.2]) * rng.uniform(0.4, 1.8))
        self.stripe = rng.uniform(0.9, 1.5) if rng.random() < 0.25 else None
        self.slides = rng.random() < 0.35
        self.swing = np.radians(rng.uniform(90, 110))

    def parts(self, edges: Sequence[float], bays: Sequence[Bay], opened: bool) -> list[Part]:
        """`edges` are the x of the bays' sides."""
        parts = []
        for left, right, bay in zip(edges, edges[1:], bays, strict=False):
            pieces = [] if bay == "gap" else self._leaf(right - left, bay)
            pose = placed((left, 0, 0))
            if bay == "door" and opened and self.slides:
                pose = placed((2 * left - right, 0.07, 0))
            elif bay == "door" and opened:
                pose = placed((left, 0, 0), self.swing)
            parts += [replace(piece, mesh=piece.mesh.moved(pose)) for piece in pieces]
        if self.framed:
            bar, top = self.bar / 2, self.height
            parts += [
                Part(box((x - bar, -0.03, 0), (x + bar, 0.03, top)), self.frame) for x in edges
            ]
            parts.append(
                Part(box((edges[0], -0.031, top - bar), (edges[-1], 0.031, top)), self.frame)
            )
        return parts

    def _leaf(self, width: float, bay: Bay) -> list[Part]:
        palette, rng, height, bar = self.palette, self.palette.rng, self.height, self.bar

        def fitting(x: float, z: float, across: float, up: float, out: float = 0.02) -> Part:
            return Part(box((x, -out, z), (x + across, out, z + up)), self.fittings)

        def sticker(x: float, z: float, across: float, up: float, paint: np.ndarray) -> Part:
            # What is stuck on a pane is part of it: a robot can't pass there either.
            mesh = quad((x, -0.002, z), (across, 0, 0), (0, 0, up))
            return Part(mesh, palette.surface(paint), "pane")

        grip = float(rng.choice([0.15, 0.4, 1.0]))
        handle = fitting(width - 0.14, 1.05 - grip / 2, 0.025, grip, 0.05)
        if bay == "panel":
            paint = palette.pattern() if rng.random() < 0.4 else palette.colour(0.3, 0.4)
            slab = Part(box((0, -0.02, 0), (width, 0.02, height)), palette.surface(paint, 0.4))
            return [slab, handle]

        sheet = quad((0, 0, 0), (width, 0, 0), (0, 0, height))
        parts = [Part(sheet, self.glass, "pane", clear=True)]
        sides: list[tuple[tuple[float, float], ...]]  # opposite corners, as x and z
        if self.framed:
            sides = [((0, 0), (width, 1.3 * bar)), ((0, height - bar), (width, height))]
            sides += [((x, 0), (x + bar, height)) for x in (0, width - bar) if bay == "door"]
            parts += [
                Part(box((a, -0.02, b), (c, 0.02, d)), self.frame) for (a, b), (c, d) in sides
            ]
        else:  # the polished edges are all that shows
            sides = [
                ((0, 0), (width, 0.008)),
                ((0, 0), (0.006, height)),
                ((width - 0.006, 0), (width, height)),
            ]
            parts += [
                Part(box((a, -0.005, b), (c, 0.005, d)), self.edge, "pane")
                for (a, b), (c, d) in sides
            ]
            parts += [fitting(0, z, 0.16, 0.05) for z in (0, height - 0.05) if bay == "door"]
        if bay == "door":
            parts.append(handle)
        if self.stripe:
            parts.append(sticker(0, self.stripe, width, 0.07, np.full(3, 0.7)))
        if rng.random() < 0.2:
            x, z, across, up = rng.uniform((0.1, 0.9, 0.2, 0.25), (width - 0.55, 1.3, 0.45, 0.6))
            parts.append(sticker(x, z, across, up, palette.picture()))
        return parts
