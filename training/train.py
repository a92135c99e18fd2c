"""Run a recipe with Lightning, from its start or from its last checkpoint."""

import logging
import warnings
from pathlib import Path
from typing import Any

import lightning
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from tqdm import tqdm

from transparent_perception.errors import UserError
from transparent_perception.training.batches import Batches
from transparent_perception.training.checkpoint import read_checkpoint
from transparent_perception.training.module import Training
from transparent_perception.training.recipe import Recipe


class _Progress(lightning.Callback):
    """Counts the recipe's steps. Lightning's bar counts an epoch's, which a resumed run lacks."""

    def on_train_start(self, trainer: lightning.Trainer, *_: Any) -> None:
        self._bar = tqdm(total=trainer.max_steps, initial=trainer.global_step, unit="step")

    def on_train_batch_end(self, trainer: lightning.Trainer, *_: Any) -> None:
        self._bar.set_postfix(loss=float(trainer.callback_metrics["loss"]), refresh=False)
        self._bar.update()

    def on_train_end(self, *_: Any) -> None:
        self._bar.close()


def train(
    recipe: Recipe,
    data: Path,
    out: Path,
    *,
    start: Path | None = None,
    trunk_folder: Path | None = None,
    workers: int = 0,
) -> Path:
    """Returns the final checkpoint. A run of the same recipe in `out` is resumed.

    `start` is a checkpoint, or a model file without its trunk, whose weights begin a new run.
    """
    last = out / "last.ckpt"
    if last.exists():
        earlier = read_checkpoint(last)
        if earlier.recipe != recipe:
            raise UserError(
                f"{out} holds a run of another recipe. Choose a new --out, and add "
                f"--start {last} to begin from its weights."
            )
        if earlier.step >= recipe.steps:
            return last

    lightning.seed_everything(recipe.seed, verbose=False)
    module = Training(Batches(recipe, data), recipe.trunk.tensors(trunk_folder), workers)
    if start and not last.exists():
        module.network.load_trained_state(read_checkpoint(start).state)

    logging.getLogger("lightning.pytorch.utilities.rank_zero").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", module="lightning")  # advice for the authors of a loop
    checkpoints = ModelCheckpoint(
        out, last.stem, every_n_train_steps=recipe.checkpoint_every, enable_version_counter=False
    )
    trainer = lightning.Trainer(
        max_steps=recipe.steps,
        devices=1,
        precision=recipe.precision,
        gradient_clip_val=5.0,
        logger=CSVLogger(out, name="curves"),
        log_every_n_steps=5,
        callbacks=[checkpoints, _Progress()],
        enable_model_summary=False,
        enable_progress_bar=False,
    )
    trainer.fit(module, ckpt_path=last if last.exists() else None, weights_only=True)
    trainer.save_checkpoint(last, weights_only=False)  # with the optimiser
    return last
