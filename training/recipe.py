"""A recipe: every setting of a training run, read from YAML that states only what differs."""

import difflib
import typing
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic
import yaml
from annotated_types import Ge, Gt, Le, MaxLen, MinLen, MultipleOf

from transparent_perception.datasets.labels import MOST_CLASSES
from transparent_perception.errors import UserError
from transparent_perception.segmenting.model.classes import (
    DEFAULT_CLASSES,
    GlassClass,
    labels_of_kind,
)
from transparent_perception.segmenting.model.trunk import Trunk
from transparent_perception.training.networks.dinov2 import PATCH

RECIPES = Path(__file__).parent / "recipes"
_PAPER_STRIDE = 32  # of F4 in the papers' backbones

Count = Annotated[int, Gt(0)]
Share = Annotated[float, Ge(0), Le(1)]
Weight = Annotated[float, Ge(0)]
Side = Annotated[int, Ge(4 * PATCH), Le(4096)]
Start = Literal["salient", "random"]


@dataclass(frozen=True)
class NetworkRecipe:
    """The network's shape."""

    backbone: Literal["dinov2", "mit-b2", "resnet-50", "resnet-101", "swin-t"] = "dinov2"
    decoders: Annotated[tuple[Literal["tosq", "uqformer"], ...], MinLen(1)] = ("tosq", "uqformer")
    pretrained: bool = True  # false starts one of the papers' backbones from random weights
    adapter_rank: Count = 16  # dinov2 alone has adapters; the other backbones are trained whole
    adapted_blocks: Annotated[int, Ge(0)] = 6  # the trunk's last ones; the rest need no backward
    width: Annotated[Count, MultipleOf(16)] = 128  # of the prototypes and the queries
    heads: Literal[1, 2, 4, 8, 16] = 4
    stages: Literal[2, 3, 4] = 4  # of MiT, for TOSQ's table 2
    # The rest are UQFormer's.
    queries: Annotated[Count, Le(64)] = 20  # the most objects that one frame can give
    anchored: bool = True  # false gives the paper's queries
    encoder_layers: Annotated[int, Ge(0)] = 0  # deformable ones
    ffn_ratio: Count = 4  # of the decoder's hidden layers to `width`
    mask_ratio: Literal[1, 2, 4] = 4  # of `width` to the high-resolution features' width
    scales: Literal[1, 2, 3, 4] = 3  # that the decoder reads, from X4 up: table 2
    mask_queries: Start = "salient"  # table 3
    boundary_queries: Start = "random"
    query_update: Literal["unified", "separate", "shared"] = "unified"  # table 4
    boundary_branch: bool = True  # table 8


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
    points: Annotated[int, Ge(0)] = 0  # sampled from each mask and boundary; 0 takes every cell
    quality_scores: bool = True  # a score learns its mask's IoU; false gives the paper's 1


@dataclass(frozen=True)
class Calibration:
    """Makes confidence and scores the chances of being right. `export --calibrate` fits it."""

    temperature: Annotated[float, Gt(0)] = 1.0  # divides the class logits
    score_scale: Annotated[float, Gt(0)] = 1.0  # of the score logits
    score_shift: float = 0.0


@dataclass(frozen=True)
class Source:
    """One labelled folder and its part in the batches."""

    folder: str  # relative to the data folder
    weight: Annotated[float, Gt(0)] = 1.0  # relative to the other sources' weights
    showing: str = ""  # a class: only the photos that have it, so that a rare one is seen often
    smallest_crop: Annotated[Share, Gt(0)] = 0.4  # of a photo's area, where it has no objects
    avoid_glass: bool = False  # crop where there is least, so that its style does not mean glass
    paste_share: Share = 0.0  # of its views, which get other photos' objects put in front
    collage_share: Share = 0.0  # of its views, which are tiled with many of its photos
    wall_share: Share = 0.0  # of its views, in which panes are painted over as plain walls
    window_share: Share = 0.0  # of its views, which get a shop window with other photos behind it
    poster_share: Share = 0.0  # of its views, which get a poster of a photo that collages use
    harsh_share: Share = 0.0  # of its views, which are burnt out, smeared, backlit or infrared
    own: bool = False  # its photos record no terms, and are yours to use commercially


