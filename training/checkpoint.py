"""Read a checkpoint, without running any code that it may hold."""

import pickle
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from transparent_perception.errors import UserError
from transparent_perception.training.recipe import Recipe, parse_recipe

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    recipe: Recipe
    state: dict[str, Tensor]  # what `GlassNetwork.trained_state` gave
    step: int


def read_checkpoint(path: Path) -> Checkpoint:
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
