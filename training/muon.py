"""AdamW, with Muon's orthogonalised updates for the groups that ask for them.

torch's own Muon takes neither convolutions nor a mix of both kinds of parameter.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95
_QUINTIC = (3.4445, -4.7750, 2.0315)  # Muon's Newton-Schulz coefficients
_ADAM_SIZE = 0.2  # the RMS of a typical AdamW update, so that one learning rate serves both


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with every singular value near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    a, b, c = _QUINTIC
    x = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class MuonAdamW(torch.optim.AdamW):
    """A group with `"muon": True` gets Muon; the others get AdamW."""

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                for weight in group["params"] if group.get("muon") else ():
                    if weight.grad is not None:
                        self._muon(weight, weight.grad, group["lr"], group["weight_decay"])
                        weight.grad = None  # so that AdamW passes over it
        super().step()
        return loss

    def _muon(self, weight: Tensor, gradient: Tensor, rate: float, decay: float) -> None:
        if not (state := self.state[weight]):
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
        state["momentum"].lerp_(gradient, 1 - _MOMENTUM)
        update = orthogonalised(gradient.lerp(state["momentum"], _MOMENTUM).flatten(1))
        size = _ADAM_SIZE * max(update.shape) ** 0.5
        weight.mul_(1 - rate * decay).sub_(update.reshape(weight.shape), alpha=rate * size)
