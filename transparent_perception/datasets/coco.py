"""Write masks in COCO's format."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pycocotools import mask as rle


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

    def add_image(self, file_name: str, shape: tuple[int, ...]) -> int:
        images = self.content["images"]
        images.append(
            {"id": len(images) + 1, "file_name": file_name, "width": shape[1], "height": shape[0]}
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
