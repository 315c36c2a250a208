"""BERT, RoBERTa and DeBERTa-v3, for one unpadded text at a time."""

import math
from typing import Any

import numpy as np

from apps.common.errors import InvalidInput
from apps.inference.local.conversion.graph import Array, Graph

Config = dict[str, Any]


def build(graph: Graph, config: Config) -> str:
    """Add the whole model to `graph` and return the name of its output."""
    architecture = (config.get("architectures") or ["unnamed"])[0]
    match architecture:
        case "BertModel":
            return Bert(graph, config, prefix="").encode()
        case "BertForSequenceClassification":
            first = Bert(graph, config, prefix="bert.").encode(first_token_only=True)
            pooled = graph.node("Tanh", graph.linear("bert.pooler.dense", first, exact=True))
            return graph.linear("classifier", pooled, exact=True)
        case "DebertaV2ForSequenceClassification":
            first = Deberta(graph, config, prefix="deberta.").encode(first_token_only=True)
            pooled = graph.gelu(graph.linear("pooler.dense", first, exact=True))
            return graph.linear("classifier", pooled, exact=True)
        case "RobertaForQuestionAnswering":
            return graph.linear("qa_outputs", Roberta(graph, config, prefix="roberta.").encode(), exact=True)
    raise InvalidInput(f"Tenet cannot convert a {architecture} model. Give a folder with its model.onnx.")


class Bert:
    def __init__(self, graph: Graph, config: Config, *, prefix: str) -> None:
        self.graph = graph
        self.config = config
        self.prefix = prefix
        self.heads: int = config["num_attention_heads"]
        self.head_size: int = config["hidden_size"] // self.heads
        self.ids = graph.input("input_ids")
        self.length = graph.node("Shape", self.ids, start=1)

    def encode(self, *, first_token_only: bool = False) -> str:
        states = self.normalize(f"{self.prefix}embeddings.LayerNorm", self.embed(f"{self.prefix}embeddings"))
        layers = [f"{self.prefix}encoder.layer.{n}" for n in range(self.config["num_hidden_layers"])]
        for layer in layers[:-1]:
            states = self.layer(layer, states, states)
        # A classifier reads only the first token, which spares most of the last layer's work.
        return self.layer(layers[-1], self.graph.first_token(states) if first_token_only else states, states)

    def embed(self, name: str) -> str:
        graph = self.graph
        words = graph.lookup(f"{name}.word_embeddings", self.ids)
        segments = graph.lookup(f"{name}.token_type_embeddings", graph.input("token_type_ids"))
        positions = graph.tensor(f"{name}.position_embeddings.weight")[self.first_position() :]
        used = graph.node("Slice", graph.constant(positions), graph.integers(0), self.length)
        return graph.node("Add", graph.node("Add", words, segments), used)

    def first_position(self) -> int:
        return 0

    def layer(self, name: str, wanted: str, states: str) -> str:
        """The next states of `wanted`, the leading tokens of `states`."""
        attended = self.attention(f"{name}.attention.self", wanted, states)
        mixed = self.add_and_normalize(f"{name}.attention.output", attended, wanted)
        widened = self.graph.gelu(self.graph.linear(f"{name}.intermediate.dense", mixed))
        return self.add_and_normalize(f"{name}.output", widened, mixed)

    def attention(self, name: str, wanted: str, states: str) -> str:
        query = self.graph.linear(f"{name}.query", wanted)
        key, value = (self.graph.linear(f"{name}.{part}", states) for part in ("key", "value"))
        return self.graph.attend(query, key, value, heads=self.heads, scale=1 / math.sqrt(self.head_size))

    def add_and_normalize(self, name: str, states: str, residual: str) -> str:
        total = self.graph.node("Add", self.graph.linear(f"{name}.dense", states), residual)
        return self.normalize(f"{name}.LayerNorm", total)

    def normalize(self, name: str, states: str) -> str:
        return self.graph.normalize(name, states, epsilon=self.config["layer_norm_eps"])


class Roberta(Bert):
    def first_position(self) -> int:
        return int(self.config["pad_token_id"]) + 1


