import itertools

import numpy as np
import pytest
import torch
from scipy import ndimage
from torch.nn import functional

from test.training.conftest import tiny_trunk
from transparent_perception.datasets.labels import allowed_classes
from transparent_perception.model.classes import DEFAULT_CLASSES
from transparent_perception.training.losses.instances import instance_losses
from transparent_perception.training.losses.labels import partial_cross_entropy
from transparent_perception.training.losses.matching import match, pairwise_mask_loss
from transparent_perception.training.losses.targets import make_targets
from transparent_perception.training.networks.dinov2 import Dinov2
from transparent_perception.training.networks.tosq import Tosq
from transparent_perception.training.networks.uqformer import UqFormer, closing

MIT_B2_WIDTHS = (64, 128, 320, 512)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_tosq_grows_with_its_prototypes_as_in_the_paper():
    counts = [
        sum(p.numel() for p in Tosq(MIT_B2_WIDTHS, 12, width, 8).parameters())
        for width in (64, 128, 256)
    ]
    assert (np.diff(counts) / 1e6).round(2).tolist() == [0.66, 2.50]


def test_closing_is_an_erosion_and_then_a_dilation():
    maps = torch.randn(1, 1, 9, 11)
    assert np.allclose(
        closing(maps)[0, 0], ndimage.grey_opening(maps[0, 0], size=3, mode="nearest")
    )


def test_the_trunk_refuses_a_tensor_that_it_does_not_use():
    with pytest.raises(RuntimeError, match="embeddings.register_tokens"):
        Dinov2({**tiny_trunk(), "embeddings.register_tokens": np.zeros(3)}, 4, 2)


def test_partial_labels_are_cross_entropy_where_they_are_whole():
    logits, labels = torch.randn(2, 6, 5, 5), torch.randint(0, 6, (2, 5, 5))
    table, ones = torch.from_numpy(allowed_classes(DEFAULT_CLASSES)), torch.ones(2, 5, 5)

    def loss(values):
        return partial_cross_entropy(logits, table[values].permute(0, 3, 1, 2), ones).item()

    assert loss(labels) == pytest.approx(functional.cross_entropy(logits, labels).item())
    assert loss(torch.full_like(labels, 255)) == pytest.approx(0, abs=1e-6)
    assert loss(torch.full_like(labels, 253)) == pytest.approx(
        -(1 - logits.softmax(1)[:, 1]).log().mean().item(), rel=1e-4
    )


def test_matching_finds_the_cheapest_pairs():
    masks, truth = torch.randn(5, 40), (torch.rand(3, 40) > 0.5).float()
    cost = pairwise_mask_loss(masks, truth)
    cheapest = min(
        cost[list(order), range(3)].sum() for order in itertools.permutations(range(5), 3)
    )
    assert cost[match(torch.zeros(5), masks, truth)].sum() == pytest.approx(cheapest)


def test_targets_have_the_papers_boundary_and_the_objects_extent():
    mask = torch.zeros(1, 32, 48, dtype=torch.uint8)
    mask[0, 8:20, 10:34] = 255
    targets = make_targets(mask, (16, 24))
    assert targets.boundaries.sum() == 12 * 24 - 8 * 20
    assert targets.centres[0].tolist() == pytest.approx([11, 7]) and targets.reaches[
        0
    ].tolist() == pytest.approx([6, 3], rel=0.01)


@pytest.mark.parametrize("anchored", [True, False], ids=["anchored", "the paper's"])
def test_every_part_of_uqformer_gets_a_gradient(anchored):
    decoder = UqFormer((8, 16, 16, 16), 32, 4, 5, anchored)
    features = [torch.randn(2, width, 32 >> i, 48 >> i) for i, width in enumerate((8, 16, 16, 16))]
    mask = torch.zeros(1, 112, 168, dtype=torch.uint8)
    mask[0, 20:60, 30:70] = 255
    targets = [make_targets(masks, (16, 24)) for masks in (mask, mask[:0])]
    sum(
        instance_losses(decoder(features), targets, torch.ones(2, 1, 16, 24, dtype=bool)).values()
    ).backward()
    assert not [
        name
        for name, p in decoder.named_parameters()
        if p.grad is None or not p.grad.isfinite().all()
    ]


def test_objects_are_not_punished_where_they_were_not_labelled():
    found = UqFormer((8, 16, 16, 16), 32, 4, 5, True)(
        [torch.randn(1, w, 32 >> i, 48 >> i) for i, w in enumerate((8, 16, 16, 16))]
    )
    nothing = [make_targets(torch.zeros(0, 112, 168, dtype=torch.uint8), (16, 24))]
    unknown, known = (
        sum(instance_losses(found, nothing, torch.full((1, 1, 16, 24), flag)).values())
        for flag in (False, True)
    )
    assert unknown == 0 < known
