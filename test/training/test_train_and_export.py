import json
import lzma
import os
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from testbed import toy
from transparent_perception import Segmenter, UserError
from transparent_perception.segmenting.canvas import fit
from transparent_perception.segmenting.model.file import open_model
from transparent_perception.segmenting.model.reference import Reference
from transparent_perception.segmenting.model.terms import UNRECORDED, Credit
from transparent_perception.training.checkpoint import read_checkpoint
from transparent_perception.training.data.batches import Batches
from transparent_perception.training.exporting.deployed import Deployed
from transparent_perception.training.networks.network import GlassNetwork
from transparent_perception.training.recipe import RECIPES, Recipe, parse_recipe, read_recipe
from transparent_perception.training.train import Machines, train


def test_a_trained_model_finds_what_it_was_taught(trained):
    result, truth = Segmenter(trained / "whole.onnx", "cpu")(toy.picture()), toy.labels()
    assert (result.labels == truth).mean() > 0.9
    for name, label in (("bottle", 2), ("cup", 3)):
        mask = next(instance.mask for instance in result.instances if instance.label == name)
        assert (mask & (truth == label)).sum() > 0.6 * (mask | (truth == label)).sum()


@pytest.mark.parametrize("name", ["whole", "small"])
def test_the_cpu_backend_gives_what_pytorch_gives(trained, name):
    checkpoint = read_checkpoint(trained / "run/last.ckpt")
    # Its adapters are not merged, as the export's are.
    network = GlassNetwork(checkpoint.recipe, checkpoint.state, trained)
    canvas = fit(toy.picture(shift=1), (112, 84))
    expected = Deployed(network).eval().run(canvas)
    model = open_model(trained / f"{name}.onnx", trained)

    exact, best = toy.run_graph(model.path.read_bytes(), canvas), expected.scores.argmax()
    assert exact.masks[best] == pytest.approx(
        expected.masks[best], abs=1e-2 if name == "whole" else 0.2
    )
    found = Segmenter(model.path, "cpu").backend(canvas)  # which may compute in 16 bits
    assert (found.labels == expected.labels).mean() > 0.995
    assert found.scores.max() == pytest.approx(expected.scores.max(), abs=0.05)


def test_a_model_file_holds_no_path_and_is_not_overwritten_unasked(trained, command):
    assert os.path.dirname(torch.__file__).encode() not in (trained / "whole.onnx").read_bytes()
    status, _, err = command("export", trained / "run/last.ckpt", "--out", trained / "whole.onnx")
    assert status == 1 and "--overwrite" in err


def test_training_goes_on_from_a_model_file_without_its_trunk(trained, tmp_path):
    recipe = replace(
        read_recipe(trained / "recipe.yaml"), steps=1, learning_rate=0, adapter_learning_rate=0
    )
    last = train(recipe, trained, tmp_path / "a", Machines(trained), trained / "small.onnx")
    before, after = (read_checkpoint(path).state for path in (trained / "run/last.ckpt", last))
    for name in before:
        if "running" not in name and "num_batches" not in name:
            assert np.allclose(after[name], before[name], atol=1e-3), name
    with pytest.raises(UserError, match="exported whole"):
        train(recipe, trained, tmp_path / "b", Machines(trained), trained / "whole.onnx")


@pytest.mark.parametrize(("network", "status"), [({}, 0), ({"adapted_blocks": 6}, 1)])
def test_a_recipe_takes_from_its_start_only_what_it_does_not_state(
    trained, tmp_path, command, network, status
):
    settings = yaml.safe_load((trained / "recipe.yaml").read_text())
    (tmp_path / "a.yaml").write_text(yaml.safe_dump(settings | {"network": network, "steps": 1}))
    line = ["train", tmp_path / "a.yaml", "--data", trained, "--trunk", trained]
    found, _, err = command(*line, "--start", trained / "small.onnx", "--out", tmp_path / "run")
    assert found == status and ("another network" in err) == bool(status)


@pytest.mark.parametrize(("name", "recipe"), [("default", "doorways"), ("open", "open-windows")])
def test_the_shipped_weights_fit_their_recipe(name, recipe):
    recipe, shipped = read_recipe(RECIPES / recipe), read_checkpoint(Path(name))
    network = GlassNetwork(replace(recipe, calibration=shipped.recipe.calibration), shipped.state)
    assert network.recipe == shipped.recipe
    reference = Reference.unpack(open_model(name).description.reference)
    assert reference.fault(Deployed(network).eval().run(reference.canvas)) is None


def test_a_killed_run_resumes_to_the_same_weights(workshop, tmp_path, monkeypatch):
    recipe = replace(read_recipe(workshop / "recipe.yaml"), steps=9, checkpoint_every=2)
    straight = read_checkpoint(train(recipe, workshop, tmp_path / "straight", Machines(workshop)))

    batch = Batches.__getitem__
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(
            Batches, "__getitem__", lambda self, step: batch(self, step) if step < 5 else 1 / 0
        )
        train(recipe, workshop, tmp_path / "killed", Machines(workshop))
    assert read_checkpoint(tmp_path / "killed/last.ckpt").step == 4
    resumed = read_checkpoint(train(recipe, workshop, tmp_path / "killed", Machines(workshop)))
    assert resumed.step == 9
    for name, weights in straight.state.items():
        assert np.allclose(resumed.state[name], weights, atol=1e-6), name
    with pytest.raises(UserError, match="another recipe"):
        train(replace(recipe, steps=20), workshop, tmp_path / "killed", Machines(workshop))


