"""Quads, boxes and turned shapes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from transparent_perception.training.synthetic.world import Mesh

_SEGMENTS = 28


def quad(corner: ArrayLike, across: ArrayLike, up: ArrayLike, tile: float | None = None) -> Mesh:
    """Faces `across` x `up`. Its texture repeats every `tile` metres, or else covers it once."""
    steps = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
    sides = np.array([across, up], float)
    uv = np.abs(steps - (0, 1)) * (np.linalg.norm(sides, axis=1) / tile if tile else 1)
    return Mesh(np.asarray(corner) + steps @ sides, np.array([[0, 1, 2], [0, 2, 3]]), uv)


def box(low: ArrayLike, high: ArrayLike, tile: float | None = None) -> Mesh:
    start = np.minimum(low, high)
    edges = np.diag(np.abs(np.subtract(high, low)))
    sides = []
    for axis in range(3):
        across, up = edges[(axis + 1) % 3], edges[(axis + 2) % 3]
        sides += [quad(start, up, across, tile), quad(start + edges[axis], across, up, tile)]
    return joined(sides)


def turned(profile: ArrayLike, squareness: float = 2.0) -> Mesh:
    """A line of (radius, z) turned about z; going up, its outside faces away from the axis.

    `squareness` is the cross-section's exponent: 2 is a circle, 5 a rounded square.
    """
    radii, heights = np.asarray(profile, float).T
    angles = np.linspace(0, 2 * np.pi, _SEGMENTS, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    ring /= np.linalg.norm(ring, squareness, axis=1, keepdims=True)
    around = (np.maximum(radii, 1e-5)[:, None, None] * ring).reshape(-1, 2)
    vertices = np.column_stack([around, heights.repeat(_SEGMENTS)])
    grid = np.arange(len(vertices)).reshape(-1, _SEGMENTS)
    beside = np.roll(grid, -1, axis=1)
    a, b, c, d = (corner.ravel() for corner in (grid[:-1], beside[:-1], beside[1:], grid[1:]))
    faces = np.concatenate([np.column_stack([a, b, c]), np.column_stack([a, c, d])])
    down = (heights.max() - vertices[:, 2]) / max(np.ptp(heights), 1e-6)
    return Mesh(
        vertices, faces, np.column_stack([np.tile(np.abs(angles / np.pi - 1), len(grid)), down])
    )


def joined(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])])
    return Mesh(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]),
        np.concatenate([mesh.uv for mesh in meshes]),
    )
