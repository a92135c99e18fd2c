import os
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from transparent_perception.storage.locks import sole_use
from transparent_perception.storage.stops import Stopped
from transparent_perception.training.checkpoint import read_checkpoint
from transparent_perception.training.data.batches import Batches
from transparent_perception.training.recipe import read_recipe
from transparent_perception.training.train import Machines, train


@pytest.fixture
def short(workshop):
    recipe = replace(read_recipe(workshop / "recipe.yaml"), steps=5, checkpoint_every=2)
    return lambda out, workers=0: train(recipe, workshop, out, Machines(workshop, workers))


def test_a_worker_that_is_not_forked_gives_the_same_weights(short, tmp_path):
    """From Python 3.14 on it gets the folders as a pickle."""
    alone, helped = (read_checkpoint(short(tmp_path / str(n), workers=n)) for n in (0, 1))
    assert all(np.allclose(helped.state[n], w, atol=1e-6) for n, w in alone.state.items())


@pytest.mark.parametrize("workers_die", [False, True])
def test_sigterm_saves_its_step_and_the_run_goes_on_to_the_same_weights(
    short, tmp_path, monkeypatch, workers_die
):
    whole = read_checkpoint(short(tmp_path / "whole"))
    batch, first = Batches.__getitem__, [True]

    def stopping(self, step):
        if step == 3 + workers_die and first:  # Lightning fetches one step ahead
            os.kill(os.getpid(), signal.SIGTERM)
            if first.pop() and workers_die:
                raise RuntimeError("DataLoader worker exited unexpectedly")
        return batch(self, step)

    monkeypatch.setattr(Batches, "__getitem__", stopping)
    with pytest.raises(Stopped) as stop:
        short(tmp_path / "run")
    assert stop.value.status == 143 and read_checkpoint(tmp_path / "run/last.ckpt").step == 3
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    resumed = read_checkpoint(short(tmp_path / "run"))
    assert all(np.allclose(resumed.state[n], w, atol=1e-6) for n, w in whole.state.items())


def test_a_save_that_fails_leaves_the_last_checkpoint(short, tmp_path, monkeypatch):
    def full(_):
        if (tmp_path / "last.ckpt").exists():
            assert Path(tmp_path, ".last.ckpt.draft").exists()  # on the run's own file system
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        short(tmp_path)
    assert read_checkpoint(tmp_path / "last.ckpt").step == 2


def test_a_second_run_in_one_folder_is_refused(workshop, tmp_path, command):
    with sole_use(tmp_path):
        status, _, err = command(
            "train", workshop / "recipe.yaml", "--data", workshop, "--out", tmp_path
        )
    assert status == 1 and "Another run is writing" in err
