"""Shop windows made of three photos: what is around the glass, behind it, and reflected in it.

Few photos with free terms show large panes, and without them goods behind glass are taken to be
before it.
"""

import cv2
import numpy as np

from transparent_perception.training.data.augment import View
from transparent_perception.training.data.facades import Facade
from transparent_perception.training.data.faults import Rng, log_uniform
from transparent_perception.training.data.walls import plain_wall

_FAR = 1.1  # from the view's middle: out of it, at any turn


def windowed(around: View, behind: np.ndarray, reflected: np.ndarray, pane: int, rng: Rng) -> View:
    """`around` with a window in it. The images are (H, W, 3) uint8, and `pane` is a label."""
    facade, image = Facade(around.labels.shape, rng), around.image.astype(np.float32)
    half = rng.uniform(0.05, 0.5, 4) * (1, 0.75, 1, 0.75)
    # A window that is wholly in view would look like a picture or a screen.
    half[rng.permutation(4)[: rng.choice([1, 2, 3], p=(0.2, 0.5, 0.3))]] = _FAR
    window = half * (-1, -1, 1, 1)

    def lay(area: np.ndarray, colours: np.ndarray) -> np.ndarray:
        cover = facade.cover(area)
        image[:] += cover[..., None] * (colours - image)
        return cover

    def finish() -> np.ndarray:
        return plain_wall(around.image, rng) * np.float32(log_uniform(0.12, 1.4, rng))

    # The wall, the plinth and the frame, from the outside in.
    widths = [rng.uniform(0.02, 0.5, 4) * (rng.random(4) < 0.45), rng.uniform(0, 0.07, 4)]
    widths.append(np.full(4, rng.uniform(0.002, 0.025)))
    covers = [
        lay(window + sum(widths[number:]) * np.array((-1, -1, 1, 1)), finish())
        for number in range(len(widths))
    ]
    glass = lay(window, _through_glass(behind, reflected, rng))
    frame, framed = finish(), rng.random() < 0.35
    for x in np.arange(window[0], window[2], rng.uniform(0.25, 0.9))[1:]:
        width = rng.uniform(0.012, 0.06) if framed else rng.uniform(0.001, 0.005)
        bar = lay(np.array([x, window[1], x + width, window[3]]), frame)
        glass *= 1 - bar * framed  # a joint between two sheets is glass
    built = covers[0] > 0.5
    labels = np.where(built, np.uint8(pane) * (glass > 0.5), around.labels)
    return View(cv2.convertScaleAbs(image), labels, around.masks * ~built)


def _through_glass(behind: np.ndarray, reflected: np.ndarray, rng: Rng) -> np.ndarray:
    """Light adds, so that reflections show most where it is dark behind."""
    through, mirrored = (np.square(image, dtype=np.float32) for image in (behind, reflected))
    tint = rng.uniform(0.5, 1.3) * rng.uniform((0.85, 0.97, 0.88), 1)
    mirrored = cv2.GaussianBlur(mirrored, (0, 0), rng.uniform(0.3, 2))
    light = through * tint.astype(np.float32) + mirrored * log_uniform(0.015, 0.35, rng)
    return np.sqrt(light).clip(max=255)
