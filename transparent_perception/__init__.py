"""Find glass in colour images, and put it in 3D."""

import importlib
from typing import TYPE_CHECKING, Any

from transparent_perception.errors import UserError

__version__ = "0.5.0"
__all__ = ["Camera", "Instance", "Scene", "Segmentation", "Segmenter", "UserError", "locate"]

if TYPE_CHECKING:
    from transparent_perception.geometry.camera import Camera
    from transparent_perception.geometry.scene import Scene, locate
    from transparent_perception.segmenting.segmentation import Instance, Segmentation
    from transparent_perception.segmenting.segmenter import Segmenter
else:
    _MODULES = (
        "geometry.camera",
        "segmenting.segmentation",
        "segmenting.segmenter",
        "geometry.scene",
    )

    def __getattr__(name: str) -> Any:
        """On first use, so that `doctor` starts where a library is missing, and can say so."""
        for module in _MODULES if name in __all__ else ():
            if found := getattr(importlib.import_module(f"{__name__}.{module}"), name, None):
                return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
