"""The models that Tenet runs, and how each is converted."""

import os
from dataclasses import dataclass
from enum import StrEnum


class Precision(StrEnum):
    FLOAT = "float"
    HALF_WORDS = "half-words"
    """Only the word table is rounded."""
    INT8 = "int8"
    """The fastest, for models whose activations have no large outliers."""
    INT8_BLOCKS = "int8-blocks"


@dataclass(frozen=True)
class ModelSpec:
    name: str
    """A name on Hugging Face, or the absolute path of a folder with `model.onnx` and `tokenizer.json`."""
    precision: Precision = Precision.FLOAT
    query_prefix: str = ""
    passage_prefix: str = ""
    dimension: int = 0
    """Of an embedder's vectors, if it is known without running it."""


EMBEDDER = ModelSpec(
    "intfloat/e5-small-v2", Precision.INT8, query_prefix="query: ", passage_prefix="passage: ", dimension=384
)
MULTILINGUAL_EMBEDDER = ModelSpec(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", Precision.INT8, dimension=384
)
RERANKER = ModelSpec("cross-encoder/ms-marco-MiniLM-L6-v2", Precision.INT8)
ENTAILER = ModelSpec("cross-encoder/nli-deberta-v3-small", Precision.INT8_BLOCKS)
# Plain int8 changes its answers. In blocks it is a little faster with VNNI, and much slower without.
READER = ModelSpec("deepset/tinyroberta-squad2", Precision.HALF_WORDS)

DEFAULT_PRESET = "english"


def embedder_presets() -> dict[str, ModelSpec]:
    """The only local embedders that a tenant can choose, by the names that it knows them by."""
    presets = {DEFAULT_PRESET: EMBEDDER, "multilingual": MULTILINGUAL_EMBEDDER}
    if name := os.environ.get("TENET_CUSTOM_EMBEDDER", "").strip():
        presets["custom"] = ModelSpec(name)
    return presets
