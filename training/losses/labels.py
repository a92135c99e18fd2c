"""TOSQ's loss, for photos that label only some classes."""

from torch import Tensor

_IMPOSSIBLE = -1e4  # a logit; minus infinity would make gradients undefined


def partial_cross_entropy(logits: Tensor, allowed: Tensor, weights: Tensor) -> Tensor:
    """Minus the log of the summed probability of the classes that each pixel may be.

    With one class allowed this is cross-entropy; with all of them it is zero, which ignores
    the pixel. `logits` and `allowed` are (B, classes, H, W), `weights` is (B, H, W).
    """
    surprise = logits.logsumexp(1) - logits.masked_fill(~allowed, _IMPOSSIBLE).logsumexp(1)
    return (surprise * weights).mean()
