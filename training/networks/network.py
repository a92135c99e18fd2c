"""One trunk, one pass, both decoders."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from transparent_perception.errors import UserError
from transparent_perception.training.networks.dinov2 import Dinov2
from transparent_perception.training.networks.pyramid import Pyramid
from transparent_perception.training.networks.tosq import Tosq
from transparent_perception.training.networks.uqformer import Instances, UqFormer
from transparent_perception.training.recipe import NetworkRecipe

# ImageNet's, which DINOv2 was trained with, on the 0 to 255 scale.
_MEAN = (123.675, 116.28, 103.53)
_DEVIATION = (58.395, 57.12, 57.375)


class GlassNetwork(nn.Module):
    """Takes any canvas whose sides are multiples of the trunk's patch."""

    mean: Tensor
    deviation: Tensor

    def __init__(
        self, recipe: NetworkRecipe, classes: int, trunk: Mapping[str, np.ndarray]
    ) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(_MEAN), persistent=False)
        self.register_buffer("deviation", torch.tensor(_DEVIATION), persistent=False)
        self.trunk = Dinov2(trunk, recipe.adapter_rank, recipe.adapted_blocks)
        self.pyramid = Pyramid(self.trunk.TAPS * self.trunk.width, recipe.width)
        widths = self.pyramid.widths
        self.tosq = Tosq(widths, classes, recipe.width, recipe.heads)
        self.uqformer = UqFormer(
            widths, recipe.width, recipe.heads, recipe.queries, recipe.anchored
        )

    def forward(self, images: Tensor) -> tuple[Tensor, Instances]:
        """(B, H, W, 3) uint8 RGB -> class logits (B, classes, H / 3.5, W / 3.5), and instances."""
        images = ((images.float() - self.mean) / self.deviation).permute(0, 3, 1, 2)
        features = self.pyramid(images, self.trunk(images))
        return self.tosq(features), self.uqformer(features)

    def trained_state(self) -> dict[str, Tensor]:
        """The state without the frozen trunk, which is fetched by its checksum and not stored."""
        frozen = {name for name, p in self.named_parameters() if not p.requires_grad}
        return {name: value for name, value in self.state_dict().items() if name not in frozen}

    def load_trained_state(self, state: Mapping[str, Tensor]) -> None:
        """Fails on any key that is missing or not used."""
        trained = self.trained_state()
        frozen = {name: v for name, v in self.state_dict().items() if name not in trained}
        try:
            self.load_state_dict({**frozen, **state})
        except RuntimeError as error:
            raise UserError(
                "The weights are for another network or other classes than the recipe's: "
                f"{str(error).splitlines()[1][:160]} Make them equal."
            ) from error
