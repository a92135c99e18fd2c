"""A world through Mitsuba: the colour frame, and the truth about each pixel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import cv2
import mitsuba as mi
import numpy as np

from transparent_perception.segmenting.model.classes import DEFAULT_CLASSES, labels_of_kind
from transparent_perception.segmenting.segmentation import Segmentation
from transparent_perception.training.synthetic.materials import GAMMA
from transparent_perception.training.synthetic.meshes import joined
from transparent_perception.training.synthetic.world import Mesh, Part, World

# The scalar variant runs anywhere. A program may have chosen a faster one already.
mi.set_variant(mi.variant() or "scalar_rgb")
mi.set_log_level(mi.LogLevel.Error)

_MITSUBA_FROM_OPTICAL = np.diag([-1.0, -1.0, 1.0, 1.0])  # its cameras have x left and y up


@dataclass(frozen=True)
class Truth:
    labels: np.ndarray  # (H, W) uint8 ids of the default classes
    instances: np.ndarray  # (H, W) uint8: 0, or a `Part.instance`
    depth: np.ndarray  # (H, W) float32 metres to the first surface, glass included; 0 for none
    behind: np.ndarray  # (H, W) float32 metres to the first surface that is not clear

    def segmentation(self) -> Segmentation:
        """What a perfect model would give."""
        names = {n: DEFAULT_CLASSES[n].name for n in labels_of_kind(DEFAULT_CLASSES, "object")}
        surfaces = labels_of_kind(DEFAULT_CLASSES, "surface")
        return Segmentation.from_labels(self.labels, surfaces, names, self.instances)


def truth(world: World) -> Truth:
    classes = [c.name for c in DEFAULT_CLASSES]
    hit, depth, _ = _first_hits(world, world.parts)
    labels = np.array([0, *(classes.index(part.label) for part in world.parts)], np.uint8)
    instances = np.array([0, *(part.instance for part in world.parts)], np.uint8)
    _, behind, _ = _first_hits(world, [part for part in world.parts if not part.clear])
    return Truth(labels[hit], instances[hit], depth, behind)


def colour(world: World, samples: int = 16) -> np.ndarray:
    """(H, W, 3) uint8 RGB. `samples` a pixel is best a square number."""
    # A path tracer picks reflection or transmission at random, which would speckle the panes
    # and give them away to a network. So the two are rendered apart and mixed by Fresnel's law.
    sheets = [part.clear and part.label == "pane" for part in world.parts]
    rest = [part for part, sheet in zip(world.parts, sheets, strict=True) if not sheet]
    light = _radiance(world, rest, samples)
    if any(sheets):
        mirrors = [
            replace(p, material={"type": "conductor"}, clear=False)
            for p in compress(world.parts, sheets)
        ]
        mirrored = cv2.GaussianBlur(
            _radiance(world, rest + mirrors, max(samples // 4, 1)), (0, 0), 0.8
        )
        hit, _, facing = _first_hits(world, world.parts)
        for number, part in compress(enumerate(world.parts, start=1), sheets):
            here = hit == number
            share = _sheet_reflectance(facing[here], part.material["int_ior"])[:, None]
            light[here] *= (1 - share) * part.material["specular_transmittance"]
            light[here] += share * mirrored[here]
    exposed = light * 0.62 / np.percentile(light.mean(2), 90)
    pixels = (255 * np.tanh(exposed.clip(0)) ** (1 / GAMMA)).astype(np.uint8)
    return cv2.fastNlMeansDenoisingColored(pixels, None, 14 / samples**0.5, 20 / samples**0.5, 5, 9)


def _sheet_reflectance(cosine: np.ndarray, index: float) -> np.ndarray:
    """Of both faces of a sheet together, by Schlick's approximation."""
    head_on = ((index - 1) / (index + 1)) ** 2
    one_face = head_on + (1 - head_on) * (1 - cosine) ** 5
    return np.asarray(2 * one_face / (1 + one_face))


