"""A labelled folder: photos with `labels/NAME.png`, a COCO file, or both."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from transparent_perception.datasets.coco import CocoLabels, find_coco_file
from transparent_perception.datasets.labels import (
    ANYTHING,
    NOT_A_SURFACE,
    NOT_AN_OBJECT,
    allowed_classes,
)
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


class Labels:
    """A folder's labels, by photos' stems. Without label images, COCO's masks paint them."""

    def __init__(self, folder: Path, classes: Sequence[GlassClass]) -> None:
        self._classes, self._is_label = classes, np.asarray(allowed_classes(classes).any(axis=1))
        self._images = {
            p.stem: p for p in _visible(folder.glob("labels/*")) if p.suffix.lower() == ".png"
        }
        coco = find_coco_file(folder)
        self._coco = CocoLabels(coco, classes) if coco else None
        self.names = sorted(self._images or (self._coco.names if self._coco else ()))
        if not self.names:
            raise UserError(
                f"{folder} has neither labels/NAME.png nor a COCO file that lists photos. "
                "Check the path."
            )

    def sample(self, name: str, image: np.ndarray) -> Sample:
        size = image.shape[:2]
        regions = self._coco.regions(name, size) if self._coco else []
        if self._images:
            labels = self._read(self._images[name], size)
        else:
            labels = np.full(size, self._unmarked(), np.uint8)
            for region in sorted(
                regions, key=lambda r: (not r.crowd, self._classes[r.label].kind == "object")
            ):
                labels[region.mask] = ANYTHING if region.crowd else region.label
        objects = [region for region in regions if self._classes[region.label].kind == "object"]
        masks, ignored = (
            np.array([r.mask for r in objects if r.crowd == crowd], bool).reshape(-1, *size)
            for crowd in (False, True)
        )
        return Sample(image, labels, masks, ignored)

    def _unmarked(self) -> int:
        """A kind of glass that the COCO file has no category for is not known to be absent."""
        assert self._coco
        lacking = {c.kind for c in self._classes[1:]} - {
            self._classes[label].kind for label in self._coco.labels
        }
        return (
            NOT_A_SURFACE if "object" in lacking else NOT_AN_OBJECT if "surface" in lacking else 0
        )

    def _read(self, path: Path, size: tuple[int, ...]) -> np.ndarray:
        try:
            with Image.open(path) as file:
                labels = np.asarray(file) if file.size == size[::-1] else None
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise UserError(f"Cannot read {path}: {error}. Save it again.") from error
        if labels is not None and labels.ndim == 3 and (labels[..., :3] == labels[..., :1]).all():
            labels = labels[..., 0]  # an editor saved the grey image as RGB
        if labels is None or labels.ndim != 2 or labels.max() > 255:
            raise UserError(
                f"{path} must be a grey or palette image of label ids, of its photo's size."
            )
        labels = labels.astype(np.uint8, copy=False)
        if not (known := self._is_label[labels]).all():
            ids = ", ".join(f"{label} {c.name}" for label, c in enumerate(self._classes))
            raise UserError(
                f"{path} holds the value {labels[~known][0]}, which is no label. "
                f"The ids are: {ids}."
            )
        return labels


class LabelledFolder:
    """The samples of one folder, by position, in the order of their names."""

    def __init__(self, folder: Path, classes: Sequence[GlassClass]) -> None:
        self._labels = Labels(folder, classes)
        found = folder.glob("images/**/*" if (folder / "images").is_dir() else "*")
        self.photos = sorted(p for p in _visible(found) if p.suffix.lower() in SUFFIXES)
        stems = Counter(photo.stem for photo in self.photos)
        names = set(self._labels.names)
        if name := min(names - stems.keys(), default=None):
            raise UserError(
                f"{folder} has labels for '{name}' but no such photo. "
                f"Add it to {folder / 'images'}."
            )
        for photo in self.photos:
            if photo.stem not in names:
                raise UserError(f"{photo} has no labels. Label it, or remove it.")
            if stems[photo.stem] > 1:
                raise UserError(
                    f"{folder} has several photos named '{photo.stem}'. "
                    "Rename them and their labels."
                )

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, index: int) -> Sample:
        return self._labels.sample(self.photos[index].stem, read_photo(self.photos[index]))


def _visible(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if not path.name.startswith(".")]