def test_a_run_ends_with_its_share_of_the_starting_weights(trained, tmp_path):
    recipe, start = (
        replace(read_recipe(trained / "recipe.yaml"), steps=2),
        trained / "run/last.ckpt",
    )
    recipe, machines = replace(recipe, validation=()), Machines(trained)
    plain = read_checkpoint(train(recipe, trained, tmp_path / "a", machines, start)).state
    recipe = replace(recipe, start_share=0.25)
    blend = read_checkpoint(train(recipe, trained, tmp_path / "b", machines, start)).state
    for name, first in read_checkpoint(start).state.items():
        if first.is_floating_point():
            assert np.allclose(blend[name], 0.75 * plain[name] + 0.25 * first, atol=1e-5), name
    with pytest.raises(UserError, match="Give --start"):
        train(recipe, trained, tmp_path / "c", machines)


def test_glass_that_may_be_a_pane_or_a_mirror_does_not_lose_to_the_background():
    chances = torch.tensor([[0.4, 0.32, 0, 0, 0, 0, 0.28], [0.6, 0.1, 0, 0, 0, 0, 0.3]]) + 1e-6
    network = Mock(recipe=Recipe(), return_value=(chances.log().T[None, :, None], None))
    labels, confidence, *_ = Deployed(network)(torch.zeros(1, 1, 2, 3))
    assert labels.tolist() == [[1, 0]]
    assert confidence[0, 1] / 255 == pytest.approx(0.6, abs=0.01)


def test_a_checkpoint_that_would_run_code_is_refused(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save({"format_version": 1, "recipe": Trap()}, tmp_path / "last.ckpt")
    with pytest.raises(UserError, match="another program's checkpoint"):
        read_checkpoint(tmp_path / "last.ckpt")
    assert not (tmp_path / "ran").exists()


def test_two_processes_share_a_run(workshop, tmp_path):
    options = f"--data {workshop} --trunk {workshop} --out {tmp_path} --devices 2 --steps 30"
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "transparent_perception",
            "train",
            workshop / "recipe.yaml",
            *options.split(),
        ],
        env={**os.environ, "CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0 and done.stdout.count("Trained 30 steps") == 1, done.stderr
    assert read_checkpoint(tmp_path / "last.ckpt").step == 30
    losses = np.genfromtxt(tmp_path / "curves/version_0/metrics.csv", delimiter=",", names=True)
    assert losses["loss"][-1] < 0.6 * losses["loss"][0]


def test_each_process_gets_its_own_part_of_a_batch(workshop):
    batches, parts = Batches(read_recipe(workshop / "recipe.yaml"), workshop), []
    for batches.share in ((0, 2), (1, 2)):
        parts.append(batches[0].images)
    assert len(parts[0]) == len(parts[1]) == 2 and not torch.equal(*parts)


def test_tensorboard_gets_curves_and_pictures(trained):
    events = EventAccumulator(str(trained / "run/curves/tensorboard"), {"images": 0}).Reload()
    assert events.Scalars("loss")[-1].value < events.Scalars("loss")[0].value
    scores = events.Scalars("train/surface_iou")
    assert [score.step for score in scores] == [35, 70, 105, 140] and scores[-1].value > 85
    pictures = events.Images("labels above, result below")
    assert len(pictures) == 10 and (pictures[-1].width, pictures[-1].height) == (4 * 112, 2 * 84)


@pytest.mark.parametrize("version", [1, 2, 3, 4, 5])
def test_files_of_earlier_formats_still_open(workshop, tmp_path, monkeypatch, version):
    def with_no_default(settings, origin):
        recipe = parse_recipe(settings, origin)
        assert json.dumps(asdict(recipe), sort_keys=True) == json.dumps(settings, sort_keys=True)
        return recipe

    monkeypatch.setattr("transparent_perception.training.checkpoint.parse_recipe", with_no_default)
    for packed in Path(__file__).with_name(f"version_{version}").iterdir():
        (tmp_path / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
    old, model = (
        read_checkpoint(tmp_path / "last.ckpt"),
        open_model(tmp_path / "model.onnx", workshop),
    )
    reference = Reference.unpack(model.description.reference)
    now = Deployed(GlassNetwork(old.recipe, old.state, workshop)).eval().run(reference.canvas)
    assert reference.fault(now) is None and np.allclose(now.scores, reference.expected.scores)
    assert reference.fault(toy.run_graph(model.path.read_bytes(), reference.canvas)) is None
    assert read_checkpoint(tmp_path / "model.onnx").state.keys() == old.state.keys()
    credit = UNRECORDED if version < 5 else Credit("the photos in v5/train", "not recorded", None)
    assert old.step == 2 and old.sources == model.description.sources == (credit,)
    assert read_checkpoint(train(old.recipe, workshop, tmp_path, Machines(workshop))).step == 4
