"""What a stored recipe and its weights mean in each version of the checkpoint format.

A recipe is stored with every setting that its release had. Each later setting gets, from here, the
value that does what that release did. Nothing here may come from `Recipe`'s defaults.
"""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple

from torch import Tensor

from transparent_perception.segmenting.model.description import Description
from transparent_perception.training.recipe import overlaid


class Stored(NamedTuple):
    recipe: dict[str, Any]
    state: dict[str, Tensor]


def _with(stored: Stored, settings: dict[str, Any], in_sources: dict[str, Any]) -> Stored:
    """Settings that it has already stay."""
    sources = [in_sources | source for source in stored.recipe["sources"]]
    return stored._replace(recipe=overlaid(settings, stored.recipe) | {"sources": sources})


def _from_1(stored: Stored) -> Stored:
    settings = {
        "network": {
            "backbone": "dinov2",
            "decoders": ("tosq", "uqformer"),
            "pretrained": True,
            "stages": 4,
            "encoder_layers": 0,
            "ffn_ratio": 4,
            "mask_ratio": 4,
            "scales": 3,
            "mask_queries": "salient",
            "boundary_queries": "random",
            "query_update": "unified",
            "boundary_branch": True,
        },
        "loss": {"points": 0, "quality_scores": True},
        "calibration": {"temperature": 1.0, "score_scale": 1.0, "score_shift": 0.0},
        "padded": False,
        "jitter": None,
        "schedule": "linear",
        "frozen_blocks": 0,
        "frozen_norms": False,
    }
    return _with(stored, settings, {"wall_share": 0.0})


def _from_2(stored: Stored) -> Stored:
    return _with(stored, {}, {"collage_share": 0.0})


def _from_3(stored: Stored) -> Stored:
    moved = {
        "uqformer.mask_queries": "uqformer.mask_start.content",
        "uqformer.mask_positions": "uqformer.mask_start.positions",
        "uqformer.boundary_queries": "uqformer.boundary_start.content",
        "uqformer.boundary_positions": "uqformer.boundary_start.positions",
    }
    state = {
        moved.get(name, name.replace("uqformer.moves.", "uqformer.anchoring.")): weights
        for name, weights in stored.state.items()
    }
    return stored._replace(state=state)


def _from_4(stored: Stored) -> Stored:
    recipe = {key: value for key, value in stored.recipe.items() if key != "surface_confidence"}
    settings = {
        "validation": (),
        "commercial": False,
        "start_share": 0.0,
        "fast_canvas": (224, 168),
        "fast_share": 0.0,
    }
    in_sources = {"showing": "", "window_share": 0.0, "harsh_share": 0.0, "own": False}
    return _with(stored._replace(recipe=recipe), settings, in_sources)


def _from_5(stored: Stored) -> Stored:
    return _with(stored, {}, {"poster_share": 0.0})


# Each leaves what is newer as it is.
_STEPS: list[Callable[[Stored], Stored]] = [_from_1, _from_2, _from_3, _from_4, _from_5]
FORMAT_VERSION = len(_STEPS) + 1


def migrated(stored: Stored, version: int) -> Stored:
    """From `version`, or any later one, to today's."""
    for step in _STEPS[version - 1 :]:
        stored = step(stored)
    return stored


def first_recipe(model: Description) -> dict[str, Any]:
    """A model file of version 1 does not say how it was trained. These were the defaults."""
    return {
        **{key: asdict(model)[key] for key in ("classes", "trunk", "canvas")},
        "sources": [
            {
                "folder": "train",
                "weight": 1.0,
                "smallest_crop": 0.4,
                "avoid_glass": False,
                "paste_share": 0.0,
            }
        ],
        "network": {
            "adapter_rank": 16,
            "adapted_blocks": 6,
            "width": 128,
            "heads": 4,
            "queries": 20,
            "anchored": True,
        },
        "loss": {
            "labels": 8.0,
            "object_pixels": 4.0,
            "mask": 2.0,
            "boundary": 4.0,
            "score": 5.0,
            "salient": 2.0,
            "anchor": 1.0,
        },
        "early_canvas": (294, 224),
        "early_share": 0.89,
        "steps": 3700,
        "batch_size": 8,
        "optimiser": "muon",
        "learning_rate": 1e-3,
        "adapter_learning_rate": 5e-4,
        "weight_decay": 0.05,
        "warmup_share": 0.03,
        "checkpoint_every": 50,
        "precision": "bf16-mixed",
        "seed": 0,
    }