class Deberta(Bert):
    """Its words carry no position: each layer's attention scores the distance between two tokens."""

    def embed(self, name: str) -> str:
        return self.graph.lookup(f"{name}.word_embeddings", self.ids)

    def attention(self, name: str, wanted: str, states: str) -> str:
        graph = self.graph
        query = graph.linear(f"{name}.query_proj", wanted)
        key, value = (graph.linear(f"{name}.{part}", states) for part in ("key_proj", "value_proj"))
        scale = 1 / math.sqrt(3 * self.head_size)  # Three scores are summed.
        from_queries = self.distance_scores(query, self.distances(f"{name}.key_proj") * scale, sign=1)
        from_keys = self.distance_scores(key, self.distances(f"{name}.query_proj") * scale, sign=-1)
        from_keys = graph.node("Transpose", self.leading(from_keys, query, axis=3), perm=[0, 1, 3, 2])
        bias = graph.node("Add", from_queries, from_keys)
        return graph.attend(query, key, value, heads=self.heads, scale=scale, bias=bias)

    def distances(self, projection: str) -> Array:
        """The projected embedding of each distance, from the most negative to the most positive."""
        tensor, name = self.graph.tensor, f"{self.prefix}encoder"
        table = tensor(f"{name}.rel_embeddings.weight")
        spread = np.sqrt(table.var(axis=1, keepdims=True) + self.config["layer_norm_eps"])
        table = (table - table.mean(axis=1, keepdims=True)) / spread
        table = table * tensor(f"{name}.LayerNorm.weight") + tensor(f"{name}.LayerNorm.bias")
        projected: Array = table @ tensor(f"{projection}.weight").T + tensor(f"{projection}.bias")
        return projected[self.buckets()]

    def buckets(self) -> Array:
        """Near distances each have a row of the table, and far ones share rows on a logarithmic scale."""
        rows, farthest = self.config["position_buckets"], self.config["max_position_embeddings"] - 1
        near = rows // 2
        distance = np.arange(-farthest, farthest + 1)
        size = np.maximum(np.abs(distance), near)
        far = np.ceil(np.log(size / near) / np.log(farthest / near) * (near - 1)) + near
        bucket = np.where(size > near, far * np.sign(distance), distance).astype(np.int64)
        table_rows: Array = np.clip(bucket + rows, 0, 2 * rows - 1)
        return table_rows

    def distance_scores(self, tokens: str, distances: Array, *, sign: int) -> str:
        """[1, head, i, j]: token i times the embedding of the distance sign * (i - j)."""
        graph, middle = self.graph, len(distances) // 2
        by_head = distances[::-sign].reshape(-1, self.heads, self.head_size).transpose(1, 2, 0)
        # Only the distances that a text of this length holds: column c is j - i = c - (length - 1).
        start = graph.node("Sub", graph.integers(middle + 1), self.length)
        end = graph.node("Add", graph.integers(middle), self.length)
        in_reach = graph.node("Slice", graph.constant(by_head), start, end, graph.integers(2))
        split = graph.node("Reshape", tokens, graph.integers(1, -1, self.heads, self.head_size))
        scores = graph.node("MatMul", graph.node("Transpose", split, perm=[0, 2, 1, 3]), in_reach)
        return self.skew(scores, graph.node("Shape", tokens, start=1, end=2))

    def skew(self, scores: str, rows: str) -> str:
        """Shift row i left by (length - 1 - i), by reading the rows back one column narrower."""
        graph, one, heads = self.graph, self.graph.integers(1), self.graph.integers(1, self.heads)
        last = graph.node("Sub", self.length, one)
        width = graph.node("Add", last, last)
        end = graph.node("Add", last, graph.node("Mul", rows, width))
        flat = graph.node("Reshape", scores, graph.integers(1, self.heads, -1))
        flat = graph.node("Slice", flat, last, end, graph.integers(2))
        shifted = graph.node("Reshape", flat, graph.node("Concat", heads, rows, width, axis=0))
        return graph.node("Slice", shifted, graph.integers(0), self.length, graph.integers(3))

    def leading(self, scores: str, tokens: str, *, axis: int) -> str:
        """As many of `scores` along `axis` as there are `tokens`."""
        graph = self.graph
        end = graph.node("Shape", tokens, start=1, end=2)
        return graph.node("Slice", scores, graph.integers(0), end, graph.integers(axis))
