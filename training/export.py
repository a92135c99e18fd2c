"""From a checkpoint to a model file."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnx_ir
import onnxscript.optimizer
import torch
from torch import Tensor, nn

from transparent_perception.files import write_atomically
from transparent_perception.model.description import INPUT, Description
from transparent_perception.model.file import describe
from transparent_perception.model.joining import strip
from transparent_perception.model.outputs import Outputs
from transparent_perception.model.reference import Reference, reference_canvas
from transparent_perception.training.checkpoint import Checkpoint
from transparent_perception.training.networks.layers import resize
from transparent_perception.training.networks.network import GlassNetwork
from transparent_perception.training.stored_state import store_state

# What every TensorRT from 10.3 on reads.
_OPSET, _IR_VERSION = 18, 8
_REFERENCE_PICTURE = Path(__file__).with_name("reference.jpg")  # rendered panes and glassware


class Deployed(nn.Module):
    """The network for one frame, with the outputs that `Outputs` describes."""

    def __init__(self, network: GlassNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        logits, found = self.network(image)
        last, chances = found.stages[-1], logits[0].softmax(0)
        inside = (last.masks[0] > 0).float().flatten(1)
        areas = inside.sum(1, keepdim=True).clamp(min=1)
        # TensorRT casts to uint8 only from floating point.
        labels = resize(logits, image.shape[1:3])[0].argmax(0).float().to(torch.uint8)
        confidence = (chances.amax(0) * 255 + 0.49).to(torch.uint8)
        votes = (inside / areas) @ chances.flatten(1).T
        return labels, confidence, last.masks[0], last.scores[0].sigmoid(), votes

    @torch.no_grad()
    def run(self, canvas: np.ndarray) -> Outputs:
        return Outputs(*(output.numpy() for output in self(torch.tensor(canvas[None]))))


def export(
    checkpoint: Checkpoint,
    out: Path,
    trunk_folder: Path | None = None,
    *,
    without_trunk: bool = False,
) -> None:
    """`without_trunk` gives the small form in which the default model is shipped."""
    recipe = checkpoint.recipe
    trunk = recipe.trunk.tensors(trunk_folder)
    network = GlassNetwork(recipe.network, len(recipe.classes), trunk)
    network.load_trained_state(checkpoint.state)
    adapters = network.trunk.merge_adapters()
    deployed = Deployed(network).eval()

    jpeg = _REFERENCE_PICTURE.read_bytes()
    canvas = reference_canvas(jpeg, recipe.canvas)
    description = Description(
        recipe.classes, recipe.canvas, Reference(jpeg, deployed.run(canvas)).pack()
    )
    proto = to_onnx(deployed, torch.tensor(canvas[None]), Outputs._fields)
    if without_trunk:
        strip(proto.graph, trunk, adapters)
        store_state(proto.graph, checkpoint.state)
        description = replace(description, trunk=recipe.trunk)
    describe(proto, description)
    write_atomically(out, proto.SerializeToString())


def to_onnx(module: nn.Module, example: Tensor, outputs: Sequence[str]) -> onnx.ModelProto:
    """One static graph, in the form that both backends take."""
    for chatty in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # torch's own use of what it has deprecated
        program = torch.onnx.export(
            module,
            (example,),
            input_names=[INPUT],
            output_names=outputs,
            opset_version=_OPSET,
            dynamo=True,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    # Fold every constant, however large, so that position encodings are not computed in FP16.
    onnxscript.optimizer.optimize(program.model, input_size_limit=2**30, output_size_limit=2**30)
    onnx_ir.passes.common.ClearMetadataAndDocStringPass()(program.model)  # it holds local paths
    proto = program.model_proto
    for value in (*proto.graph.input, *proto.graph.output, *proto.graph.initializer, proto.graph):
        value.ClearField("metadata_props")
    del proto.graph.value_info[:]
    proto.ir_version = _IR_VERSION
    return proto
