"""The four scales that both papers expect, from a trunk that has only one."""

from torch import Tensor, nn

from transparent_perception.training.networks.layers import conv_bn_relu, resize


class Pyramid(nn.Module):
    """Resamples the trunk's features, and adds a light stem's detail to the two finest scales."""

    def __init__(self, trunk_width: int, width: int) -> None:
        super().__init__()
        fine, middle = width // 4, width // 2
        self.widths = (fine, middle, width, width)
        self.stem1 = nn.Sequential(conv_bn_relu(3, fine, 6, stride=4), conv_bn_relu(fine, fine))
        self.stem2 = conv_bn_relu(fine, middle, 4, stride=2)
        self.reduce = conv_bn_relu(trunk_width, 2 * width, 1)
        self.up2 = nn.ConvTranspose2d(2 * width, middle, 2, stride=2)
        self.up1 = nn.Conv2d(middle, fine, 1)
        self.scale1 = conv_bn_relu(fine, fine)
        self.scale2 = conv_bn_relu(middle, middle)
        self.scale3 = conv_bn_relu(2 * width, width)
        self.scale4 = conv_bn_relu(width, width, stride=2)

    def forward(self, images: Tensor, features: Tensor) -> list[Tensor]:
        """(B, 3, H, W), (B, C, h, w) -> F1 to F4, at 4, 2, 1 and 1/2 times (h, w)."""
        rows, columns = features.shape[2:]
        # Strides of 4 and 2 line up with the trunk's grid only if a patch is 16 pixels.
        detail = self.stem1(resize(images, (16 * rows, 16 * columns)))
        features = self.reduce(features)
        f3 = self.scale3(features)
        f2 = self.scale2(self.up2(features) + self.stem2(detail))
        f1 = self.scale1(resize(self.up1(f2), detail.shape[2:]) + detail)
        return [f1, f2, f3, self.scale4(f3)]
