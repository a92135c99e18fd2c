"""Entrances, vestibules and office fronts, from a robot's height and often against the light.

The camera is at y < 0, and the first row of doors at y = 0.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from transparent_perception.geometry.camera import Camera, looking_at
from transparent_perception.training.synthetic.finishes import floor_finish, mottled, wall_finish
from transparent_perception.training.synthetic.glazing import MIRRORED, PANE, Glazing, upright
from transparent_perception.training.synthetic.materials import GAMMA, Palette
from transparent_perception.training.synthetic.painter import Gloss, Rectangle, cuboid, paint
from transparent_perception.training.synthetic.world import pinhole, placed

_BEHIND_CAMERA = 6.0  # metres from the doors to the near room's end
_OUTDOORS = 14.0  # metres to the pictures that stand for the view outside


def entrance(
    seed: int, size: tuple[int, int], photos: Sequence[Path] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """A frame, (H, W, 3) uint8 RGB, and its labels."""
    rng = np.random.default_rng([seed, 6])
    palette = Palette(rng, photos)
    wall, floor = wall_finish(palette), floor_finish(palette)
    glazing = Glazing(palette, wall)
    doors, half = glazing.row(int(rng.integers(1, 7)))
    camera = _camera(rng, half, size)
    eye, ceiling = np.asarray(camera.pose)[:3, 3], glazing.height + rng.uniform(0.05, 0.7)
    left, right = np.array([min(-half, eye[0] - 0.3), max(half, eye[0] + 0.3)]) + rng.choice(
        [0.15, 0.8, 3], 2
    ) * (-1, 1)
    extent = (left, right, ceiling)

    near = (
        doors
        + _surround(glazing, half, extent)
        + _room(palette, -_BEHIND_CAMERA, 0, extent, wall, floor)
    )
    near += _furniture(palette, (left, -2.5), (right, -0.3), rng.choice(3, p=(0.6, 0.3, 0.1)), eye)
    start, between = 0.0, []
    if rng.random() < 0.3:  # a vestibule
        start = rng.uniform(1.5, 3.5)
        second, its_half = glazing.row(int(rng.integers(2, 6)))
        between = [
            r.moved(placed((0, start, 0))) for r in second + _surround(glazing, its_half, extent)
        ]
        between += _room(palette, 0, start, extent, wall, floor, closed=False)
    if outdoors := rng.random() < 0.55:
        far = _outside(palette, start, extent, wall)
    else:
        end, same = start + rng.uniform(2, 9), rng.random() < 0.6
        finishes = (wall, floor) if same else (wall_finish(palette), floor_finish(palette))
        far = _room(palette, start, end, extent, *finishes)
        far += _furniture(palette, (left, start + 1.2), (right, end), int(rng.integers(6)), eye)
    beyond = np.exp(rng.uniform(-0.5, 3.6) if outdoors else rng.normal(0, 0.7))
    beyond *= np.array([0.88, 1, 1.15]) ** (rng.uniform(0, 1.5) if outdoors else rng.normal(0, 0.6))

    sun = rng.normal(0, 1, 3)
    # A leaf that is swung outwards stands in the light from there.
    scene = [
        _lit(r, sun, beyond ** np.clip(r.corner[1] + r.sides[:, 1].sum() / 2, 0, 0.5)) for r in near
    ]
    scene += [_lit(r, sun, beyond**0.5) for r in between] + [_lit(r, sun, beyond) for r in far]
    light, labels, nearness = paint(scene, camera, size)
    return _photographed(light, nearness, rng), labels


def _camera(rng: np.random.Generator, half: float, size: tuple[int, int]) -> Camera:
    turn, distance = np.radians(rng.triangular(-70, 0, 70)), rng.triangular(0.3, 1.8, 5)
    x = rng.uniform(-half, half)
    eye = np.array([x + distance * np.sin(turn), -distance * np.cos(turn), rng.uniform(0.25, 1.7)])
    rise = distance * np.tan(np.radians(rng.normal(-12 * (eye[2] - 0.9), 13)))
    pose = looking_at(eye, np.array([x, 0, eye[2] + rise]))
    pose[:3, :3] = pose[:3, :3] @ Rotation.from_euler("z", rng.normal(0, 0.05)).as_matrix()
    return pinhole(size, rng.uniform(50, 92), pose)


def _surround(glazing: Glazing, half: float, extent: tuple[float, ...]) -> list[Rectangle]:
    left, right, ceiling = extent
    spans = [(left - 1, 0, -half), (half, 0, right + 1), (-half, glazing.height, half)]
    thick = glazing.rng.uniform(0.02, 0.25)
    return [
        f
        for a, z, b in spans
        for f in cuboid((a, -thick, z), (b, thick, ceiling), glazing.wall, 1.6)
    ]


def _level(
    x0: float,
    y0: float,
    x1: float,
    y1: float,
    z: float,
    paint: np.ndarray,
    tile: float = 0.0,
    gloss: Gloss | None = None,
) -> Rectangle:
    return Rectangle(
        np.array([x0, y0, z]), np.diag([x1 - x0, y1 - y0, 0])[:2], paint, tile, 0, gloss
    )


def _room(
    palette: Palette,
    start: float,
    end: float,
    extent: tuple[float, ...],
    wall: np.ndarray,
    floor: np.ndarray,
    closed: bool = True,
) -> list[Rectangle]:
    """Open towards y = 0, and at its other end too unless it is `closed`."""
    rng, (left, right, ceiling) = palette.rng, extent
    polish = (
        Gloss(rng.uniform(0.005, 0.12), blur=rng.uniform(2, 30)) if rng.random() < 0.55 else None
    )
    parts = [
        _level(left, start, right, end, 0, floor, rng.uniform(1.2, 3), polish),
        _level(left, start, right, end, ceiling, wall_finish(palette), 2.5),
    ]
    lamp = np.full(3, rng.uniform(2, 12))
    for y in np.arange(start + 0.6, end - 0.6, 2) if rng.random() < 0.6 else ():
        x = rng.uniform(left, right)
        parts.append(_level(x, y, x + rng.uniform(0.1, 1.1), y + 0.25, ceiling - 0.01, lamp))
    if rng.random() < 0.25:  # a mat
        x, y = rng.uniform(-1.2, 0), max(start, -1.4)
        parts.append(
            _level(
                x,
                y + 0.1,
                x + 1.6,
                y + 1.3,
                0.006,
                mottled(palette, palette.colour(0.3, 0.1) / 3, 0.2),
            )
        )
    walls = [
        (placed((left, start, 0), np.pi / 2), end - start),
        (placed((right, end, 0), -np.pi / 2), end - start),
    ]
    if closed:
        back = placed((left, end, 0)) if end > 0 else placed((right, start, 0), np.pi)
        walls.append((back, right - left))
    for number, (pose, length) in enumerate(walls):
        mural = rng.random() < (0.65 if number == 2 else 0.15)
        parts += [r.moved(pose) for r in _wall(palette, length, ceiling, wall, mural)]
    return parts


def _wall(
    palette: Palette, length: float, height: float, finish: np.ndarray, mural: bool
) -> list[Rectangle]:
    """It faces -y, and has doors, pictures, screens and mirrors."""
    rng = palette.rng
    if mural:
        return [
            replace(upright(0, 0, length, height, 0, 1.5 * palette.picture()), tile=1.2 * height)
        ]
    parts = [replace(upright(0, 0, length, height, 0, finish), tile=1.6)]
    parts.append(upright(0, 0, length, 0.09, -0.012, palette.colour(0.2)))
    for x in np.arange(0.2, length - 1.1, 1.5)[: rng.integers(4)]:
        kind, low = rng.random(), rng.uniform(0.5, 1.3)
        area = np.array(
            [x, 0, x + 0.9, 2.05]
            if kind < 0.35
            else [x, low, x + rng.uniform(0.4, 1.2), rng.uniform(1.7, 2.1)]
        )
        frame = palette.colour(0.3)
        face: tuple[Any, ...] = (palette.pattern() if kind < 0.35 else palette.picture(),)
        if kind > 0.8:
            face = np.zeros(3), MIRRORED, Gloss(0.85)
        elif kind > 0.65:  # a screen that is off, which looks like a window at night
            area[3], frame = low + 0.58 * (area[2] - x), frame / 10
            face = np.full(3, 0.01), 0, Gloss(rng.uniform(0.01, 0.06), blur=rng.uniform(1, 12))
        x0, z0, x1, z1 = area + rng.uniform(0.01, 0.07) * np.array([-1, -1, 1, 1])
        parts += [
            upright(x0, z0, x1, z1, -0.014, frame),
            upright(area[0], area[1], area[2], area[3], -0.018, *face),
        ]
    return parts


def _outside(
    palette: Palette, start: float, extent: tuple[float, ...], wall: np.ndarray
) -> list[Rectangle]:
    rng, (left, right, ceiling), far = palette.rng, extent, _OUTDOORS
    ground = (
        floor_finish(palette) if rng.random() < 0.5 else mottled(palette, np.full(3, 0.35), 0.08)
    )
    sky = rng.uniform(0.8, 2.5) * np.array([0.85, 0.95, 1.1])
    parts = [
        _level(-far, start, far, far, 0, ground, 3),
        _level(-far, start + 0.3, far, far, 13, sky),
    ]
    for pose in (
        placed((-far, 0, 0), np.pi / 2),
        placed((-far, far, 0)),
        placed((far, far, 0), -np.pi / 2),
    ):
        for x in (0, far)[: 1 + (pose[0, 0] > 0.5)]:
            parts.append(
                upright(x, -1.5, x + far, rng.uniform(7, 13), 0, 1.5 * palette.picture()).moved(
                    pose
                )
            )
        parts.append(upright(0, 0, 2 * far, 13, 0.1, sky).moved(pose))
    reach = start + rng.uniform(1, 5)  # a porch
    for x in (left, right):
        if rng.random() < 0.4:
            parts += cuboid((x - 0.1, start + 0.3, 0), (x + 0.1, reach, 5), 0.7 * wall, 1.6)
    if rng.random() < 0.3:
        parts.append(_level(left, start, right, reach, ceiling, 0.3 * wall_finish(palette), 2))
    for x, y in rng.uniform((-6, start + 2), (6, 10), (rng.integers(4), 2)):  # posts and trunks
        parts += cuboid(
            (x, y, 0), (x + 0.15, y + 0.15, int(rng.choice([1, 6]))), palette.colour(0.3) / 3
        )
    return parts


def _furniture(
    palette: Palette,
    low: tuple[float, float],
    high: tuple[float, float],
    count: int,
    eye: np.ndarray,
) -> list[Rectangle]:
    """Cabinets and tables, some with a top of glass."""
    rng, parts = palette.rng, []
    for spot in rng.uniform(low, high, (count, 2)):
        x, y, z = rng.uniform((0.15, 0.15, 0.4), (0.55, 0.3, 1.4))
        finish = [palette.colour(), palette.pattern(), palette.picture()][rng.integers(3)]
        pieces = cuboid((-x, -y, 0), (x, y, z), finish)
        if rng.random() < 0.4:
            legs = [(a, b) for a in (-x, x - 0.035) for b in (-y, y - 0.035)]
            pieces = [
                f for a, b in legs for f in cuboid((a, b, 0), (a + 0.035, b + 0.035, 0.7), finish)
            ]
            glass = _level(
                -x, -y, x, y, 0.71, np.full(3, 0.01), 0, Gloss(0.1, np.array([0.65, 0.82, 0.76]))
            )
            pieces += (
                [replace(glass, label=PANE)]
                if rng.random() < 0.3
                else cuboid((-x, -y, 0.7), (x, y, 0.74), finish)
            )
        if np.linalg.norm(spot - eye[:2]) > 1.2:
            parts += [piece.moved(placed((*spot, 0), rng.normal(0, 0.25))) for piece in pieces]
    return parts


def _lit(rectangle: Rectangle, sun: np.ndarray, light: np.ndarray) -> Rectangle:
    shade = light * (0.55 + 0.6 * abs(rectangle.normal @ sun) / np.linalg.norm(sun))
    return replace(rectangle, light=rectangle.light * shade)


def _photographed(light: np.ndarray, nearness: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With soft shadows in corners, uneven light, flare, and a camera's own exposure."""
    size = nearness.shape[::-1]
    hollow = (cv2.blur(nearness, (31, 31)) / np.maximum(nearness, 0.03) - 1).clip(0, 0.06)
    uneven = rng.normal(0, rng.uniform(0.05, 0.35), (3, 4)).astype(np.float32)
    shade = np.exp(
        cv2.resize(uneven, size, interpolation=cv2.INTER_CUBIC) - rng.uniform(1, 7) * hollow
    )
    light = light * shade[..., None]
    metered = np.mean(light[::8, ::8] ** (power := rng.uniform(0.4, 1))) ** (1 / power)
    light *= np.float32(rng.uniform(0.07, 0.35) / max(metered, 1e-4))
    light += np.float32(rng.uniform(0, 0.06)) * cv2.blur(np.minimum(light, 6), (25, 25))
    toned = (np.tanh(light) if rng.random() < 0.5 else light).clip(0, 1) ** np.float32(1 / GAMMA)
    black = rng.uniform(0, 0.1)  # many cameras crush their shadows
    toned = cv2.GaussianBlur((toned - black) * (255 / (1 - black)), (0, 0), rng.uniform(0.6, 1.2))
    grain = rng.standard_normal(toned.shape, np.float32) * rng.uniform(0.5, 3)
    return (toned + grain).clip(0, 255).astype(np.uint8)
