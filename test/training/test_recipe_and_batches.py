import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from testbed import toy
from testbed.labelled import write_folder
from transparent_perception import UserError
from transparent_perception.datasets.folder import LabelledFolder
from transparent_perception.segmenting.model.classes import DEFAULT_CLASSES
from transparent_perception.training.data.batches import Batches
from transparent_perception.training.losses.objective import Objective
from transparent_perception.training.recipe import RECIPES, Recipe, Source, read_recipe


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("lerning_rate: 1", "Did you mean 'learning_rate'"),
        ("sources: [{folder: a, wieght: 2}]", "Did you mean 'weight'"),
        ("network: {heads: 3}", "network.heads is 3"),
        ("canvas: [500, 378]", "multiple of 14"),
        ("network: {backbone: swin-t}", "multiple of 32"),
        ("network: {stages: 2}", "only TOSQ alone"),
        (
            "{sources: [{folder: a, window_share: 1}], classes: "
            "[{name: b, kind: background, colour: [0, 0, 0]}, "
            "{name: cup, kind: object, colour: [9, 9, 9]}]}",
            "kind surface",
        ),
        ("sources: [{folder: a, poster_share: 1}]", "a collage_share"),
        ("base: a.yaml", "its own base"),
        ("base: tosq", "one of: default"),
        ("steps: [", "Cannot read"),
        ("- a list", "the recipe is"),
        ("# nothing", "is empty"),
    ],
)
def test_a_faulty_recipe_is_refused(tmp_path, text, said):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(UserError, match=said):
        read_recipe(tmp_path / "a.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_as_windows_saves_it(tmp_path, encoding):
    text = (
        RECIPES / "default.yaml"
    ).read_text() + "weight_decay: 5e-2\n"  # which YAML takes for text
    (tmp_path / "a.yaml").write_text(text, encoding, newline="\r\n")
    assert read_recipe(tmp_path / "a.yaml") == read_recipe(RECIPES / "default.yaml")


@given(st.integers(0, 139))
def test_augmented_masks_stay_on_their_labels(workshop, step):
    batch = Batches(read_recipe(workshop / "recipe.yaml"), workshop)[step]
    for labels, masks in zip(batch.labels.numpy(), batch.masks.split(batch.counts), strict=True):
        objects, covered = np.isin(labels, (2, 3)), (masks.numpy() > 127).any(0)
        assert (objects == covered).mean() > 0.98


def test_a_share_of_the_early_steps_is_on_the_fast_canvas(workshop):
    recipe = replace(read_recipe(workshop / "recipe.yaml"), fast_canvas=(70, 56), fast_share=0.25)
    batches = Batches(replace(recipe, steps=16, early_share=0.5), workshop)
    widths = [batches[step].images.shape[2] for step in range(16)]
    assert widths == [84, 84, 84, 70] * 2 + [112] * 8


def test_a_source_can_be_the_photos_that_show_a_class(tmp_path):
    write_folder(tmp_path / "train")
    recipe = Recipe((Source("train", showing="Mirror", smallest_crop=1),), early_canvas=(84, 70))
    with pytest.raises(UserError, match="No photo in train shows 'Mirror'"):
        Batches(recipe, tmp_path)
    Image.fromarray(np.full_like(toy.labels(), 6)).save(tmp_path / "train/labels/1.png")
    assert not (Batches(recipe, tmp_path)[0].labels == 1).any()  # the other photos' panes


def test_rendered_scenes_are_a_labelled_folder(command, tmp_path):
    assert command("render", "tables", 1, "--out", tmp_path)[0] == 0
    sample = LabelledFolder(tmp_path, DEFAULT_CLASSES)[0]
    assert (
        len(sample.masks)
        and (sample.masks.any(0) == (sample.labels > 1)).all()
        and sample.image.std() > 5
    )


@pytest.mark.parametrize(("marking", "taught"), [("train", True), ("rare", False), (None, True)])
def test_mirrors_are_left_open_where_only_other_folders_mark_them(tmp_path, marking, taught):
    for name in ("train", "rare"):
        file = write_folder(tmp_path / name) / "instances.json"
        coco = json.loads(file.read_text())
        coco["categories"] += [{"id": 6, "name": "mirror"}] * (name == marking)
        file.write_text(json.dumps(coco))
    recipe = Recipe((Source("train", harsh_share=1), Source("rare", 1e-9)), early_canvas=(84, 70))
    batch, logits = Batches(recipe, tmp_path)[0], torch.zeros(8, 7, 20, 24)
    losses = []
    for guess in (0, 6):  # all background, or all mirror
        sure = logits.index_fill(1, torch.tensor(guess), 20)
        losses.append(Objective(recipe)(batch, sure, None)["labels"].item())
    assert (
        (losses[1] > 1.2 * losses[0]) if taught else losses[1] == pytest.approx(losses[0], rel=0.01)
    )
