"""What UQFormer should predict for one photo's objects."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from transparent_perception.training.networks.anchors import MOST_SLANT
from transparent_perception.training.networks.layers import cell_centres

_BUMP_WIDTH = 1 / 3  # of an object's reach, as in CenterNet
_NARROWEST_BUMP = 0.6  # cells


@dataclass(frozen=True)
class Targets:
    """Masks at F1's size (H, W); lengths in cells of the salient map, (h, w), half of that."""

    masks: Tensor  # (objects, HW): the share of each cell that is covered
    boundaries: Tensor  # (objects, HW)
    centres: Tensor  # (objects, 2): x, y
    reaches: Tensor  # (objects, 2): half the width and height
    slants: Tensor  # (objects, 1): the correlation of x and y
    bumps: Tensor  # (1, h, w): 1 at each object's centre, falling off with its reach


def make_targets(coverage: Tensor, extent: tuple[int, int]) -> Targets:
    """From (objects, height, width) uint8 masks on the canvas, and the salient map's size."""
    size = (2 * extent[0], 2 * extent[1])
    full = coverage[:, None].float() / 255
    # The paper's boundary: the mask minus its 5x5 erosion, which two thin windows make faster.
    eroded = -functional.max_pool2d(
        functional.max_pool2d(-full, (1, 5), 1, (0, 2)), (5, 1), 1, (2, 0)
    )
    masks, boundaries = (
        functional.interpolate(maps, size, mode="bilinear", antialias=True).flatten(1)
        if len(maps)
        else maps.new_zeros(0, size[0] * size[1])
        for maps in (full, full - eroded)
    )
    cells = cell_centres(size, extent).to(masks)
    shares = masks / masks.sum(1, keepdim=True)
    centres = shares @ cells
    # An even spread over [-r, r] has a variance of r² / 3.
    reaches = (3 * (shares @ cells**2 - centres**2)).clamp(min=0.25).sqrt()
    covariance = shares @ cells.prod(1, keepdim=True) - centres.prod(1, keepdim=True)
    slants = (3 * covariance / reaches.prod(1, keepdim=True)).clamp(-MOST_SLANT, MOST_SLANT)

    offsets = cell_centres(extent, extent).to(masks) - (centres.floor() + 0.5)[:, None]
    widths = (reaches * _BUMP_WIDTH).clamp(min=_NARROWEST_BUMP)[:, None]
    bumps = torch.exp(-0.5 * (offsets / widths).square().sum(2))
    highest = functional.pad(bumps, (0, 0, 0, 1)).amax(0)
    return Targets(masks, boundaries, centres, reaches, slants, highest.view(1, *extent))
