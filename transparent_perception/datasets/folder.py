"""A labelled folder: `images/NAME.jpg`, `labels/NAME.png` and, for objects, `instances.json`."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pycocotools import mask as rle

from transparent_perception.datasets.labels import allowed_classes
from transparent_perception.errors import UserError
from transparent_perception.model.classes import GlassClass
from transparent_perception.photos import SUFFIXES, read_photo


@dataclass(frozen=True)
class Sample:
    """One photo and what is known about it."""

    image: np.ndarray  # (H, W, 3) uint8 RGB
    labels: np.ndarray  # (H, W) uint8, as `labels.py` describes
    masks: np.ndarray  # (objects, H, W) bool
    ignored: np.ndarray  # (regions, H, W) bool: COCO's crowds, neither right nor wrong to find


class LabelledFolder:
    """The samples of one folder, by position, in the order of their names."""

    def __init__(self, folder: Path, classes: Sequence[GlassClass]) -> None:
        self.folder = folder
        self.photos = sorted(p for p in folder.glob("images/*") if p.suffix.lower() in SUFFIXES)
        if not self.photos:
            raise UserError(f"No photos in {folder / 'images'}. Check the data folder's path.")
        for photo in self.photos:
            if not self._labels_of(photo).is_file():
                raise UserError(f"{photo} has no label image. Add {self._labels_of(photo)}.")
        self._is_label = allowed_classes(classes).any(axis=1)
        self._annotations = _annotations_by_file(folder / "instances.json")

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, index: int) -> Sample:
        photo = self.photos[index]
        image = read_photo(photo)
        size = image.shape[:2]
        notes = self._annotations.get(photo.name, [])
        masks = np.zeros((len(notes), *size), bool)
        for mask, note in zip(masks, notes, strict=True):
            decoded = _decode(note["segmentation"], *size)
            if decoded.shape != size:
                raise UserError(f"A mask of {photo} is not the photo's size. Export both again.")
            mask[:] = decoded
        crowd = np.array([bool(note.get("iscrowd")) for note in notes], bool)
        return Sample(image, self._read_labels(photo, size), masks[~crowd], masks[crowd])

    def _labels_of(self, photo: Path) -> Path:
        return self.folder / "labels" / f"{photo.stem}.png"

    def _read_labels(self, photo: Path, size: tuple[int, ...]) -> np.ndarray:
        path = self._labels_of(photo)
        try:
            with Image.open(path) as file:
                labels = np.asarray(file)
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error}. Save it again.") from error
        if labels.shape != size or labels.dtype != np.uint8:
            raise UserError(f"{path} must be an 8-bit grey or palette image of its photo's size.")
        if not (known := self._is_label[labels]).all():
            raise UserError(
                f"{path} holds the value {labels[~known][0]}, which is no class's id. "
                "Correct the image, or add the class to the recipe."
            )
        return labels


def _annotations_by_file(path: Path) -> dict[str, list[dict[str, Any]]]:
    by_file = defaultdict(list)
    if path.exists():
        try:
            coco = json.loads(path.read_bytes())
            names = {image["id"]: Path(image["file_name"]).name for image in coco["images"]}
            for note in coco["annotations"]:
                if not note["segmentation"]:
                    raise ValueError("an annotation has a box but no mask")
                by_file[names[note["image_id"]]].append(note)
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{path} is not COCO masks ({error!r}). Export it again.") from error
    return by_file


def _decode(segmentation: Any, height: int, width: int) -> np.ndarray:
    """COCO's three forms of a mask: polygons, plain run lengths and packed run lengths."""
    if isinstance(segmentation, list):
        segmentation = rle.merge(rle.frPyObjects(segmentation, height, width))
    elif isinstance(segmentation["counts"], list):
        segmentation = rle.frPyObjects(segmentation, height, width)
    return np.asarray(rle.decode(segmentation))
