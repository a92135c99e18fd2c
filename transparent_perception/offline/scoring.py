"""One model's results on labelled frames, added up."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from transparent_perception.datasets.folder import Sample
from transparent_perception.datasets.labels import allowed_classes
from transparent_perception.metrics.masks import MaskPairs
from transparent_perception.metrics.pixels import FALSE_FRAME, PixelCounts, mean, percent
from transparent_perception.model.classes import labels_of_kind
from transparent_perception.offline.timeline import Timeline
from transparent_perception.segmentation import Segmentation
from transparent_perception.segmenter import Segmenter
from transparent_perception.settings import SegmenterSettings

# By key: its name, and whether more is better.
MEASURES = {
    "surface_iou": ("Flat glass IoU, mean of frames", True),
    "false_frames": ("Frames with false flat glass, %", False),
    "ber": ("Flat glass BER", False),
    "miou": ("mIoU", True),
    "accuracy": ("Pixel accuracy", True),
    "ap": ("Mask AP", True),
    "ap50": ("Mask AP50", True),
    "ap75": ("Mask AP75", True),
    "latency_ms": ("Median latency, ms", False),
}
LOWEST_SCORE = 0.02  # AP ranks all instances; under this they are noise


@dataclass(frozen=True)
class Scored:
    result: Segmentation
    wrong: float  # percent of the judged pixels


class Scorer:
    def __init__(self, settings: SegmenterSettings, min_size: int) -> None:
        self.name, self._min_score, self._min_size = (
            settings.model or "default",
            settings.min_score,
            min_size,
        )
        self.segmenter = segmenter = Segmenter(settings.model, settings.backend, LOWEST_SCORE)
        self.classes = classes = segmenter.model.description.classes
        self.pixels, self.masks, self.timeline = PixelCounts(classes), MaskPairs(), Timeline()
        self._surfaces = labels_of_kind(classes, "surface")
        allowed, objects = allowed_classes(classes), list(labels_of_kind(classes, "object"))
        self._may_be_object = np.asarray(allowed[:, objects].any(1))
        self._ious: list[float | None] = []
        self._false: list[bool] = []

    def add(self, sample: Sample) -> Scored:
        """The result that it gives back has only the instances that reach `min_score`."""
        started = time.perf_counter()
        result = self.segmenter(sample.image)
        seconds = time.perf_counter() - started

        frame = PixelCounts(self.classes)
        frame.add(sample.labels, result.labels)
        self.pixels.counts += frame.counts
        self._ious.append(frame.iou(self._surfaces))
        _, false, _, clear = frame.outcomes(self._surfaces)
        if self._surfaces and false + clear:
            self._false.append(false > FALSE_FRAME * result.labels.size)

        # Where the labels allow an object but outline none, finding one is neither right nor wrong.
        open_to_objects = (
            self._may_be_object[sample.labels] & ~sample.masks.any(0) & ~sample.ignored.any(0)
        )
        ignored = np.concatenate(
            [sample.ignored, open_to_objects[None][: int(open_to_objects.any())]]
        )
        self.masks.add(sample.masks, ignored, [(i.mask, i.score) for i in result.instances])

        kept = [instance for instance in result.instances if instance.score >= self._min_score]
        shown = replace(result, instances=kept)
        self.timeline.add(shown, seconds)
        accuracy = frame.accuracy()
        return Scored(shown, 0.0 if accuracy is None else 100 - accuracy)

    def summary(self) -> dict[str, Any]:
        """Percentages, with None for what these labels can't measure."""
        ious = {c.name: self.pixels.iou([label]) for label, c in enumerate(self.classes)}
        masks = self.masks.precision(self._min_size**2)
        return {
            "model": self.name,
            "backend": str(self.segmenter.backend),
            "surface_iou": mean(self._ious),
            "false_frames": percent(sum(self._false), len(self._false)),
            "ber": self.pixels.ber(self._surfaces),
            "miou": mean(list(ious.values())),
            "accuracy": self.pixels.accuracy(),
            **{key: getattr(masks, key, None) for key in ("ap", "ap50", "ap75")},
            "latency_ms": self.timeline.summary()["latency_ms"]["median"],
            "iou": ious,
            "confusion": self.pixels.confusion(),
            "precision_by_recall": masks.precisions if masks else None,
            "score_by_recall": masks.scores if masks else None,
        }
