"""The network, its losses and its optimiser, for Lightning's training loop."""

import dataclasses
import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from lightning import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader

from transparent_perception.datasets.labels import allowed_classes
from transparent_perception.training.batches import Batch, Batches
from transparent_perception.training.checkpoint import FORMAT_VERSION
from transparent_perception.training.losses.instances import instance_losses
from transparent_perception.training.losses.labels import partial_cross_entropy
from transparent_perception.training.losses.targets import make_targets
from transparent_perception.training.muon import MuonAdamW
from transparent_perception.training.networks.dinov2 import PATCH
from transparent_perception.training.networks.layers import resize
from transparent_perception.training.networks.network import GlassNetwork

_DECAY_SHARE = 0.6  # of the steps, over which the learning rate falls to zero


def _is_matrix(weight: Tensor) -> bool:
    """Not a bias, a norm, an embedding or a head's last few outputs."""
    return weight.ndim > 1 and len(weight) >= 16


class Training(LightningModule):
    """One run of a recipe."""

    allowed: Tensor  # (256, classes): the classes that each label value allows
    is_object: Tensor  # (256,): the value says that the pixel is an object
    settles_objects: Tensor  # (256,): the value says whether or not it is one

    def __init__(self, batches: Batches, trunk: Mapping[str, np.ndarray], workers: int) -> None:
        super().__init__()
        self.recipe, self.batches, self.workers = batches.recipe, batches, workers
        classes = self.recipe.classes
        self.network = GlassNetwork(self.recipe.network, len(classes), trunk)
        allowed = torch.from_numpy(allowed_classes(classes))
        objects = torch.tensor([c.kind == "object" for c in classes])
        may_be, may_not_be = allowed[:, objects].any(1), allowed[:, ~objects].any(1)
        self.register_buffer("allowed", allowed, persistent=False)
        self.register_buffer("is_object", may_be & ~may_not_be, persistent=False)
        self.register_buffer("settles_objects", may_be ^ may_not_be, persistent=False)

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """Unweighted terms, named as in `LossRecipe`."""
        rows, columns = (2 * side // PATCH for side in batch.images.shape[1:3])
        logits, found = self.network(batch.images)
        with torch.autocast(self.device.type, enabled=False):
            targets = [make_targets(masks, (rows, columns)) for masks in batch.masks]
            # Twice the logits' size places edges within a cell, at a third of the canvas's cost.
            size = (4 * rows, 4 * columns)
            labels = functional.interpolate(
                batch.labels[:, None], size, mode="nearest-exact"
            ).long()
            known = self.settles_objects[labels[..., 2::4, 2::4]]
            weights = torch.where(self.is_object[labels[:, 0]], self.recipe.loss.object_pixels, 1.0)
            allowed = self.allowed[labels[:, 0]].permute(0, 3, 1, 2).contiguous()
            return {
                "labels": partial_cross_entropy(resize(logits.float(), size), allowed, weights),
                **instance_losses(found, targets, known),
            }

    def training_step(self, batch: Batch) -> Tensor:
        losses = self.losses(batch)
        total = torch.stack([getattr(self.recipe.loss, n) * v for n, v in losses.items()]).sum()
        self.log_dict({**losses, "loss": total})
        return total

    def train_dataloader(self) -> DataLoader[Batch]:
        # Endless, so that Lightning counts no epoch, which it gets wrong after resuming.
        steps = itertools.count(self.trainer.global_step)
        return DataLoader(self.batches, batch_size=None, sampler=steps, num_workers=self.workers)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        recipe = self.recipe
        adapters = [p for p in self.network.trunk.parameters() if p.requires_grad]
        rest = [p for name, p in self.network.named_parameters() if not name.startswith("trunk.")]
        muon = recipe.optimiser == "muon"
        groups: list[dict[str, Any]] = [
            {"params": adapters, "lr": recipe.adapter_learning_rate, "muon": muon},
            {"params": [p for p in rest if _is_matrix(p)], "muon": muon},
            {"params": [p for p in rest if not _is_matrix(p)], "weight_decay": 0.0},
        ]
        optimiser = MuonAdamW(
            groups, recipe.learning_rate, (0.9, 0.99), weight_decay=recipe.weight_decay
        )

        def rate(step: int) -> float:
            rising = (step + 1) / (recipe.warmup_share * recipe.steps + 1)
            return min(rising, 1.0, (1 - step / recipe.steps) / _DECAY_SHARE)

        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, rate)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["state_dict"] = self.network.trained_state()
        checkpoint["recipe"] = dataclasses.asdict(self.recipe)
        checkpoint["format_version"] = FORMAT_VERSION

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.network.load_trained_state(checkpoint["state_dict"])
        checkpoint["state_dict"] = self.state_dict()
