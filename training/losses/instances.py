"""UQFormer's loss (its equation 10) at every stage, and the salient map's."""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from transparent_perception.training.losses.matching import match, pairwise_mask_loss
from transparent_perception.training.losses.targets import Targets
from transparent_perception.training.networks.uqformer import Instances, Stage


def instance_losses(
    found: Instances, targets: Sequence[Targets], known: Tensor
) -> dict[str, Tensor]:
    """Unweighted terms, named as in `LossRecipe`, averaged over the stages.

    `known` is (B, 1, h, w) bool: the cells of the salient map where any object would have been
    labelled. Finding an object elsewhere is not punished.
    """
    objects = max(sum(len(t.masks) for t in targets), len(targets) / 2)
    judged = known.flatten(1).gather(1, found.cells)
    losses: dict[str, Tensor] = defaultdict(lambda: found.salient.new_zeros(()))
    for stage in found.stages:
        for name, value in _stage_losses(stage, targets, judged).items():
            losses[name] = losses[name] + value / (objects * len(found.stages))
    if found.stages[-1].anchors:
        bumps = torch.stack([t.bumps for t in targets])
        losses["salient"] = _focal_loss(found.salient, bumps, known) / objects
    else:
        union = torch.stack([t.masks.sum(0).clamp(max=1) for t in targets])
        union = functional.avg_pool2d(union.view(-1, 1, *found.stages[-1].masks.shape[2:]), 2)
        losses["salient"] = functional.binary_cross_entropy_with_logits(
            found.salient, union, known.float()
        )
    return dict(losses)


def _stage_losses(stage: Stage, targets: Sequence[Targets], judged: Tensor) -> dict[str, Tensor]:
    """Terms summed over the batch's objects."""
    scores = stage.scores.float()
    wanted, counted = torch.zeros_like(scores), judged.clone()
    terms = {name: scores.new_zeros(()) for name in ("mask", "boundary", "anchor")}
    by_photo = zip(targets, stage.masks.flatten(2), stage.boundaries.flatten(2), strict=True)
    for photo, (target, masks, boundaries) in enumerate(by_photo):
        if not len(target.masks):
            continue
        queries, objects = match(scores[photo], masks.float(), target.masks)
        masks, truth = masks[queries].float(), target.masks[objects]
        terms["mask"] += pairwise_mask_loss(masks, truth).trace()
        terms["boundary"] += pairwise_mask_loss(
            boundaries[queries].float(), target.boundaries[objects]
        ).trace()
        if anchors := stage.anchors:
            reaches = target.reaches[objects]
            shift = (anchors.centres[photo, queries] - target.centres[objects]) / reaches
            growth = anchors.log_reaches[photo, queries] - reaches.log()
            turn = anchors.slants[photo, queries] - target.slants[objects]
            terms["anchor"] += torch.cat([shift.clamp(-2, 2), growth, turn], 1).abs().sum()
        # The paper's target is 1. The mask's IoU makes scores rank masks by their quality.
        found, true = masks > 0, truth > 0.5
        wanted[photo, queries] = (found & true).sum(1) / (found | true).sum(1).clamp(min=1)
        counted[photo, queries] = True
    # Summed over queries and scaled as a mean would be with four objects among twenty of them.
    terms["score"] = 0.2 * functional.binary_cross_entropy_with_logits(
        scores, wanted, counted.float(), reduction="sum"
    )
    return terms


def _focal_loss(logits: Tensor, bumps: Tensor, known: Tensor) -> Tensor:
    """CenterNet's: centres should be high, and cells near one are hardly punished for being so."""
    chance = logits.sigmoid()
    centre = (1 - chance) ** 2 * functional.softplus(-logits)
    elsewhere = (1 - bumps) ** 4 * chance**2 * functional.softplus(logits) * known
    return torch.where(bumps == 1, centre, elsewhere).sum()
