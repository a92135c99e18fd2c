"""Run a recipe with Lightning, from its start or from its last checkpoint."""

import logging
import warnings
from dataclasses import dataclass
from pathlib import Path

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger

from transparent_perception.errors import UserError
from transparent_perception.training.blending import Blending
from transparent_perception.training.checkpoint import Checkpoint, read_checkpoint
from transparent_perception.training.data.batches import Batches
from transparent_perception.training.data.credits import credits_of_run
from transparent_perception.training.module import Training
from transparent_perception.training.networks.network import GlassNetwork
from transparent_perception.training.recipe import Recipe
from transparent_perception.training.saving import WholeCheckpoints, saved_when_stopped
from transparent_perception.training.validation import Validation
from transparent_perception.training.watching import Pictures, Progress

_LAST = "last.ckpt"


@dataclass(frozen=True)
class Machines:
    """Where a run computes. A resumed run may differ in these."""

    trunk: Path | None = None  # a folder with the pretrained weights
    workers: int = 0  # processes that prepare batches, for each device
    devices: int = 1  # GPUs on each machine, or processes where it has none
    nodes: int = 1  # machines


def train(
    recipe: Recipe, data: Path, out: Path, machines: Machines, start: Path | None = None
) -> Path | None:
    """Returns the final checkpoint, or None in a helper process. A run in `out` is resumed.

    `start` is a checkpoint, or a model file without its trunk, whose weights begin a new run.
    """
    last, begun = out / _LAST, first_weights(out, start)
    earlier = begun if last.exists() else None
    if earlier and earlier.recipe != recipe:
        raise UserError(
            f"{out} holds a run of another recipe. Choose a new --out, and add "
            f"--start {last} to begin from its weights."
        )
    if earlier and earlier.step >= recipe.steps:
        return last

    trainer = _trainer(recipe, data, out, machines, start)
    lightning.seed_everything(recipe.seed, verbose=False)
    batches = Batches(recipe, data)
    sources = credits_of_run(recipe, data, begun.sources if begun else ())
    network = GlassNetwork(recipe, begun.state_for(recipe) if begun else None, machines.trunk)
    module = Training(network, batches, machines.workers, sources)
    with saved_when_stopped(trainer, last):
        trainer.fit(module, ckpt_path=last if earlier else None, weights_only=True)
    trainer.save_checkpoint(last, weights_only=False)  # with the optimiser
    return last if trainer.is_global_zero else None


def first_weights(out: Path, start: Path | None) -> Checkpoint | None:
    """Those of the run in `out`, or else `start`'s."""
    path = out / _LAST if (out / _LAST).exists() else start
    return read_checkpoint(path) if path else None


def _trainer(
    recipe: Recipe, data: Path, out: Path, machines: Machines, start: Path | None
) -> lightning.Trainer:
    processes, gpus = machines.devices * machines.nodes, torch.cuda.device_count()
    if not processes or recipe.batch_size % processes:
        raise UserError(
            f"A batch of {recipe.batch_size} can't be shared among {processes} devices. "
            "Change batch_size or --devices."
        )
    if 0 < gpus < machines.devices:
        raise UserError(f"This machine has {gpus} GPUs. Give --devices at most that.")
    blending = []
    if recipe.start_share:
        if not start:
            raise UserError("The recipe's start_share blends in starting weights. Give --start.")
        blending.append(Blending(read_checkpoint(start).state, recipe.start_share))
    logging.getLogger("lightning.pytorch.utilities.rank_zero").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", module="lightning")  # advice for the authors of a loop
    if gpus:
        torch.set_float32_matmul_precision("high")
    board = TensorBoardLogger(out, "curves", version="tensorboard", default_hp_metric=False)
    checkpoints = ModelCheckpoint(
        out, "last", every_n_train_steps=recipe.checkpoint_every, enable_version_counter=False
    )
    return lightning.Trainer(
        max_steps=recipe.steps,
        devices=machines.devices,
        num_nodes=machines.nodes,
        # Some ablations leave weights without a gradient.
        strategy="ddp_find_unused_parameters_true" if processes > 1 else "auto",
        use_distributed_sampler=False,
        plugins=[WholeCheckpoints()],
        precision=recipe.precision if gpus or _cpu_has_bf16() else "32-true",
        gradient_clip_val=5.0,
        logger=[CSVLogger(out, name="curves"), board],
        log_every_n_steps=5,
        callbacks=[*blending, checkpoints, Progress(), Pictures(board), Validation(recipe, data)],
        enable_model_summary=False,
        enable_progress_bar=False,
    )


def _cpu_has_bf16() -> bool:
    """Without its instructions, BF16 is over ten times slower than FP32."""
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("bf16"))  # x86's name, and Arm's
