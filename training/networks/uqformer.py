"""UQFormer's decoder: mask and boundary queries learn as one. Equation numbers are the paper's."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from transparent_perception.training.networks.anchors import Anchors
from transparent_perception.training.networks.layers import (
    Attention,
    FeedForward,
    cell_centres,
    conv_bn_relu,
    mlp,
    resize,
    to_tokens,
)

_EMPTY_LOGIT = -4.0  # the salient map starts nearly empty, as a focal loss needs
_MASK_FALL = 6.0  # logits that a mask loses for each reach from its anchor
_NOT_A_PEAK = 100.0  # lowers a logit below every peak's


@dataclass(frozen=True)
class Stage:
    """What one stage's composed queries predict. Masks and boundaries are at F1's size."""

    scores: Tensor  # (B, Q) logits
    masks: Tensor  # (B, Q, H, W) logits
    boundaries: Tensor  # (B, Q, H, W) logits
    anchors: Anchors | None


@dataclass(frozen=True)
class Instances:
    """The decoder's output. The last stage is the result; the others serve deep supervision."""

    salient: Tensor  # (B, 1, h, w) logits, at F2's size
    cells: Tensor  # (B, Q): where in the flattened salient map each query started
    stages: list[Stage]


def closing(maps: Tensor) -> Tensor:
    """f_co of equation 1, in the appendix's order: a 3x3 erosion, then a 3x3 dilation."""
    return functional.max_pool2d(-functional.max_pool2d(-maps, 3, 1, 1), 3, 1, 1)


def position_encoding(maps: Tensor) -> Tensor:
    """DETR's fixed sine encoding of a (B, C, H, W) map, as (HW, C)."""
    bands = maps.shape[1] // 4
    frequencies = 2 * torch.pi * 10000 ** (-torch.arange(bands) / bands)
    angles = (cell_centres(maps.shape[2:], (1, 1))[..., None] * frequencies).flatten(1)
    return torch.cat([angles.sin(), angles.cos()], 1).to(maps)


