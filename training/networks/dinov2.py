"""DINOv2 with low-rank adapters. Modules are named as the tensors in the hub's file are."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from transparent_perception.training.networks.layers import to_tokens

PATCH = 14
_HEAD_WIDTH = 64  # in every size of DINOv2
_EPSILON = 1e-6


class AdaptedLinear(nn.Linear):
    """A frozen linear layer whose weight gains `up @ down` once it has an adapter."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        self.down: nn.Parameter | None = None
        self.up: nn.Parameter | None = None

    def adapt(self, rank: int) -> None:
        self.down = nn.Parameter(torch.randn(rank, self.in_features) / self.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(self.out_features, rank))

    def adapted_weight(self) -> Tensor:
        if self.down is None or self.up is None:
            return self.weight
        return self.weight + self.up @ self.down

    def forward(self, input: Tensor) -> Tensor:
        if self.down is None or self.up is None:
            return super().forward(input)
        # On a GPU, memory traffic costs more than the whole weight's gradient.
        if input.is_cuda or not self.up.requires_grad:
            return functional.linear(input, self.adapted_weight(), self.bias)
        change = functional.linear(functional.linear(input, self.down), self.up)
        return super().forward(input) + change


class Block(nn.Module):
    """One transformer block."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = width // _HEAD_WIDTH
        projections = {name: AdaptedLinear(width, width) for name in ("query", "key", "value")}
        self.attention = nn.ModuleDict(
            {
                "attention": nn.ModuleDict(projections),
                "output": nn.ModuleDict({"dense": AdaptedLinear(width, width)}),
            }
        )
        self.mlp = nn.ModuleDict(
            {"fc1": AdaptedLinear(width, 4 * width), "fc2": AdaptedLinear(4 * width, width)}
        )
        self.norm1, self.norm2 = (nn.LayerNorm(width, _EPSILON) for _ in range(2))
        self.layer_scale1, self.layer_scale2 = (
            nn.ParameterDict({"lambda1": torch.ones(width)}) for _ in range(2)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        """(B, N, C) -> (B, N, C)."""
        query, key, value = self._project(self.norm1(tokens))
        if tokens.is_cuda:
            found = functional.scaled_dot_product_attention(query, key, value)
        else:  # TensorRT gets plain products right, and a CPU trains faster with them
            found = ((query * _HEAD_WIDTH**-0.5) @ key.transpose(2, 3)).softmax(-1) @ value
        found = self.attention["output"].get_submodule("dense")(found.transpose(1, 2).flatten(2))
        tokens = tokens + self.layer_scale1["lambda1"] * found
        hidden = functional.gelu(self.mlp["fc1"](self.norm2(tokens)))
        return tokens + self.layer_scale2["lambda1"] * self.mlp["fc2"](hidden)

    def _project(self, tokens: Tensor) -> Sequence[Tensor]:
        """(B, N, C) -> queries, keys and values, (B, heads, N, C / heads) each."""
        layers = list[Any](self.attention["attention"].children())
        if self.training and not tokens.is_cuda:
            return [f(tokens).unflatten(2, (self.heads, -1)).transpose(1, 2) for f in layers]
        # One product. With the bias after it, TensorRT also splits the heads in one kernel.
        joined = functional.linear(tokens, torch.cat([f.adapted_weight() for f in layers]))
        joined = joined.unflatten(2, (-1, _HEAD_WIDTH)).transpose(1, 2)
        bias = torch.cat([f.bias for f in layers]).view(-1, 1, _HEAD_WIDTH)
        return (joined + bias.to(joined)).chunk(3, 1)


class Embeddings(nn.Module):
    """Patches and the class token, with their positions."""

    def __init__(self, width: int, positions: int) -> None:
        super().__init__()
        self.cls_token = nn.Parameter(torch.zeros(1, 1, width))
        self.position_embeddings = nn.Parameter(torch.zeros(1, positions, width))
        self.patch_embeddings = nn.ModuleDict({"projection": nn.Conv2d(3, width, PATCH, PATCH)})
        self._resampled: dict[tuple[int, int, torch.device], Tensor] = {}

    def positions(self, rows: int, columns: int) -> Tensor:
        """(1, 1 + rows * columns, C). They are frozen, so each grid is resampled once."""
        key = (rows, columns, self.position_embeddings.device)
        if key not in self._resampled:
            first, rest = self.position_embeddings[:, :1], self.position_embeddings[:, 1:]
            square = rest.transpose(1, 2).unflatten(2, (math.isqrt(rest.shape[1]), -1))
            grid = functional.interpolate(square, (rows, columns), mode="bicubic")
            self._resampled[key] = torch.cat([first, to_tokens(grid)], dim=1)
        return self._resampled[key]

    def forward(self, images: Tensor) -> Tensor:
        """(B, 3, H, W) -> (B, 1 + patches, C)."""
        # As a matrix product, which a GPU does many times faster than so wide a convolution.
        grid = images.unflatten(2, (-1, PATCH)).unflatten(4, (-1, PATCH)).permute(0, 2, 4, 1, 3, 5)
        weight, bias = self.patch_embeddings["projection"].parameters()
        patches = functional.linear(grid.flatten(3).flatten(1, 2), weight.flatten(1), bias)
        tokens = torch.cat([self.cls_token.expand(len(images), -1, -1), patches], 1)
        return tokens + self.positions(*grid.shape[1:3])


class Dinov2(nn.Module):
    """The frozen trunk, sized by its weights, with adapters in its last `adapted_blocks`."""

    TAPS = 4

    def __init__(self, tensors: Mapping[str, np.ndarray], rank: int, adapted_blocks: int) -> None:
        super().__init__()
        _, positions, self.width = tensors["embeddings.position_embeddings"].shape
        depth = sum(name.endswith("norm1.weight") for name in tensors)
        self.embeddings = Embeddings(self.width, positions)
        blocks = nn.ModuleList(Block(self.width) for _ in range(depth))
        self.encoder = nn.ModuleDict({"layer": blocks})
        self.layernorm = nn.LayerNorm(self.width, _EPSILON)
        weights = {name: torch.tensor(tensor) for name, tensor in tensors.items()}
        del weights["embeddings.mask_token"]  # serves pretraining only; any other spare key fails
        self.load_state_dict(weights)
        self.requires_grad_(False)
        for layer in blocks[max(depth - adapted_blocks, 0) :].modules():
            if isinstance(layer, AdaptedLinear):
                layer.adapt(rank)
        self._taps = [depth * (i + 1) // self.TAPS for i in range(self.TAPS)]

    def freeze(self, blocks: int) -> None:
        """The first `blocks` then need no backward pass."""
        for block in list(self.encoder["layer"].children())[:blocks]:
            block.requires_grad_(False)

    def trained_state(self) -> dict[str, Tensor]:
        """The adapters. The rest is fetched by its checksum, and not stored."""
        return {k: v for k, v in self.state_dict().items() if k.endswith((".up", ".down"))}

    def whole_state(self, trained: Mapping[str, Tensor]) -> dict[str, Tensor]:
        adapters = self.trained_state()
        return {**{k: v for k, v in self.state_dict().items() if k not in adapters}, **trained}

    @torch.no_grad()
    def merge_adapters(self) -> dict[str, np.ndarray]:
        """Fold the adapters into the weights. Gives their halves, named after those weights."""
        halves = {}
        for name, layer in self.named_modules():
            if isinstance(layer, AdaptedLinear) and layer.up is not None and layer.down is not None:
                layer.weight += layer.up @ layer.down
                halves[f"{name}.weight.up"] = layer.up.detach().numpy()
                halves[f"{name}.weight.down"] = layer.down.detach().numpy()
                layer.up = layer.down = None
        return halves

    def forward(self, images: Tensor) -> Tensor:
        """(B, 3, H, W) -> evenly spaced blocks' features, (B, TAPS * C, H / 14, W / 14)."""
        tokens, taps = self.embeddings(images), []
        for number, block in enumerate(self.encoder["layer"].children(), start=1):
            tokens = block(tokens)
            if number in self._taps:
                taps.append(self.layernorm(tokens[:, 1:]))
        return torch.cat(taps, 2).unflatten(1, (images.shape[2] // PATCH, -1)).permute(0, 3, 1, 2)