def _radiance(world: World, parts: Sequence[Part], samples: int) -> np.ndarray:
    scene: dict[str, Any] = {
        "type": "scene",
        # A ray crosses four surfaces in a glass, and a room needs few bounces.
        "integrator": {
            "type": "path",
            "max_depth": 14 if any(part.instance for part in parts) else 4,
            "rr_depth": 10,
        },
        "sensor": _sensor(world, {"type": "multijitter", "sample_count": samples}, "tent"),
    }
    if world.sky is not None:
        upright = mi.ScalarTransform4f().rotate([1, 0, 0], 90)
        scene["sky"] = {"type": "envmap", "bitmap": _bitmap(world.sky), "to_world": upright}
    for number, part in enumerate(parts):
        material = _plugin(part.material)
        if not part.clear:
            material = {"type": "twosided", "inner": material}
        extras = {"bsdf": material}
        if part.glow is not None:
            # Glowing pictures are for looking at: shadow rays towards them would only add noise.
            weight = float(part.glow.ndim == 1 and world.sky is None)
            extras["emitter"] = _plugin(
                {"type": "area", "radiance": part.glow, "sampling_weight": weight}
            )
        scene[f"part{number}"] = _shape(part.mesh, extras)
    return np.nan_to_num(np.array(mi.render(mi.load_dict(scene, parallel=False)))[..., :3])


def _first_hits(world: World, parts: Sequence[Part]) -> tuple[np.ndarray, ...]:
    """At each pixel's centre: the part seen (from 1), its depth, the incidence's cosine."""
    scene: dict[str, Any] = {
        "type": "scene",
        "integrator": {"type": "aov", "aovs": "part:uv,point:position,normal:geo_normal"},
        "sensor": _sensor(world, {"type": "stratified", "sample_count": 1, "jitter": False}, "box"),
    }
    numbered = [
        replace(p.mesh, uv=np.full_like(p.mesh.uv, n)) for n, p in enumerate(parts, start=1)
    ]
    scene["parts"] = _shape(joined(numbered), {})
    channels = np.array(mi.render(mi.load_dict(scene, parallel=False)))[..., -8:]
    hit = channels[..., 0].round().astype(int)
    pose = np.asarray(world.camera.pose)
    sight = channels[..., 2:5] - pose[:3, 3]
    facing = np.abs((sight * channels[..., 5:]).sum(2)) / np.linalg.norm(sight, axis=2)
    return hit, np.where(hit > 0, sight @ pose[:3, 2], 0).astype(np.float32), facing


def _sensor(world: World, sampler: dict[str, Any], pixel_filter: str) -> dict[str, Any]:
    width, height = world.size
    return {
        "type": "perspective",
        "fov": float(np.degrees(2 * np.arctan(width / 2 / world.camera.fx))),
        "to_world": mi.ScalarTransform4f(np.asarray(world.camera.pose) @ _MITSUBA_FROM_OPTICAL),
        "sampler": sampler,
        "film": {
            "type": "hdrfilm",
            "width": width,
            "height": height,
            "rfilter": {"type": pixel_filter},
        },
    }


def _shape(mesh: Mesh, extras: dict[str, Any]) -> Any:
    properties = mi.Properties()
    for name, plugin in extras.items():
        properties[name] = mi.load_dict(plugin, parallel=False)
    shape: Any = mi.Mesh(properties)
    shape.from_fields(
        mesh.faces.astype(np.uint32),
        mesh.vertices.astype(np.float32),
        texcoords=mesh.uv.astype(np.float32),
    )
    return shape


def _plugin(settings: dict[str, Any]) -> dict[str, Any]:
    """Mitsuba's form of settings in which arrays are colours or textures."""
    plugin = dict(settings)
    for name, value in settings.items():
        if isinstance(value, np.ndarray) and value.ndim == 1:
            plugin[name] = {"type": "rgb", "value": value.tolist()}
        elif isinstance(value, np.ndarray):
            plugin[name] = {"type": "bitmap", "bitmap": _bitmap(value), "raw": True}
    return plugin


def _bitmap(pixels: np.ndarray) -> Any:
    return mi.Bitmap(np.ascontiguousarray(pixels, np.float32))
