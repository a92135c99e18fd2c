"""Read a checkpoint, without running any code that it may hold."""

import pickle
from dataclasses import dataclass
from pathlib import Path

import onnx
import torch
from torch import Tensor

from transparent_perception.errors import UserError
from transparent_perception.model.file import DEFAULT_MODEL, read_model
from transparent_perception.training.recipe import Recipe, parse_recipe
from transparent_perception.training.stored_state import stored_state

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    recipe: Recipe
    state: dict[str, Tensor]  # what `GlassNetwork.trained_state` gave
    step: int


def read_checkpoint(path: Path) -> Checkpoint:
    """Also takes a model file without its trunk, and "default" for the shipped one."""
    path = DEFAULT_MODEL if path == Path("default") else path
    if path.suffix == ".onnx":
        return _from_model(path)
    cure = "Give the last.ckpt that `transparent-perception train` wrote."
    if not path.is_file():
        raise UserError(f"There is no checkpoint at {path}. {cure}")
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        version = stored["format_version"]
    except (OSError, EOFError, RuntimeError, LookupError, TypeError, pickle.PickleError) as error:
        raise UserError(f"{path} is damaged or is another program's checkpoint. {cure}") from error
    if version > FORMAT_VERSION:
        raise UserError(f"{path} is from a newer release. Upgrade transparent_perception.")
    recipe = parse_recipe(stored["recipe"], str(path))
    return Checkpoint(recipe, stored["state_dict"], stored["global_step"])


def _from_model(path: Path) -> Checkpoint:
    """The file does not say how it was trained, so the rest of the recipe is the default one."""
    model = read_model(path).description
    if model.trunk is None:
        raise UserError(f"{path} was exported whole, which can't be undone. Give its checkpoint.")
    recipe = Recipe(classes=model.classes, trunk=model.trunk, canvas=model.canvas)
    return Checkpoint(recipe, stored_state(onnx.load(path).graph), 0)
