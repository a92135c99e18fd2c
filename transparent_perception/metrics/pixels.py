"""Measures of label images. A pixel counts for a class only where its label settles that class."""

from collections.abc import Sequence

import numpy as np

from transparent_perception.datasets.labels import PARTIAL_NAMES, allowed_classes
from transparent_perception.segmenting.model.classes import GlassClass

FALSE_FRAME = 0.02  # of a frame's pixels, called flat glass and known not to be
_AT_ONCE = 2**20  # pixels; counting takes ten bytes for each


def percent(part: float, whole: float) -> float | None:
    """None where there is nothing to measure."""
    return float(100 * part / whole) if whole else None


def mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


class PixelCounts:
    """How often each label value met each predicted class. Measures are percentages."""

    def __init__(self, classes: Sequence[GlassClass]) -> None:
        self.classes = classes
        self.counts = np.zeros((256, len(classes)), np.int64)
        self._allowed = allowed_classes(classes)

    def add(self, truth: np.ndarray, predicted: np.ndarray) -> None:
        truth, predicted = truth.ravel(), predicted.ravel()
        for start in range(0, len(truth), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            pairs = truth[part].astype(np.uint16) * np.uint16(len(self.classes)) + predicted[part]
            self.counts += np.bincount(pairs, minlength=self.counts.size).reshape(256, -1)

    def outcomes(self, labels: Sequence[int]) -> tuple[int, int, int, int]:
        """For "is one of `labels`": true positives, false ones, false negatives, true ones."""
        chosen = np.isin(np.arange(len(self.classes)), labels)
        may_be, may_not_be = self._allowed[:, chosen].any(1), self._allowed[:, ~chosen].any(1)
        yes, no = self.counts[may_be & ~may_not_be], self.counts[may_not_be & ~may_be]
        hit, false, missed, clear = yes[:, chosen], no[:, chosen], yes[:, ~chosen], no[:, ~chosen]
        return int(hit.sum()), int(false.sum()), int(missed.sum()), int(clear.sum())

    def iou(self, labels: Sequence[int]) -> float | None:
        """None unless the labels show the class somewhere."""
        hit, false, missed, _ = self.outcomes(labels)
        return percent(hit, hit + false + missed) if hit + missed else None

    def ber(self, labels: Sequence[int]) -> float | None:
        """The balanced error rate: the mean of the miss rate and the false alarm rate."""
        hit, false, missed, clear = self.outcomes(labels)
        rates = [percent(missed, hit + missed), percent(false, false + clear)]
        return None if None in rates else mean(rates)

    def confusion(self) -> dict[str, list[int]]:
        """By each label that occurs: its pixels, by predicted class."""
        names = {**dict(enumerate(c.name for c in self.classes)), **PARTIAL_NAMES}
        return {
            name: self.counts[value].tolist()
            for value, name in names.items()
            if self.counts[value].any()
        }

    def accuracy(self) -> float | None:
        """Of the pixels whose label rules any class out, those whose class it allows."""
        judged = ~self._allowed.all(1)
        return percent((self.counts * self._allowed)[judged].sum(), int(self.counts[judged].sum()))
