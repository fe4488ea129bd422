"""`predict` and `transform` as an ONNX graph. Only skl2onnx leads here.

Its converter for scikit-learn's KMeans knows neither cosine nor blanks, and its float32 squares cancel on data with an
offset, such as map coordinates. So this graph works in float64, about a point among the centers.
"""

from typing import Any

import numpy as np
from onnx import TensorProto
from skl2onnx.algebra import onnx_ops

from kentron.arrays import Floats
from kentron.rows.compatibility import Trait, Traits


def set_shapes(k: int, operator: Any) -> None:
    n_rows, (labels, distances) = operator.inputs[0].get_first_dimension(), operator.outputs
    labels.type.shape, distances.type.shape = [n_rows], [n_rows, k]


def add_graph(centers: Floats, traits: Traits, scope: Any, operator: Any, container: Any) -> None:
    def node(name: str, *inputs: Any, **attributes: Any) -> Any:
        return getattr(onnx_ops, f"Onnx{name}")(*inputs, op_version=container.target_opset, **attributes)

    def squared_lengths(values: Any) -> Any:
        return node("ReduceSumSquareApi18", values, axes=[1], keepdims=1)

    rows, zero = node("Cast", operator.inputs[0], to=TensorProto.DOUBLE), np.zeros(1)
    if Trait.COSINE in traits:
        rows = node("Div", rows, node("Sqrt", squared_lengths(rows)))
    origin = np.median(centers, axis=0)
    rows, centers = node("Sub", rows, origin), centers - origin
    squares = (centers**2).sum(axis=1)
    if Trait.BLANKS in traits:
        is_number = node("Equal", rows, rows)
        squares = node("MatMul", node("Cast", is_number, to=TensorProto.DOUBLE), (centers**2).T.copy())
        rows = node("Where", is_number, rows, zero)
    scores = node("Add", node("MatMul", rows, -2 * centers.T.copy()), squares)
    squared = node("Max", node("Add", scores, squared_lengths(rows)), zero)
    table = node("Mul", squared, np.full(1, 0.5)) if Trait.COSINE in traits else node("Sqrt", squared)
    labels, distances = operator.outputs
    node("ArgMin", scores, axis=1, keepdims=0, output_names=[labels]).add_to(scope, container)
    kind = distances.type.to_onnx_type().tensor_type.elem_type
    node("Cast", table, to=kind, output_names=[distances]).add_to(scope, container)