@dataclass(frozen=True)
class Recipe:
    """Everything that decides what a run learns."""

    sources: Annotated[tuple[Source, ...], MinLen(1)] = (Source("train"),)
    validation: tuple[str, ...] = ()  # labelled folders, which are scored as the run goes
    commercial: bool = False  # refuse sources and starting weights that may forbid such use
    classes: Annotated[tuple[GlassClass, ...], MinLen(2), MaxLen(MOST_CLASSES)] = DEFAULT_CLASSES
    trunk: Trunk = field(default_factory=Trunk)
    network: NetworkRecipe = field(default_factory=NetworkRecipe)
    loss: LossRecipe = field(default_factory=LossRecipe)
    calibration: Calibration = field(default_factory=Calibration)
    canvas: tuple[Side, Side] = (504, 378)  # width, height
    padded: bool = False  # frames keep their shape on the canvas, as the papers test
    # The papers' augmentation, in place of ours: scale by this range, crop, pad and flip.
    jitter: tuple[Annotated[float, Gt(0)], Annotated[float, Gt(0), Le(8)]] | None = None
    early_canvas: tuple[Side, Side] = (294, 224)  # a third of the pixels: three times the steps
    early_share: Share = 0.89  # of the steps, which use the early canvas
    fast_canvas: tuple[Side, Side] = (224, 168)  # of the second graph in a file without its trunk
    fast_share: Share = 0.0  # of the early steps, which use that canvas
    steps: Count = 3700
    batch_size: Count = 8  # over all devices
    optimiser: Literal["muon", "adamw", "adam"] = "muon"
    schedule: Literal["linear", "poly", "steps"] = "linear"  # as `schedules.py` has them
    learning_rate: Weight = 1e-3
    adapter_learning_rate: Weight = 5e-4  # of whatever is trained in the backbone
    frozen_blocks: Annotated[int, Ge(0)] = 0  # dinov2's first ones keep their adapters as they are
    frozen_norms: bool = False  # batch norms keep their statistics, which few photos would skew
    weight_decay: Weight = 0.05
    warmup_share: Share = 0.03
    start_share: Share = 0.0  # of the starting weights in the final ones, so that less is forgotten
    checkpoint_every: Count = 50  # steps
    precision: Literal["32-true", "bf16-mixed", "16-mixed"] = "bf16-mixed"
    seed: Annotated[int, Ge(0)] = 0


def read_recipe(path: Path, network: NetworkRecipe | None = None) -> Recipe:
    """`path` is a YAML file, or the name of a shipped one.

    `network` is that of the weights to start from. The file's own settings change it.
    """
    settings = _read_settings(path, ())
    if network and isinstance(settings, dict):
        settings = overlaid({"network": asdict(network)}, settings)
    return parse_recipe(settings, str(path))


def overlaid(base: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """`base` as `settings` change it. A section, such as `network`, changes key by key."""
    sections = {
        key: base[key] | value
        for key, value in settings.items()
        if isinstance(value, dict) and isinstance(base.get(key), dict)
    }
    return base | settings | sections


def _read_settings(path: Path, children: tuple[Path, ...]) -> Any:
    """A recipe's `base` names another, whose settings it changes."""
    shipped = {file.stem: file for file in sorted(RECIPES.glob("*.yaml"))}
    path = path if path.is_file() else shipped.get(path.name, path)
    if path.resolve() in children:
        raise UserError(f"The recipe {path} is its own base. Remove that line.")
    try:
        settings = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise UserError(
            f"Cannot read the recipe {path}: {error.strerror}. "
            f"Give a YAML file, or one of: {', '.join(shipped)}."
        ) from error
    except yaml.YAMLError as error:
        raise UserError(f"Cannot read the recipe {path}: {' '.join(str(error).split())}") from error
    if settings is None:
        raise UserError(f"The recipe {path} is empty. Give at least its sources.")
    if not isinstance(settings, dict) or "base" not in settings:
        return settings
    base = _read_settings(path.parent / str(settings.pop("base")), (*children, path.resolve()))
    return overlaid(base, settings) if isinstance(base, dict) else base


def parse_recipe(settings: Any, origin: str) -> Recipe:
    _refuse_unknown_keys(settings, Recipe, origin)
    try:
        recipe = pydantic.TypeAdapter(Recipe).validate_python(settings)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"])) or "the recipe"
        raise UserError(f"{origin}: {key} is {first['input']!r}. {first['msg']}.") from error
    if fault := _contradiction(recipe):
        raise UserError(f"{origin}: {fault}")
    return recipe


def changed(recipe: Recipe, origin: str, **settings: Any) -> Recipe:
    """As `replace`, but checked."""
    return parse_recipe(asdict(replace(recipe, **settings)), origin)


def _contradiction(recipe: Recipe) -> str | None:
    network = recipe.network
    if recipe.classes[0].kind != "background":
        return "label 0 means no glass. List the background class first."
    if any(s.window_share for s in recipe.sources) and not labels_of_kind(
        recipe.classes, "surface"
    ):
        return (
            "windows are taught as the first class of kind surface. Add one, or drop window_share."
        )
    if any(s.poster_share for s in recipe.sources) and not any(
        s.collage_share for s in recipe.sources
    ):
        return "posters show close-ups of objects. Give a source of those a collage_share."
    stride = PATCH if network.backbone == "dinov2" else _PAPER_STRIDE
    for name in ("canvas", "early_canvas")[: 1 + bool(recipe.early_share)]:
        if any(side % stride for side in getattr(recipe, name)):
            return f"each side of {name} must be a multiple of {stride} for {network.backbone}."
    if any(side % PATCH for side in recipe.fast_canvas):
        return f"each side of fast_canvas must be a multiple of {PATCH}."
    if network.stages < 4 and (network.backbone, network.decoders) != ("mit-b2", ("tosq",)):
        return "only TOSQ alone on mit-b2 can have fewer than 4 stages."
    if network.anchored and network.mask_queries == "random":
        return "anchors start at salient points. Set anchored to false for random mask_queries."
    return None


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
