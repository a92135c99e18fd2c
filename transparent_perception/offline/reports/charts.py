"""Line charts as numbers for the page's SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

WIDTH, HEIGHT = 400, 130  # of the plot, in the SVG's units


@dataclass(frozen=True)
class Chart:
    title: str
    x_name: str
    x_range: tuple[int, int]
    top: float
    lines: list[str]  # each as an SVG polyline's points


def chart(title: str, x_name: str, series: Sequence[Sequence[float]], first_x: int = 1) -> Chart:
    """Series of equal length. A long one is thinned to its peaks, so that none is lost."""
    count, highest = len(series[0]), max(max(values) for values in series) or 1
    magnitude = 10 ** math.floor(math.log10(highest))
    top = next(
        step * magnitude for step in (1, 2, 4, 6, 8, 10) if step * magnitude >= highest - 1e-6
    )
    lines = []
    for values in series:
        peaks = [part.max() for part in np.array_split(np.asarray(values), min(count, 2 * WIDTH))]
        peaks *= 2 if count == 1 else 1
        xs = np.linspace(0, WIDTH, len(peaks))
        lines.append(
            " ".join(
                f"{x:.1f},{HEIGHT * (1 - y / top):.1f}" for x, y in zip(xs, peaks, strict=True)
            )
        )
    return Chart(title, x_name, (first_x, first_x + count - 1), top, lines)
