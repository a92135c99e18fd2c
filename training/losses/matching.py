"""Hungarian matching of queries to true objects, as in DETR."""

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional


def pairwise_mask_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """BCE plus Dice of every predicted map (Q, HW) with every true one (T, HW), as (Q, T)."""
    bce = (functional.softplus(logits).sum(1, keepdim=True) - logits @ truth.T) / logits.shape[1]
    covered = logits.sigmoid()
    dice = 1 - (2 * covered @ truth.T + 1) / (covered.sum(1, keepdim=True) + truth.sum(1) + 1)
    return bce + dice


@torch.no_grad()
def match(scores: Tensor, masks: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """The cheapest pairs, as indices of queries and of objects. Scores are (Q,) logits."""
    # Mask2Former's balance: 2 for the score against 5 for the mask.
    cost = pairwise_mask_loss(masks, truth) - 0.4 * scores.sigmoid()[:, None]
    queries, objects = linear_sum_assignment(cost.cpu().numpy())
    return torch.as_tensor(queries).to(cost.device), torch.as_tensor(objects).to(cost.device)