class SalientPoints(nn.Module):
    """Equation 2: the top points of a location activation map start the mask queries."""

    def __init__(self, width: int, queries: int, peaks_only: bool) -> None:
        super().__init__()
        self.queries, self.peaks_only = queries, peaks_only
        self.integrate = nn.ModuleList(nn.Conv2d(width, width, 1) for _ in range(3))
        self.hidden = conv_bn_relu(width, width // 4)
        self.activation = nn.Conv2d(width // 4, 1, 1)
        self.norm = nn.LayerNorm(width)

    def forward(self, scales: Sequence[Tensor]) -> tuple[Tensor, ...]:
        """X2 to X4 -> the map (B, 1, h, w), its top cells (B, Q), their features (B, Q, C)."""
        x2, x3, x4 = (conv(x) for conv, x in zip(self.integrate, scales, strict=True))
        features = x2 + resize(x3 + resize(x4, x3.shape[2:]), x2.shape[2:])
        salient = self.activation(self.hidden(features)).float() + _EMPTY_LOGIT
        rank = salient.detach()
        if self.peaks_only:
            rank = rank - _NOT_A_PEAK * (rank < functional.max_pool2d(rank, 3, 1, 1))
        cells = rank.flatten(1).topk(self.queries).indices
        picked = to_tokens(features).gather(1, cells[..., None].expand(-1, -1, features.shape[1]))
        return salient, cells, self.norm(picked)


class UnifiedQueryLayer(nn.Module):
    """Figure 3b: query learning at one scale."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        # Each convolution's bias is this scale's level embedding.
        self.mask_features = nn.Conv2d(width, width, 1)
        self.boundary_features = nn.Conv2d(width, width, 1)
        self.mask_attention = nn.ModuleList(Attention(width, heads) for _ in range(2))
        self.boundary_attention = Attention(width, heads)
        self.self_attention = Attention(width, heads)
        self.ffn = FeedForward(width)

    def forward(
        self, q_m: Tensor, q_b: Tensor, p_m: Tensor, p_b: Tensor, x: Tensor, anchors: Anchors | None
    ) -> tuple[Tensor, Tensor]:
        """Queries and their positions (B, Q, C), a scale (B, C, H, W) -> Q_mb and the next Q_b."""
        x_m = to_tokens(self.mask_features(x))
        x_b = to_tokens(self.boundary_features(closing(x) + x))  # equation 1
        positions = position_encoding(x)
        far = anchors.distances(x.shape[2:]).detach()[:, None] if anchors else 0.0
        keys = x_m + positions
        for attention in self.mask_attention.children():  # equation 3
            assert isinstance(attention, Attention)
            q_m = attention(q_m, attention.scores(q_m + p_m, keys) - far, x_m)
        scores = self.boundary_attention.scores(q_b + p_b, x_b + positions) - far
        q_b = self.boundary_attention(q_b, scores, x_b)  # equation 4
        q_mb = q_m + q_b  # equation 5
        scores = self.self_attention.scores(q_mb + p_m, q_mb + p_m)
        return self.ffn(self.self_attention(q_mb, scores, q_mb)), q_b


class MultiTaskHead(nn.Module):
    """Figure 4: a location score, a mask and a boundary from each composed query."""

    def __init__(self, f1_width: int, width: int) -> None:
        super().__init__()
        fine = width // 4
        self.from_f1 = nn.Conv2d(f1_width, fine, 1)
        self.from_x2 = nn.Conv2d(width, fine, 1)
        self.mask_features = nn.Sequential(conv_bn_relu(fine, fine), nn.Conv2d(fine, fine, 1))
        self.boundary_features = nn.Conv2d(fine, fine, 3, padding=1)
        self.score = nn.Linear(width, 1)
        self.mask = mlp(width, width, width, fine)
        self.boundary = mlp(width, width, width, fine)

    def high_resolution(self, f1: Tensor, x2: Tensor) -> tuple[Tensor, Tensor]:
        """Equation 6: the mask and boundary features, (B, C, HW) each."""
        x_en = self.from_f1(f1) + resize(self.from_x2(x2), f1.shape[2:])
        return self.mask_features(x_en).flatten(2), self.boundary_features(x_en).flatten(2)

    def forward(self, q_mb: Tensor, x_m: Tensor, x_b: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Equations 7, 9 and 8: scores (B, Q), masks and boundaries (B, Q, HW)."""
        return self.score(q_mb)[..., 0], self.mask(q_mb) @ x_m, self.boundary(q_mb) @ x_b


class UqFormer(nn.Module):
    """The multi-scale unified learning decoder, from X4 to X2."""

    def __init__(
        self, inputs: Sequence[int], width: int, heads: int, queries: int, anchored: bool
    ) -> None:
        super().__init__()
        self.project = nn.ModuleList(nn.Conv2d(c, width, 1) for c in inputs[1:])
        self.salient_points = SalientPoints(width, queries, peaks_only=anchored)
        self.boundary_queries = nn.Parameter(torch.randn(1, queries, width) * 0.1)
        self.boundary_positions = nn.Parameter(torch.randn(1, queries, width) * 0.1)
        self.layers = nn.ModuleList(UnifiedQueryLayer(width, heads) for _ in inputs[1:])
        self.head = MultiTaskHead(inputs[0], width)
        self.moves = nn.ModuleList(
            mlp(width, width, Anchors.CHANGES) for _ in inputs[1:] if anchored
        )
        for name, parameter in self.moves.named_parameters():
            if name.split(".")[1] == "2":  # the last layers: anchors start where they are
                nn.init.zeros_(parameter)

    def forward(self, features: Sequence[Tensor]) -> Instances:
        """F1 to F4 -> instances."""
        f1, size = features[0], features[0].shape[2:]
        scales = [conv(f) for conv, f in zip(self.project, features[1:], strict=True)]
        salient, cells, q_m = self.salient_points(scales)
        q_b, p_m = self.boundary_queries.expand_as(q_m), position_encoding(scales[0])[cells]
        x_m, x_b = self.head.high_resolution(f1, scales[0])
        anchors = Anchors.at(cells, salient.shape[2:]) if self.moves else None

        stages = []
        for number, (layer, x) in enumerate(zip(self.layers, scales[::-1], strict=True)):
            q_m, q_b = layer(q_m, q_b, p_m, self.boundary_positions, x, anchors)
            scores, masks, boundaries = self.head(q_m, x_m, x_b)
            if anchors:
                anchors = anchors.moved(self.moves[number](q_m))
                masks = masks + _MASK_FALL * (1.1 - anchors.distances(size))
                scores = scores + salient.detach().flatten(1).gather(1, cells)
            stages.append(
                Stage(scores, masks.unflatten(2, size), boundaries.unflatten(2, size), anchors)
            )
        return Instances(salient, cells, stages)
