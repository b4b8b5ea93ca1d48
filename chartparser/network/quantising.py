"""Making a pretrained encoder compute with 8-bit integers, which is faster and takes less memory.

A vector of real numbers becomes a vector of integers, and a *scale* to multiply them by. Stored
weights are rounded once, and each piece's vector is rounded as it is computed. ONNX Runtime's own
quantiser would give one scale to all of a sentence's pieces, which is coarser.
"""

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, numpy_helper
from onnx.helper import make_node

from chartparser.arrays import Ints, Reals

MAX_INTEGER = 127
MAX_WEIGHT = 63  # with AVX2, two products are added in 16 bits, so a weight may have only 7
_SMALLEST_SCALE = np.float32(1e-12)  # so that nothing is divided by 0
_CONSTANTS = {
    "input_step": np.float32(1 / MAX_INTEGER),
    "input_zero": np.uint8(128),
    "smallest_scale": _SMALLEST_SCALE,
}


def quantised(serialised: Ints, scope: str) -> Ints:
    """The same graph, with integers in the layers whose names have `scope` in them.

    That is done for linear layers and for tables of vectors.
    """
    model = onnx.load_from_string(serialised.tobytes())
    graph = model.graph
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    matrices = {name for name, x in arrays.items() if x.ndim == 2 and x.dtype == np.float32}
    nodes, rounded_inputs, aliases = list[NodeProto](), set[str](), dict[str, str]()
    for node in graph.node:
        node.input[:] = [aliases.get(name, name) for name in node.input]
        operation = node.op_type if scope in node.name else ""
        if node.op_type == "Identity" and node.input[0] in matrices:  # layers share these weights
            aliases[node.output[0]] = node.input[0]
        elif operation == "MatMul" and node.input[1] in matrices:
            vectors, weights = node.input
            integers, scales = _integers_and_scales(arrays[weights], 0, MAX_WEIGHT)
            # An input's "largest" is its scale times MAX_INTEGER; the weights make up for that.
            arrays |= {f"{weights}.columns": integers, f"{weights}.factors": scales / MAX_INTEGER}
            if vectors not in rounded_inputs:  # attention has three layers with the same input
                rounded_inputs.add(vectors)
                nodes += _rounding_nodes(vectors)
            nodes += _product_nodes(vectors, weights, node.output[0])
        elif operation == "Gather" and node.input[0] in matrices:
            table, rows = node.input
            integers, scales = _integers_and_scales(arrays[table], 1, MAX_INTEGER)
            arrays |= {f"{table}.rows": integers, f"{table}.scales": scales}
            nodes += _look_up_nodes(table, rows, node.output[0])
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


def _integers_and_scales(matrix: Reals, axis: int, most: int) -> tuple[Ints, Reals]:
    """Each vector along the axis gets a scale that makes its largest number `most`."""
    scales = np.maximum(abs(matrix).max(axis, keepdims=True), _SMALLEST_SCALE) / most
    return np.rint(matrix / scales).astype(np.int8), scales


def _rounding_nodes(vectors: str) -> list[NodeProto]:
    """They give each of these vectors its largest number and its integers."""
    sizes, most, largest, scaled, integers = (
        f"{vectors}.{step}" for step in ("sizes", "most", "largest", "scaled", "integers")
    )
    return [
        make_node("Abs", [vectors], [sizes]),
        make_node("ReduceMax", [sizes], [most], axes=[-1]),
        make_node("Add", [most, "smallest_scale"], [largest]),
        make_node("Div", [vectors, largest], [scaled]),
        make_node("QuantizeLinear", [scaled, "input_step", "input_zero"], [integers]),
    ]


def _product_nodes(vectors: str, weights: str, output: str) -> list[NodeProto]:
    """They multiply the integers, and then put both scales back."""
    sums, reals, scaled = (f"{output}.{step}" for step in ("sums", "reals", "scaled"))
    operands = [f"{vectors}.integers", f"{weights}.columns", "input_zero"]
    return [
        make_node("MatMulInteger", operands, [sums]),
        make_node("Cast", [sums], [reals], to=TensorProto.FLOAT),
        make_node("Mul", [reals, f"{weights}.factors"], [scaled]),
        make_node("Mul", [scaled, f"{vectors}.largest"], [output]),
    ]


def _look_up_nodes(table: str, rows: str, output: str) -> list[NodeProto]:
    """They take some rows of integers, and put their scales back."""
    integers, reals, scales = (f"{output}.{step}" for step in ("stored", "reals", "scales"))
    return [
        make_node("Gather", [f"{table}.rows", rows], [integers]),
        make_node("Gather", [f"{table}.scales", rows], [scales]),
        make_node("Cast", [integers], [reals], to=TensorProto.FLOAT),
        make_node("Mul", [reals, scales], [output]),
    ]
