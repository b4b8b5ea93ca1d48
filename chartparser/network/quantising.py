"""Making a pretrained encoder compute with 8-bit integers, which is faster and takes less memory.

Each column of a matrix of weights has its own scale. So has each piece's vector, as it is computed.
ONNX Runtime's own quantiser would give one scale to all of a sentence's pieces, which is coarser.
"""

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, numpy_helper
from onnx.helper import make_node

from chartparser.arrays import Ints, Reals

MAX_WEIGHT = 63  # with AVX2, two products are added in 16 bits, so a weight may have only 7
MAX_INPUT = 127
_SMALLEST_SCALE = np.float32(1e-12)  # so that nothing is divided by 0
_CONSTANTS = {
    "input_step": np.float32(1 / MAX_INPUT),
    "input_zero": np.uint8(128),
    "smallest_scale": _SMALLEST_SCALE,
}


def quantised(serialised: Ints, scope: str) -> Ints:
    """The same graph with fewer bits, in the layers whose names have `scope` in them.

    Linear layers get integer weights, and tables of vectors get 16-bit numbers.
    """
    model = onnx.load_from_string(serialised.tobytes())
    graph = model.graph
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    matrices = {name for name, x in arrays.items() if x.ndim == 2 and x.dtype == np.float32}
    nodes, rounded_inputs = list[NodeProto](), set[str]()
    for node in graph.node:
        operation = node.op_type if scope in node.name else ""
        if operation == "MatMul" and node.input[1] in matrices:
            vectors, weights = node.input
            arrays[f"{weights}.integers"], arrays[f"{weights}.scales"] = _rounded(arrays[weights])
            if vectors not in rounded_inputs:  # attention has three layers with the same input
                rounded_inputs.add(vectors)
                nodes += _rounding(vectors)
            nodes += _product(vectors, weights, node.output[0])
        elif operation == "Gather" and (table := node.input[0]) in matrices:
            arrays[f"{table}.halved"], output = arrays[table].astype(np.float16), node.output[0]
            node.input[0], node.output[0] = f"{table}.halved", f"{output}.halved"
            nodes += node, make_node("Cast", node.output, [output], to=TensorProto.FLOAT)
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    del graph.node[:], graph.initializer[:]
    graph.node.extend(nodes)
    graph.initializer.extend(
        numpy_helper.from_array(np.asarray(array), name)
        for name, array in (arrays | _CONSTANTS).items()
        if name in used
    )
    return np.frombuffer(model.SerializeToString(), np.int8)


def _rounded(weights: Reals) -> tuple[Ints, Reals]:
    scales = np.maximum(abs(weights).max(0), _SMALLEST_SCALE) / MAX_WEIGHT
    return np.rint(weights / scales).astype(np.int8), scales / MAX_INPUT


def _rounding(vectors: str) -> list[NodeProto]:
    """The steps that give each of these vectors its scale and its integers."""
    sizes, largest, scales, scaled, integers = (
        f"{vectors}.{step}" for step in ("sizes", "largest", "scales", "scaled", "integers")
    )
    return [
        make_node("Abs", [vectors], [sizes]),
        make_node("ReduceMax", [sizes], [largest], axes=[-1]),
        make_node("Add", [largest, "smallest_scale"], [scales]),
        make_node("Div", [vectors, scales], [scaled]),
        make_node("QuantizeLinear", [scaled, "input_step", "input_zero"], [integers]),
    ]


def _product(vectors: str, weights: str, output: str) -> list[NodeProto]:
    """The steps that multiply the integers, and then put both scales back."""
    sums, reals, scaled = (f"{output}.{step}" for step in ("sums", "reals", "scaled"))
    factors = [f"{vectors}.integers", f"{weights}.integers", "input_zero"]
    return [
        make_node("MatMulInteger", factors, [sums]),
        make_node("Cast", [sums], [reals], to=TensorProto.FLOAT),
        make_node("Mul", [reals, f"{weights}.scales"], [scaled]),
        make_node("Mul", [scaled, f"{vectors}.scales"], [output]),
    ]
