"""The papers' own models: their sizes, and that they learn, export and build."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

from testbed import toy
from transparent_perception import Segmenter, UserError
from transparent_perception.cli import main
from transparent_perception.segmenting.backends.engine import build_engine
from transparent_perception.segmenting.canvas import pad
from transparent_perception.segmenting.model.classes import DEFAULT_CLASSES
from transparent_perception.training.checkpoint import read_checkpoint
from transparent_perception.training.exporting.deployed import Deployed
from transparent_perception.training.networks.backbones import Backbone
from transparent_perception.training.networks.network import GlassNetwork
from transparent_perception.training.recipe import RECIPES, read_recipe
from transparent_perception.training.schedules import rate_share

CANVAS = (96, 96)
MODELS = ["tosq-trans10k", "uqformer-r50", "uqformer-r101", "uqformer-swin-t"]
# For those that differ from uqformer-r50 only in their backbone, in a third of the time.
LIGHT = {
    "network": {"pretrained": False, "width": 128, "encoder_layers": 1, "ffn_ratio": 2},
    "steps": 100,
    "learning_rate": 6e-4,
}


def millions(name, **settings):
    recipe = read_recipe(Path(name))
    with torch.device("meta"):
        shape = replace(recipe.network, pretrained=False, **settings)
        return (
            sum(p.numel() for p in GlassNetwork(replace(recipe, network=shape)).parameters()) / 1e6
        )


@pytest.mark.parametrize(
    ("name", "settings", "published"),
    [
        ("tosq-trans10k", {"width": 64}, 24.65),
        ("tosq-trans10k", {}, 25.31),
        ("tosq-trans10k", {"width": 256}, 27.81),
        ("tosq-trans10k", {"stages": 3}, 14.04),
        ("uqformer-r50", {}, 37.5),
        ("uqformer-r101", {}, 56.4),
        ("uqformer-swin-t", {}, 40.9),
        ("uqformer-r50", {"scales": 1}, 32.5),
        ("uqformer-r50", {"scales": 4}, 40.0),
        ("uqformer-r50", {"query_update": "separate"}, 40.6),
        ("uqformer-r50", {"boundary_branch": False}, 37.4),
    ],
)
def test_parameters_are_within_five_percent_of_the_papers(name, settings, published):
    assert millions(name, **settings) == pytest.approx(published, rel=0.05)


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.yaml")), ids=lambda path: path.stem)
def test_each_shipped_recipes_rate_rises_and_falls(path):
    recipe = read_recipe(Path(path.stem))
    shares = [rate_share(recipe, step) for step in range(recipe.steps)]
    assert shares[0] < 0.1 and 0.95 < max(shares) <= 1 and 0 < shares[-1] < 0.02


@pytest.fixture(scope="module")
def overfitted(workshop, tmp_path_factory):
    """By a recipe's name: a run's folder with model.onnx. The trunks start from random weights."""
    root = tmp_path_factory.mktemp("papers")

    def run(name):
        if not (out := root / name).exists():
            settings = {
                "base": name,
                "sources": [{"folder": "train"}],
                "classes": [{**vars(c), "colour": list(c.colour)} for c in DEFAULT_CLASSES[:4]],
                "network": {"pretrained": False},
                "loss": {"points": 256},
                "canvas": list(CANVAS),
                "jitter": [1, 1],
                # Masks are learnt in 60 steps. Only then does one query win each object's score.
                "steps": 60 if "tosq" in name else 130,
                "batch_size": 2,
                "learning_rate": 3e-3 if "tosq" in name else 3e-4,
                "adapter_learning_rate": 1e-4,
                "warmup_share": 0.1,
                "precision": "32-true",
            } | (LIGHT if name in MODELS[2:] else {})
            (recipe := root / f"{name}.yml").write_text(yaml.safe_dump(settings))
            assert main(f"train {recipe} --data {workshop} --out {out}".split()) == 0
            assert main(f"export {out}/last.ckpt --out {out}/model.onnx".split()) == 0
        return out

    return run


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def assert_objects(result, names):
    for name, label in zip(names, (2, 3), strict=True):
        best = max(result.instances, key=lambda i: iou(i.mask, toy.labels() == label))
        assert best.label == name and iou(best.mask, toy.labels() == label) > 0.5


@pytest.mark.parametrize("name", MODELS)
def test_a_paper_model_overfits_and_its_export_matches_and_builds(overfitted, name):
    out = overfitted(name)
    result = Segmenter(out / "model.onnx", "cpu")(toy.picture())
    if "tosq" in name:
        assert (result.labels == toy.labels()).mean() > 0.9 and not result.instances
    else:
        assert_objects(result, ["object", "object"])
        assert iou(result.labels == 4, toy.labels() > 1) > 0.4

    checkpoint, (canvas, _) = read_checkpoint(out / "last.ckpt"), pad(toy.picture(), CANVAS)
    expected = Deployed(GlassNetwork(checkpoint.recipe, checkpoint.state)).eval().run(canvas)
    if "uqformer" in name:  # the spare queries are suppressed, with no NMS
        *spare, second, _ = np.sort(expected.scores)
        assert len(spare) == 18 and max(spare) < 0.2 and second > 0.8
    found = toy.run_graph((out / "model.onnx").read_bytes(), canvas)
    assert (found.labels == expected.labels).mean() > 0.999
    assert np.allclose(found.scores, expected.scores, atol=1e-3)
    assert np.allclose(found.masks, expected.masks, atol=0.02)
    assert build_engine(pytest.importorskip("tensorrt_rtx"), out / "model.onnx", "FP16", "SM86")


def test_a_pair_takes_its_labels_from_tosq_and_its_masks_from_uqformer(
    overfitted, command, tmp_path
):
    tosq, uqformer = (overfitted(name) / "last.ckpt" for name in MODELS[:2])
    status, _, err = command("export", uqformer, "--with", tosq, "--out", tmp_path / "pair.onnx")
    assert status == 1 and "Swap them" in err
    assert command("export", tosq, "--with", uqformer, "--out", tmp_path / "pair.onnx")[0] == 0
    result = Segmenter(tmp_path / "pair.onnx", "cpu")(toy.picture())
    assert (result.labels == toy.labels()).mean() > 0.9
    assert_objects(result, ["bottle", "cup"])


def test_a_backbone_is_stored_by_the_hubs_names_and_loads_from_a_folder(tmp_path):
    first, second = Backbone("mit-b2", 4), Backbone("mit-b2", 2)
    assert "encoder.block.0.0.attention.self.query.weight" in first.trained_state()
    first.model.save_pretrained(tmp_path / "whole")
    second.load_pretrained(tmp_path / "whole")
    image = torch.randn(1, 3, 64, 64)
    assert torch.equal(first.eval()(image)[1], second.eval()(image)[1])
    second.model.save_pretrained(tmp_path / "short")
    with pytest.raises(UserError, match="lacks"):
        first.load_pretrained(tmp_path / "short")
    with pytest.raises(RuntimeError, match="not mit-b2's"):
        second.whole_state(first.trained_state())
