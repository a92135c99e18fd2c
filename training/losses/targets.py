"""What UQFormer should predict for a batch's objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import torch
from torch import Tensor
from torch.nn import functional

from transparent_perception.training.networks.anchors import MOST_SLANT
from transparent_perception.training.networks.layers import cell_centres

_BUMP_WIDTH = 1 / 3  # of an object's reach, as in CenterNet
_NARROWEST_BUMP = 0.6  # cells


@dataclass(frozen=True)
class Targets:
    """The N objects of B photos. Lengths are in cells of the salient map, which is (h, w)."""

    counts: Sequence[int]  # of each photo's objects
    outlines: Tensor  # (N, 2, height, width): the mask and the boundary, on the canvas
    masks: Tensor  # (N, 2h, 2w): the share of each of F1's cells that is covered
    boundaries: Tensor  # (N, 2h, 2w)
    centres: Tensor  # (N, 2): x, y
    reaches: Tensor  # (N, 2): half the width and height
    slants: Tensor  # (N, 1): the correlation of x and y
    bumps: Tensor  # (B, 1, h, w): 1 at each object's centre, falling off with its reach
    union: Tensor  # (B, 1, h, w): of the masks


def make_targets(coverage: Tensor, counts: Sequence[int], size: tuple[int, ...]) -> Targets:
    """From (N, height, width) uint8 masks on the canvas, in their photos' order, and F1's size."""
    extent, device = (size[0] // 2, size[1] // 2), coverage.device
    # The paper's boundary: the mask minus its 5x5 erosion. Pooling is far slower on a CPU.
    eroded = functional.pad(coverage, (2, 2, 2, 2), value=255)
    for axis in (1, 2):
        eroded = reduce(torch.minimum, eroded.unfold(axis, 5, 1).unbind(3))
    outlines = torch.stack([coverage, coverage - eroded], 1).float().div_(255)
    masks, boundaries = (
        functional.interpolate(outlines, size, mode="bilinear", antialias=True)
        if len(outlines)
        else outlines.new_zeros(0, 2, *size)
    ).unbind(1)
    cells = cell_centres(size, extent, device)
    shares = masks.flatten(1) / masks.sum((1, 2))[:, None]
    # Sums, since a GPU's matrix products are too coarse for a small object's variance.
    centres = (shares[..., None] * cells).sum(1)
    apart = cells - centres[:, None]
    # An even spread over [-r, r] has a variance of r² / 3.
    reaches = (3 * (shares[..., None] * apart**2).sum(1)).clamp(min=0.25).sqrt()
    covariance = (shares * apart[..., 0] * apart[..., 1]).sum(1, keepdim=True)
    slants = (3 * covariance / (reaches[:, :1] * reaches[:, 1:])).clamp(-MOST_SLANT, MOST_SLANT)

    offsets = cell_centres(extent, extent, device) - (centres.floor() + 0.5)[:, None]
    widths = (reaches * _BUMP_WIDTH).clamp(min=_NARROWEST_BUMP)[:, None]
    bumps = torch.exp(-0.5 * (offsets / widths).square().sum(2))
    photos = torch.arange(len(counts)).repeat_interleave(torch.tensor(counts))
    photos = photos.to(device, non_blocking=True)[:, None].expand_as(bumps)

    def highest(maps: Tensor) -> Tensor:
        empty = maps.new_zeros(len(counts), maps.shape[1])
        return empty.scatter_reduce(0, photos, maps, "amax").view(-1, 1, *extent)

    union = highest(functional.avg_pool2d(masks[:, None], 2).flatten(1))
    return Targets(
        counts, outlines, masks, boundaries, centres, reaches, slants, highest(bumps), union
    )
