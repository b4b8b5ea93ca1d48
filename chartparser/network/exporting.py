"""Exporting trained span networks from PyTorch to ONNX."""

import io
import warnings
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from chartparser.arrays import Ints
from chartparser.network.features import UNKNOWN_ROWS
from chartparser.network.graphs import Graph
from chartparser.network.modules import Encoder, Encoders, Labeller, Labellers
from chartparser.network.quantising import quantised
from treebanks import InputError

ONNX_OPSET = 17


def exported(encoders: Sequence[Encoder], labellers: Sequence[Labeller]) -> tuple[Ints, Ints]:
    """The bytes of the two ONNX graphs. The features' vectors are halved in size."""
    for encoder in encoders:
        encoder.vectors.data = encoder.vectors.data.half()
    words = {
        "features": (torch.zeros((4, len(UNKNOWN_ROWS)), dtype=torch.int64), 1),
        "words": (torch.zeros((5, 2), dtype=torch.int64), 2),
        "lengths": (torch.tensor([3, 2]), 1),
    }
    if pretrained := encoders[0].pretrained:
        windows = pretrained.splitter.windows([["a", "b", "c"], ["a", "b"]])  # one has padding
        words |= {name: (torch.as_tensor(own), 2) for name, own in windows._asdict().items()}
    positions = {
        f"positions{number}": (torch.zeros((2, 4, 2 * own.size)), 2)
        for number, own in enumerate(labellers)
    }
    spans = {"spans": (torch.tensor([[0, 0, 1], [1, 0, 2]]), 1)}
    graph = _graph(Encoders(encoders), words, ["tag_probs", "scores", *positions])
    return (
        quantised(graph, "/pretrained/") if pretrained else graph,
        _graph(Labellers(labellers), spans | positions, ["label_probs"]),
    )


def try_export(encoder: Encoder, name: str) -> None:
    """Raise InputError unless a network on the pretrained encoder of that name runs as a graph."""
    assert encoder.pretrained
    try:
        graph = Graph(exported([encoder], [Labeller(encoder.shape, 1)])[0])
        for length in (1, 9):  # neither is the length that it was exported with
            graph.run(
                {"scores": (1, length + 1, length + 1)},
                features=np.zeros((1, len(UNKNOWN_ROWS)), np.int64),
                words=np.zeros((length + 2, 1), np.int64),
                lengths=np.array([length]),
                **encoder.pretrained.splitter.windows([["a"] * length])._asdict(),
            )
    except (RuntimeError, ValueError) as error:
        raise InputError(f"cannot use the encoder {name}: it does not export to ONNX") from error


def _graph(module: nn.Module, inputs: dict[str, tuple[Tensor, int]], outputs: list[str]) -> Ints:
    """Each input has an example, and the number of its first axes that may have any size."""
    axes = {name: {x: f"{name}_{x}" for x in range(free)} for name, (_, free) in inputs.items()}
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # it warns of any LSTM, and of its own age
        torch.onnx.export(
            module.eval(),
            tuple(example for example, _ in inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=[*inputs],
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=ONNX_OPSET,
            dynamo=False,  # the newer exporter takes seconds, and needs another package
        )
    return np.frombuffer(file.getvalue(), np.int8)
