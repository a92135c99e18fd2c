"""Two rooms or a corridor, divided at y = 0 by a wall with a glass front in it.

The camera is at y < 0. The door, where there is one, is centred on x = 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from transparent_perception.geometry.camera import looking_at
from transparent_perception.training.synthetic.fronts import Bay, Front
from transparent_perception.training.synthetic.materials import Palette
from transparent_perception.training.synthetic.meshes import box, joined, quad, turned
from transparent_perception.training.synthetic.world import Part, World, pinhole, placed

DOOR_WIDTH = 1.0
_BEHIND_CAMERA = 6.5  # where the near room ends


@dataclass(frozen=True)
class Layout:
    """What a test may want to decide. The seed decides everything else."""

    distance: float  # of the camera from the door's middle
    angle: float = 0.0  # degrees off square
    framed: bool = True
    glazed: bool = True  # false leaves the same frames empty or filled with solid panels
    opened: bool = False
    corner: bool = False  # a second front comes towards the camera from the first one's end
    things_in_front: int = 0

    @classmethod
    def random(cls, seed: int) -> "Layout":
        rng = np.random.default_rng([seed, 2])
        framed, glazed, opened, corner = (rng.random(4) < (0.6, 0.75, 0.4, 0.2)).tolist()
        distance, angle = rng.uniform(1, 5), rng.triangular(-60, 0, 60)
        return cls(distance, angle, framed, glazed, opened, corner, int(rng.integers(0, 3)))


def room(
    seed: int, layout: Layout, size: tuple[int, int] = (640, 480), photos: Sequence[Path] = ()
) -> World:
    rng = np.random.default_rng([seed, 3])
    palette = Palette(rng, photos)
    turn = np.radians(layout.angle)
    eye = np.array(
        [layout.distance * np.sin(turn), -layout.distance * np.cos(turn), rng.uniform(0.35, 1.3)]
    )
    target = np.array(
        [
            rng.normal(0, 0.08) * layout.distance,
            0,
            eye[2] + rng.uniform(-0.25, 0.08) * layout.distance,
        ]
    )
    camera = pinhole(size, rng.uniform(66, 90), looking_at(eye, target))

    before, after = rng.choice(3, 2, p=(0.4, 0.4, 0.2))
    after = max(after, int(layout.corner))
    widths = [*rng.uniform(0.8, 1.4, before), DOOR_WIDTH, *rng.uniform(0.8, 1.4, after)]
    edges = np.cumsum([0, *widths]) - sum(widths[:before]) - DOOR_WIDTH / 2
    fixed: list[Bay] = ["glass" if r < 0.85 else "panel" for r in rng.random(len(widths) - 1)]
    bays: list[Bay] = [*fixed[:before], "door", *fixed[before:]]
    if not layout.glazed:
        bays = ["panel" if rng.random() < 0.45 else "gap" for _ in bays]

    ceiling = rng.uniform(2.5, 3.2)
    front = Front(palette, min(rng.uniform(2.05, 2.9), ceiling - 0.05), layout.framed)
    margins = rng.choice([0.1, 0.8, 2.5], 2)
    left, right = (
        min(edges[0], eye[0] - 0.4) - margins[0],
        max(edges[-1], eye[0] + 0.4) + margins[1],
    )
    far = rng.uniform(2.2, 9)
    paint = palette.surface(
        palette.pattern() if rng.random() < 0.2 else palette.colour(0.14, 0.6), 0.15
    )
    wall = [
        box((left, -0.05, 0), (edges[0], 0.09, ceiling), 1.5),
        box((edges[-1], -0.05, 0), (right, 0.09, ceiling), 1.5),
        box((edges[0], -0.05, front.height), (edges[-1], 0.09, ceiling), 1.5),
    ]
    parts = [Part(joined(wall), paint), *front.parts(edges.tolist(), bays, layout.opened)]
    if layout.corner and layout.glazed:
        pose = placed((edges[-1], 0, 0), -np.pi / 2)
        length = 2.2 if eye[0] < edges[-1] - 0.4 else min(2.2, max(-eye[1] - 0.5, 0.8))
        parts += [
            replace(p, mesh=p.mesh.moved(pose)) for p in front.parts([0, length], ["glass"], False)
        ]

    floor = palette.surface(palette.pattern(), 0.45)
    for start, end in ((-_BEHIND_CAMERA, 0.0), (0.0, far)):
        parts += _shell(palette, (left, start), (right, end), ceiling, floor, paint)
        if rng.random() < 0.35:
            floor, paint = (
                palette.surface(palette.pattern(), 0.45),
                palette.surface(palette.colour(0.2, 0.5)),
            )
    for _ in range(rng.integers(1, 7)):
        parts += _thing(palette, rng.uniform((left, 1.3), (right, far)))
    for _ in range(layout.things_in_front):
        along = rng.uniform(0.2, 0.5)
        spot = eye[:2] * along + (rng.choice([-1, 1]) * rng.uniform(0.5, 1.2), -0.35)
        if np.linalg.norm(spot - eye[:2]) > 0.75:
            parts += _thing(palette, spot)
    return World(parts, camera, size)


def person(palette: Palette, spot: Sequence[float]) -> list[Part]:
    """A figure about 1.7 m tall and 0.45 m wide, standing at (x, y)."""
    leg = turned([(0.05, 0), (0.06, 0.45), (0.095, 0.9)])
    arm = turned([(0, 0.75), (0.035, 0.78), (0.055, 1.38), (0, 1.44)])
    body = turned([(0.16, 0.85), (0.14, 1.1), (0.17, 1.38), (0.05, 1.48)])
    head = turned([(0.045, 1.45), (0.05, 1.52), (0.09, 1.6), (0.085, 1.68), (0, 1.73)])
    pieces = [
        (joined([leg.moved(placed((x, 0, 0))) for x in (-0.08, 0.08)]), palette.colour(0.5, 0.1)),
        (joined([body, *(arm.moved(placed((x, 0, 0))) for x in (-0.19, 0.19))]), palette.colour()),
        (head, np.array([0.6, 0.36, 0.26]) * palette.rng.uniform(0.2, 1)),
    ]
    return [
        Part(mesh.moved(placed((*spot, 0))), palette.surface(colour)) for mesh, colour in pieces
    ]


def _thing(palette: Palette, spot: np.ndarray) -> list[Part]:
    """A person, a table or a cabinet."""
    rng, kind = palette.rng, palette.rng.integers(4)
    if kind == 0:
        return person(palette, spot.tolist())
    x, y, z = rng.uniform((0.15, 0.15, 0.35), (0.4, 0.25, 1.3))
    mesh = box((-x, -y, 0), (x, y, z))
    if kind == 1:
        legs = [box((a, b, 0), (0.88 * a, 0.85 * b, 0.72)) for a in (-x, x) for b in (-y, y)]
        mesh = joined([box((-x, -y, 0.72), (x, y, 0.76)), *legs])
    paint = [palette.colour(), palette.pattern(), palette.picture()][rng.integers(3)]
    return [Part(mesh.moved(placed((*spot, 0), rng.normal(0, 0.25))), palette.surface(paint, 0.2))]


def _shell(
    palette: Palette,
    low: tuple[float, float],
    high: tuple[float, float],
    height: float,
    floor: dict[str, object],
    paint: dict[str, object],
) -> list[Part]:
    """One room's floor, ceiling, lamps and three walls; it is open towards y = 0."""
    rng = palette.rng
    (x0, y0), (x1, y1), up = low, high, (0, 0, height)
    across, along = np.array([x1 - x0, 0, 0]), np.array([0, y1 - y0, 0])
    # A faintly glowing ceiling stands in for the bounces that short paths leave out.
    light = rng.uniform(0.5, 1.3) * palette.colour(0.1, 0.9)
    parts = [
        Part(quad((x0, y0, 0), across, along, rng.uniform(0.8, 2)), floor),
        Part(
            quad((x0, y0, height), along, across),
            palette.surface(np.full(3, 0.3)),
            glow=0.8 * light,
        ),
    ]
    lamp = rng.uniform((0.25, 0.25), (0.9, 0.6))
    spots = [
        (x, y)
        for x in np.arange(x0 + 0.4, x1 - lamp[0], 2.2)
        for y in np.arange(y0 + 0.5, y1 - 0.6, 2)
    ]
    if lamps := [quad((x, y, height - 0.01), (0, lamp[1], 0), (lamp[0], 0, 0)) for x, y in spots]:
        parts.append(Part(joined(lamps), palette.surface(np.zeros(3)), glow=6 * light))

    end = ((x0, y1, 0), across) if y1 > 0 else ((x1, y0, 0), -across)
    for (corner, run), mural in (
        (end, 0.65),
        (((x0, y0, 0), along), 0.3),
        (((x1, y1, 0), -along), 0.3),
    ):
        inwards = np.cross(run, up) / np.linalg.norm(np.cross(run, up))
        if rng.random() < mural * (1 if palette.photos else 0.3):
            view = palette.picture()  # glowing, it shows in the glass as a real room would
            parts.append(
                Part(
                    quad(corner, run, up),
                    palette.surface(0.4 * view),
                    glow=rng.uniform(0.4, 1.2) * view,
                )
            )
            continue
        parts.append(Part(quad(corner, run, up, 1.5), paint))
        parts.append(
            Part(
                quad(corner + 0.012 * inwards, run, (0, 0, 0.08)),
                palette.surface(palette.colour(0.2)),
            )
        )
        for number in range(rng.integers(3)):  # pictures and doors
            low_edge, tall, art = (
                (0, 2.05, palette.pattern())
                if rng.random() < 0.4
                else (1.1, 0.7, palette.picture())
            )
            start = (
                corner
                + run * rng.uniform(0.05, 0.6)
                + (0.015 + 0.002 * number) * inwards
                + (0, 0, low_edge)
            )
            parts.append(
                Part(
                    quad(start, 0.9 * run / np.linalg.norm(run), (0, 0, tall)), palette.surface(art)
                )
            )
    return parts
