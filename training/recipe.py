"""A recipe: every setting of a training run, read from YAML that states only what differs."""

import difflib
import typing
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic
import yaml
from annotated_types import Ge, Gt, Le, MinLen, MultipleOf

from transparent_perception.errors import UserError
from transparent_perception.model.classes import DEFAULT_CLASSES, GlassClass
from transparent_perception.model.trunk import Trunk
from transparent_perception.training.networks.dinov2 import PATCH

DEFAULT_RECIPE = Path(__file__).parent / "recipes" / "default.yaml"

Count = Annotated[int, Gt(0)]
Share = Annotated[float, Ge(0), Le(1)]
Weight = Annotated[float, Ge(0)]
Side = Annotated[int, Ge(4 * PATCH), MultipleOf(PATCH)]


@dataclass(frozen=True)
class NetworkRecipe:
    """The network's shape."""

    adapter_rank: Count = 16
    adapted_blocks: Annotated[int, Ge(0)] = 6  # the trunk's last ones; the rest need no backward
    width: Annotated[Count, MultipleOf(16)] = 128  # of both decoders
    heads: Literal[1, 2, 4, 8, 16] = 4
    queries: Annotated[Count, Le(64)] = 20  # the most objects that one frame can give
    anchored: bool = True  # false gives the paper's queries


@dataclass(frozen=True)
class LossRecipe:
    """Weights of the loss terms. UQFormer's symbols are those of its equation 10."""

    labels: Weight = 8.0  # TOSQ's cross-entropy
    object_pixels: Weight = 4.0  # objects are small, so their pixels count this many times
    mask: Weight = 2.0  # α λ
    boundary: Weight = 4.0  # β λ
    score: Weight = 5.0  # λ_loc
    salient: Weight = 2.0
    anchor: Weight = 1.0


@dataclass(frozen=True)
class Source:
    """One labelled folder and its part in the batches."""

    folder: str  # relative to the data folder
    weight: Annotated[float, Gt(0)] = 1.0  # relative to the other sources' weights
    smallest_crop: Annotated[Share, Gt(0)] = 0.4  # of a photo's area, where it has no objects
    avoid_glass: bool = False  # crop where there is least, so that its style does not mean glass
    paste_share: Share = 0.0  # of its views, which get another source's objects put in front


@dataclass(frozen=True)
class Recipe:
    """Everything that decides what a run learns."""

    sources: Annotated[tuple[Source, ...], MinLen(1)] = (Source("train"),)
    classes: Annotated[tuple[GlassClass, ...], MinLen(2)] = DEFAULT_CLASSES
    trunk: Trunk = field(default_factory=Trunk)
    network: NetworkRecipe = field(default_factory=NetworkRecipe)
    loss: LossRecipe = field(default_factory=LossRecipe)
    canvas: tuple[Side, Side] = (504, 378)  # width, height
    early_canvas: tuple[Side, Side] = (294, 224)  # a third of the pixels: three times the steps
    early_share: Share = 0.89  # of the steps, which use the early canvas
    steps: Count = 3700
    batch_size: Count = 8
    optimiser: Literal["muon", "adamw"] = "muon"
    learning_rate: Weight = 1e-3
    adapter_learning_rate: Weight = 5e-4
    weight_decay: Weight = 0.05
    warmup_share: Share = 0.03
    checkpoint_every: Count = 50  # steps
    precision: Literal["32-true", "bf16-mixed", "16-mixed"] = "bf16-mixed"
    seed: Annotated[int, Ge(0)] = 0


def read_recipe(path: Path) -> Recipe:
    try:
        settings = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise UserError(f"Cannot read the recipe {path}: {error}") from error
    return parse_recipe({} if settings is None else settings, str(path))


def parse_recipe(settings: Any, origin: str) -> Recipe:
    _refuse_unknown_keys(settings, Recipe, origin)
    try:
        recipe = pydantic.TypeAdapter(Recipe).validate_python(settings)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"])) or "the recipe"
        raise UserError(f"{origin}: {key} is {first['input']!r}. {first['msg']}.") from error
    if recipe.classes[0].kind != "background":
        raise UserError(f"{origin}: label 0 means no glass. List the background class first.")
    return recipe


def _refuse_unknown_keys(settings: Any, kind: Any, origin: str) -> None:
    if isinstance(settings, list | tuple) and typing.get_origin(kind) is tuple:
        for item in settings:
            _refuse_unknown_keys(item, typing.get_args(kind)[0], origin)
    elif isinstance(settings, dict) and is_dataclass(kind):
        names = [f.name for f in fields(kind)]
        for key, value in settings.items():
            if key not in names:
                (nearest,) = difflib.get_close_matches(str(key), names, n=1, cutoff=0)
                raise UserError(f"{origin}: there is no setting '{key}'. Did you mean '{nearest}'?")
            _refuse_unknown_keys(value, typing.get_type_hints(kind)[key], origin)
