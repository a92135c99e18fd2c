"""Hungarian matching of queries to true objects, as in DETR."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

_LOWEST_LOGIT = -30.0  # lower ones add nothing but subnormal numbers, which are slow on a CPU


def pairwise_mask_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """BCE plus Dice of every predicted map (B, Q, P) with every true one (B, T, P): (B, Q, T)."""
    floored = logits.clamp(min=_LOWEST_LOGIT)
    truth, covered = truth.mT, floored.sigmoid()
    bce = (functional.softplus(floored).sum(2, keepdim=True) - logits @ truth) / logits.shape[2]
    areas = covered.sum(2, keepdim=True) + truth.sum(1, keepdim=True)
    return bce + 1 - (2 * covered @ truth + 1) / (areas + 1)


@torch.no_grad()
def match(
    scores: Sequence[Tensor], masks: Sequence[Tensor], truth: Tensor, counts: Sequence[int]
) -> Tensor:
    """The cheapest pairs at each stage, as (stages, 3, pairs): photos, queries and objects.

    Each stage has logits: scores (B, Q) and masks (B, Q, H, W). `truth` is (N, H, W), with
    `counts` of them in each photo. The whole batch costs a GPU one wait.
    """
    photos, firsts = np.flatnonzero(counts), np.cumsum([0, *counts])
    if not len(photos):
        return torch.zeros(len(scores), 3, 0, dtype=torch.long, device=truth.device)
    chosen = torch.from_numpy(photos).to(truth.device, non_blocking=True)
    padded = pad_sequence(list(truth.flatten(1).split([n for n in counts if n])), batch_first=True)
    costs = [
        # Mask2Former's balance: 2 for the score against 5 for the mask.
        pairwise_mask_loss(maps[chosen].flatten(2).float(), padded)
        - 0.4 * logits[chosen, :, None].float().sigmoid()
        for logits, maps in zip(scores, masks, strict=True)
    ]
    stages = []
    for stage in torch.stack(costs).nan_to_num(0, 0, 0).cpu().numpy():  # as FP16 may overflow
        pairs = []
        for photo, cost in zip(photos.tolist(), stage, strict=True):
            queries, objects = linear_sum_assignment(cost[:, : counts[photo]])
            pairs.append([np.full_like(queries, photo), queries, firsts[photo] + objects])
        stages.append(np.hstack(pairs))
    return torch.from_numpy(np.stack(stages)).to(truth.device)
