"""Cups, bottles, jars and bowls, as shapes turned about z with their base at z = 0."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from transparent_perception.training.synthetic.materials import Palette
from transparent_perception.training.synthetic.meshes import turned
from transparent_perception.training.synthetic.world import Material, Part

# By shape: class, ranges of height and widest radius, and relative radii at relative heights.
SHAPES = {
    "tumbler": ("cup", (0.07, 0.15), (0.03, 0.045), {0: 0.78, 0.5: 0.9, 1: 1}),
    "wine glass": (
        "cup",
        (0.14, 0.22),
        (0.03, 0.048),
        {0: 0.85, 0.03: 0.3, 0.08: 0.1, 0.42: 0.1, 0.52: 0.7, 0.68: 1, 1: 0.8},
    ),
    "bottle": (
        "bottle",
        (0.14, 0.3),
        (0.028, 0.045),
        {0: 0.9, 0.05: 1, 0.6: 1, 0.82: 0.4, 1: 0.36},
    ),
    "flask": ("bottle", (0.1, 0.2), (0.035, 0.06), {0: 0.85, 0.08: 1, 0.66: 0.36, 1: 0.32}),
    "jar": ("jar", (0.07, 0.16), (0.032, 0.055), {0: 0.9, 0.07: 1, 0.75: 1, 0.88: 0.8, 1: 0.8}),
    "bowl": ("bowl", (0.045, 0.08), (0.055, 0.1), {0: 0.45, 0.35: 0.8, 1: 1}),
}
_LEVELS = 44


def vessel(
    shape: str, palette: Palette, clear: bool, may_fill: bool
) -> tuple[list[Part], np.ndarray]:
    """Its parts, and its outer profile as (radius, z). If not `clear`, it is an opaque twin."""
    rng = palette.rng
    label, heights, radii, outline = SHAPES[shape]
    height, radius = rng.uniform(*heights), rng.uniform(*radii)
    knots = np.array(list(outline.values())) * rng.uniform(0.88, 1.08, len(outline))
    z = np.linspace(0, height, _LEVELS)
    r = radius * PchipInterpolator(list(outline), knots)(z / height)
    if shape in ("bottle", "tumbler") and rng.random() < 0.3:  # ribs
        r *= 1 + 0.025 * np.sin(z / height * rng.uniform(25, 60)) * (z < 0.65 * height)
    squareness = 4.5 if shape in ("bottle", "jar") and rng.random() < 0.25 else 2.0
    outer = np.column_stack([r, z])
    hollow_from = 0.48 * height if shape == "wine glass" else rng.uniform(0.003, 0.012)
    inner = outer[z >= hollow_from] - (rng.uniform(0.001, 0.0035), 0)
    inner[:, 0] += rng.normal(0, 1.5e-4, len(inner))  # uneven walls bend what is behind them
    base = [(0, 0), (0.9 * r[0], 0)]

    def part(profile: np.ndarray, material: Material, see_through: bool = False) -> Part:
        mesh = turned(profile, squareness)
        return Part(mesh, material, label if clear else "background", clear=see_through)

    wall = np.vstack([base, outer, inner[::-1], (0, inner[0, 1])])
    if not clear:
        paint = palette.picture() if rng.random() < 0.3 else palette.colour()
        paint = np.full(3, 0.8) if rng.random() < 0.3 else paint
        parts = [part(wall, palette.metal() if rng.random() < 0.2 else palette.surface(paint, 0.7))]
    elif shape != "wine glass" and rng.random() < 0.2:  # thin plastic
        parts = [part(np.vstack([base, outer]), palette.sheet(palette.tint() ** 0.7), True)]
    else:
        tint = palette.colour(0.6, 0.85) ** 0.3 if rng.random() < 0.15 else palette.tint() ** 0.25
        parts = [part(wall, {"type": "dielectric", "specular_transmittance": tint}, True)]

    if clear and may_fill and rng.random() < 0.3:
        wet = inner[: int(len(inner) * rng.uniform(0.3, 0.85))] - (3e-4, -3e-4)
        colour = (
            np.ones(3) if rng.random() < 0.5 else np.array([0.95, 0.6, 0.2]) ** rng.uniform(0.3, 3)
        )
        liquid = {"type": "dielectric", "int_ior": 1.33, "specular_transmittance": colour}
        parts.append(part(np.vstack([(0, wet[0, 1]), wet, (0, wet[-1, 1])]), liquid, True))
    if shape in ("bottle", "jar") and rng.random() < 0.6:
        edge, top = r[-4:].max() + 0.0015, height + 0.001
        cap = [(edge, height - 0.016), (edge, top - 0.001), (edge - 0.001, top), (0, top)]
        parts.append(part(np.array(cap), palette.surface(palette.colour(), 0.5)))
    if shape in ("bottle", "jar") and rng.random() < 0.4:
        band = outer[rng.integers(6, 16) : rng.integers(20, 27)] + (5e-4, 0)
        parts.append(part(band, palette.surface(palette.picture())))
    return parts, outer
