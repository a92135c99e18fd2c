"""Write and read masks in COCO's format."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from pycocotools import mask as rle

from transparent_perception.errors import UserError
from transparent_perception.model.classes import GlassClass
from transparent_perception.segmentation import Segmentation


def encode_mask(mask: np.ndarray) -> dict[str, Any]:
    """(H, W) bool -> packed run lengths, which keep holes and separate parts."""
    packed = rle.encode(np.asfortranarray(mask, np.uint8))
    return {"size": [int(n) for n in packed["size"]], "counts": packed["counts"].decode()}


class CocoFile:
    """Collects images and masks. A category's id is its class's label id."""

    def __init__(self, classes: Sequence[str]) -> None:
        self._ids = {name: number for number, name in enumerate(classes) if number}
        self.content: dict[str, Any] = {
            "info": {},
            "images": [],
            "annotations": [],
            "categories": [{"id": number, "name": name} for name, number in self._ids.items()],
        }

    def add_image(self, file_name: str, shape: tuple[int, ...], **extra: str) -> int:
        images = self.content["images"]
        images.append(
            {
                "id": len(images) + 1,
                "file_name": file_name,
                "width": shape[1],
                "height": shape[0],
                **extra,
            }
        )
        return len(images)

    def add_mask(self, image: int, mask: np.ndarray, label: str, **extra: float) -> None:
        packed, annotations = encode_mask(mask), self.content["annotations"]
        annotations.append(
            {
                "id": len(annotations) + 1,
                "image_id": image,
                "category_id": self._ids[label],
                "segmentation": packed,
                "area": int(rle.area(packed)),
                "bbox": rle.toBbox(packed).tolist(),
                "iscrowd": 0,
                **extra,
            }
        )

    def add_result(self, file_name: str, result: Segmentation, **extra: str) -> int:
        image = self.add_image(file_name, result.labels.shape, **extra)
        for instance in result.instances:
            self.add_mask(image, instance.mask, instance.label, score=round(instance.score, 4))
        return image


@dataclass(frozen=True)
class Region:
    mask: np.ndarray  # (H, W) bool
    label: int
    crowd: bool


def find_coco_file(folder: Path) -> Path | None:
    """Under our own name, CVAT's, Roboflow's or Label Studio's."""
    for pattern in (
        "instances.json",
        "annotations/instances*.json",
        "_annotations.coco.json",
        "result.json",
    ):
        if len(found := sorted(folder.glob(pattern))) > 1:
            raise UserError(
                f"{folder} has several COCO files: {', '.join(p.name for p in found)}. Keep one."
            )
        if found:
            return found[0]
    return None


class CocoLabels:
    """A COCO file's masks, by the stems of their photos. Categories meet classes by name."""

    def __init__(self, path: Path, classes: Sequence[GlassClass]) -> None:
        self._path = path
        ids = {c.name.casefold(): label for label, c in enumerate(classes)}
        try:
            coco = json.loads(path.read_bytes())
            categories = {c["id"]: c["name"].strip() for c in coco["categories"]}
            stems = {
                image["id"]: PureWindowsPath(image["file_name"]).stem for image in coco["images"]
            }
            self._sizes = {
                stems[i["id"]]: (int(i["height"]), int(i["width"])) for i in coco["images"]
            }
            self._notes: dict[str, list[tuple[Any, int, bool]]] = {
                stem: [] for stem in stems.values()
            }
            for note in coco["annotations"]:
                name, stem = categories[note["category_id"]], stems[note["image_id"]]
                if name.casefold() not in ids:
                    raise UserError(
                        f"{path} uses the category '{name}'. Rename it to one of: {', '.join(ids)}."
                    )
                if not note.get("segmentation"):
                    raise UserError(
                        f"{path} has a box but no mask in '{stem}'. Export segmentations."
                    )
                # CVAT, known by its attributes, calls every brushed mask a crowd.
                crowd = note.get("iscrowd") in (1, "1") and "attributes" not in note
                self._notes[stem].append((note["segmentation"], ids[name.casefold()], crowd))
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise UserError(f"{path} is not a COCO file ({error!r}). Export it again.") from error
        self.names = list(self._notes)
        self.labels = {
            ids[name.casefold()] for name in categories.values() if name.casefold() in ids
        }

    def regions(self, name: str, size: tuple[int, ...]) -> list[Region]:
        if self._sizes.get(name, size) != size:
            height, width = self._sizes[name]
            raise UserError(
                f"{self._path} says that '{name}' is {width}x{height}, but it is "
                f"{size[1]}x{size[0]}. Export both again."
            )
        try:
            return [
                Region(_decode(m, *size), label, crowd)
                for m, label, crowd in self._notes.get(name, [])
            ]
        except Exception as error:  # pycocotools raises plain Exception
            raise UserError(
                f"{self._path} has a damaged mask in '{name}' ({error}). Export it again."
            ) from error


def _decode(segmentation: Any, height: int, width: int) -> np.ndarray:
    """COCO's three forms of a mask: polygons, plain run lengths and packed run lengths."""
    if isinstance(segmentation, list):
        # pycocotools takes four numbers for a box, and its cost grows with the coordinates.
        polygons = [polygon for polygon in segmentation if len(polygon) >= 6]
        if not all(
            abs(number) <= 10 * max(height, width) for polygon in polygons for number in polygon
        ):
            raise ValueError("a polygon lies far outside the photo")
        if not polygons:
            return np.zeros((height, width), bool)
        segmentation = rle.merge(rle.frPyObjects(polygons, height, width))
    elif list(segmentation["size"]) != [height, width]:
        raise ValueError("its size is not the photo's")
    elif isinstance(segmentation["counts"], list):
        segmentation = rle.frPyObjects(segmentation, height, width)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # pycocotools' own, under NumPy 2
        return np.asarray(rle.decode(segmentation) > 0)
