from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from transparent_perception.datasets.folder import LabelledFolder, Sample
from transparent_perception.datasets.labels import ANYTHING, NOT_A_SURFACE, NOT_AN_OBJECT
from transparent_perception.segmenting.model.classes import DEFAULT_CLASSES
from transparent_perception.segmenting.segmentation import Instance
from transparent_perception.training.data.augment import View, random_view
from transparent_perception.training.data.batches import Batches
from transparent_perception.training.data.composites import cut_out, pasted, uneven_parts
from transparent_perception.training.data.posters import poster_size, with_poster
from transparent_perception.training.data.teaching import completed
from transparent_perception.training.data.windows import windowed
from transparent_perception.training.recipe import Source, read_recipe

CANVAS = (504, 378)
seeds = st.integers(0, 10**6)


def glass_of_juice(top=20):
    """Before a grey wall. Its upper half is empty and clear, and its lower half red."""
    image, mask = np.full((200, 140, 3), 128, np.uint8), np.zeros((1, 200, 140), bool)
    mask[0, top:180, 30:110], image[100:180, 30:110] = True, (255, 0, 0)
    return Sample(image, np.uint8(3) * mask[0], mask, mask[:0], (3,), ())


@given(seeds)
def test_a_pasted_glass_shows_its_new_background_where_it_is_empty(seed):
    rng, blue = np.random.default_rng(seed), np.full((378, 504, 3), (0, 0, 200), np.uint8)
    back = View(blue, np.ones((378, 504), np.uint8), np.zeros((0, 378, 504), np.uint8))
    view = pasted(cut_out(glass_of_juice(), CANVAS, rng), back, rng)
    (cover,) = view.masks
    assert (view.labels == np.where(cover > 127, 3, 1)).all() and cover.any()
    assert (view.image[cover == 0] == (0, 0, 200)).all()
    inside = view.image[cover == 255].astype(int)
    clear, red = (np.abs(inside - colour).max(1) < 30 for colour in ((0, 0, 200), (255, 0, 0)))
    assert (clear | red).mean() > 0.85  # the grey wall stays behind
    if not (cover[[0, -1]].any() or cover[:, [0, -1]].any()):
        assert clear.mean() > 0.4 and red.mean() > 0.4


def test_an_object_that_its_photo_cuts_off_is_not_pasted():
    assert cut_out(glass_of_juice(top=0), CANVAS, np.random.default_rng(0)) is None


@given(st.integers(56, 4096), st.integers(1, 12), seeds)
def test_tiles_fill_their_row(length, count, seed):
    parts = uneven_parts(length, count, np.random.default_rng(seed))
    assert sum(parts) == length and len(parts) == count and min(parts) > 0


@given(st.integers(0, 139))
def test_masks_stay_on_their_labels_in_collages_and_pastes(workshop, step):
    shares = {"collage_share": 0.5, "window_share": 0.3, "poster_share": 0.3}
    sources = (Source("train", paste_share=1, **shares),)
    recipe = replace(read_recipe(workshop / "recipe.yaml"), sources=sources, canvas=(252, 196))
    batch = Batches(replace(recipe, early_share=0), workshop)[step]
    assert batch.images.shape == (4, 196, 252, 3)
    for labels, masks in zip(batch.labels.numpy(), batch.masks.split(batch.counts), strict=True):
        assert (np.isin(labels, (2, 3)) == (masks.numpy() > 127).any(0)).mean() > 0.98


def test_a_pane_that_is_painted_over_becomes_background(workshop):
    sample, painted = LabelledFolder(workshop / "train", DEFAULT_CLASSES)[0], 0
    sample = replace(sample, masks=sample.masks[:0], labels=sample.labels * (sample.labels == 1))
    for seed in range(30):
        source = Source("train", smallest_crop=1, wall_share=1)
        view = random_view(sample, (112, 84), (112, 84), source, np.random.default_rng(seed))
        blue = view.image[..., 2].astype(int) - view.image[..., 0] > 150  # the toy's panes
        assert (blue == (view.labels == 1)).mean() > 0.95
        painted += not view.labels.any()
    assert 12 < painted < 28


@given(seeds)
def test_a_window_is_labelled_where_what_is_behind_it_shows(seed):
    green, blue = (np.full((224, 294, 3), c, np.uint8) for c in ((0, 200, 0), (0, 0, 200)))
    cup = np.full((1, 224, 294), 255, np.uint8)
    around = View(green, np.full((224, 294), 3, np.uint8), cup)
    view = windowed(around, blue, 0 * blue, 1, np.random.default_rng(seed))
    shows = view.image[..., 2].astype(int) - view.image[..., 1] > 60
    assert shows.any() and (shows == (view.labels == 1)).mean() > 0.97
    assert ((view.masks[0] > 0) == (view.labels == 3)).all()


@given(seeds, st.sampled_from([(3, NOT_AN_OBJECT), (ANYTHING, NOT_AN_OBJECT), (NOT_A_SURFACE, 0)]))
def test_a_poster_hides_objects_and_is_none(seed, labels):
    rng, (before, after) = np.random.default_rng(seed), labels
    green, cup = np.full((224, 294, 3), (0, 200, 0), np.uint8), np.full((1, 224, 294), 255, "u1")
    around = View(green, np.full((224, 294), before, np.uint8), cup)
    photo = np.full((*poster_size(around, rng)[::-1], 3), (255, 0, 0), np.uint8)
    view = with_poster(around, photo, rng)
    red = view.image[..., 0].astype(int) - view.image[..., 1] > 100
    assert red.sum() > 0.25 * photo[..., 0].size and (view.labels[red] == after).all()
    assert ((view.image == green).all(2) == (view.labels == before)).mean() > 0.97
    assert ((view.masks[0] > 0) == (view.labels == before)).all()


def test_an_outline_adds_free_pixels_to_a_mask_unless_it_disagrees():
    ids, outlines = np.zeros((10, 30), np.uint16), np.zeros((3, 10, 30), bool)
    ids[:8, :10], ids[:8, 10:20], ids[:8, 20:] = 1, 2, 3
    outlines[0, 1:, :11], outlines[1, :8, 10:20], outlines[2, :2, 20:] = True, True, True
    instances = [Instance(n + 1, "cup", 0.9, (10 * n, 0, 10 * n + 10, 8), ids) for n in range(3)]
    first, second, third = completed(ids, instances, lambda image, boxes: outlines)
    assert first[:, :10].all() and not (first & second).any()
    assert (second == (ids == 2)).all() and third is None
