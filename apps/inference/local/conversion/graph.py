"""The layers that transformer encoders are made of, written as ONNX nodes."""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from apps.inference.local.catalogue import Precision

Array = NDArray[Any]
FUSED = "com.microsoft"
BLOCK = 128


class Graph:
    """Each method adds nodes and returns the name of their result. `name` is a layer of the checkpoint."""

    def __init__(self, read_tensor: Callable[[str], Array], precision: Precision) -> None:
        self._read_tensor = read_tensor
        self._precision = precision
        self._inputs: list[ValueInfoProto] = []
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._numbers = count()

    def tensor(self, name: str) -> Array:
        return self._read_tensor(name).astype(np.float32, copy=False)

    def input(self, name: str) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]))
        return name

    def constant(self, value: Array) -> str:
        name = f"constant_{next(self._numbers)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, dtype=np.int64))

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}_{next(self._numbers)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def lookup(self, name: str, ids: str) -> str:
        # Word tables are most of a small model, and half precision halves them.
        stored_as = np.float32 if self._precision is Precision.FLOAT else np.float16
        table = self.tensor(f"{name}.weight").astype(stored_as)
        return self.node("Cast", self.node("Gather", self.constant(table), ids), to=TensorProto.FLOAT)

    def first_token(self, states: str) -> str:
        return self.node("Gather", states, self.integers(0), axis=1)

    def linear(self, name: str, states: str, *, exact: bool = False) -> str:
        weight, bias = self.tensor(f"{name}.weight"), self.constant(self.tensor(f"{name}.bias"))
        if exact or self._precision in (Precision.FLOAT, Precision.HALF_WORDS):
            return self.node("Add", self.node("MatMul", states, self.constant(weight.T)), bias)
        if self._precision is Precision.INT8:
            return self._int8_linear(states, weight, bias)
        return self._blockwise_linear(states, weight, bias)

    def _int8_linear(self, states: str, weight: Array, bias: str) -> str:
        # Seven bits, because processors without VNNI add pairs of products in 16 bits and would overflow.
        scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / 63
        levels = np.round(weight.T / scales).astype(np.int8)
        operands = (states, self.constant(levels), self.constant(scales), "", bias)
        return self.node("DynamicQuantizeMatMul", *operands, domain=FUSED)

    def _blockwise_linear(self, states: str, weight: Array, bias: str) -> str:
        """Weights and activations get a scale for each block, so one outlier coarsens only its own block."""
        outputs, inputs = weight.shape
        blocks = weight.reshape(outputs, inputs // BLOCK, BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2, keepdims=True), 1e-12) / 127
        levels = (np.round(blocks / scales) + 128).astype(np.uint8)
        operands = (states, self.constant(levels), self.constant(scales[..., 0]), "", "", bias)
        return self.node(
            "MatMulNBits",
            *operands,
            domain=FUSED,
            K=inputs,
            N=outputs,
            bits=8,
            block_size=BLOCK,
            accuracy_level=4,
        )

    def gelu(self, states: str) -> str:
        return self.node("Gelu", states, domain=FUSED)

    def normalize(self, name: str, states: str, *, epsilon: float) -> str:
        scale, bias = (self.constant(self.tensor(f"{name}.{part}")) for part in ("weight", "bias"))
        return self.node("LayerNormalization", states, scale, bias, epsilon=epsilon)

    def attend(self, query: str, key: str, value: str, *, heads: int, scale: float, bias: str = "") -> str:
        return self.node(
            "MultiHeadAttention", query, key, value, "", "", bias, domain=FUSED, num_heads=heads, scale=scale
        )

    def finish(self, result: str) -> ModelProto:
        output = helper.make_tensor_value_info(result, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "encoder", self._inputs, [output], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8)
