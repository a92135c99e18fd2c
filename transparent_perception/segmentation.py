"""What was found in one frame. Everything is in that frame's pixels."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Instance:
    """One glass object. No two instances of a frame share a pixel."""

    id: int  # its value in `Segmentation.instance_ids`: 1 for the best score, and so on
    label: str
    score: float  # 0 to 1
    box: tuple[int, int, int, int]  # x0, y0, x1, y1; the ends are exclusive
    ids: np.ndarray = field(repr=False)  # the frame's `instance_ids`

    @property
    def window(self) -> tuple[slice, slice]:
        """The box, as an index into an image."""
        x0, y0, x1, y1 = self.box
        return slice(y0, y1), slice(x0, x1)

    @property
    def crop(self) -> np.ndarray:
        """The mask inside the box."""
        return np.asarray(self.ids[self.window] == self.id)

    @property
    def mask(self) -> np.ndarray:
        """(H, W) bool."""
        return np.asarray(self.ids == self.id)


@dataclass(frozen=True, eq=False)
class Segmentation:
    labels: np.ndarray  # (H, W) uint8 label ids
    confidence: np.ndarray  # (H, W) uint8: the label's probability, to 255
    instance_ids: np.ndarray  # (H, W) uint16: 0, or an instance's id
    instances: list[Instance]  # best score first
    surface_labels: tuple[int, ...]  # the label ids of flat glass

    @property
    def surfaces(self) -> np.ndarray:
        """(H, W) bool: flat glass."""
        found = np.zeros(self.labels.shape, bool)
        for label in self.surface_labels:
            found |= self.labels == label
        return found
