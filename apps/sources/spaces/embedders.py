"""Runs a space's model, local or hosted, and lets out only unit vectors of the space's dimension."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.common.database.connections import release_connection
from apps.common.errors import Unavailable
from apps.inference import vectors
from apps.inference.contract import Purpose
from apps.inference.local import embedder
from apps.inference.local.catalogue import ModelSpec, embedder_presets
from apps.inference.local.store import FORMAT
from apps.inference.models import Route
from apps.sources.models import EmbeddingSpace

Vectors = NDArray[np.float64]

QUERY_SECONDS = 5
DOCUMENT_SECONDS = 120
# Local models read no more than this, and vendors refuse what is past their own limit.
MAX_CHARACTERS = 8_000


def embed(space: EmbeddingSpace, texts: Sequence[str], purpose: Purpose) -> Vectors:
    """Call it outside any transaction."""
    found = _run(space, texts, purpose)
    if found.shape[1] != space.dimension:
        raise Unavailable(
            f"{space.model} gave {found.shape[1]:,} dimensions, and its space has {space.dimension:,}."
        )
    if not has_direction(found):
        raise Unavailable(f"{space.model} gave a vector that is all zeros, or is not finite.")
    return unit_length(found)


def probe_dimension(space: EmbeddingSpace) -> int:
    return int(_run(space, ["Hello"], "document").shape[1])


def conversion_of(space: EmbeddingSpace) -> str:
    """Vectors of an older conversion are close enough to serve until they are redone."""
    spec = _spec(space)
    return f"{spec.precision}-v{FORMAT}" if spec else ""


def has_direction(rows: Vectors) -> bool:
    return bool(np.isfinite(rows).all() and rows.any(axis=-1).all())


def unit_length(rows: Vectors) -> Vectors:
    scaled = rows / np.abs(rows).max(axis=-1, keepdims=True)  # So that no square overflows or vanishes.
    unit: Vectors = scaled / np.linalg.norm(scaled, axis=-1, keepdims=True)
    return unit


def _run(space: EmbeddingSpace, texts: Sequence[str], purpose: Purpose) -> Vectors:
    run = _run_locally if space.local_model else _run_hosted
    return np.array(run(space, [text.strip()[:MAX_CHARACTERS] for text in texts], purpose), dtype=np.float64)


def _run_locally(space: EmbeddingSpace, texts: Sequence[str], purpose: Purpose) -> Any:
    if _spec(space) is None:
        raise Unavailable(f"This server no longer has the {space.model} model that was chosen. Choose again.")
    release_connection()
    model = embedder(space.local_model)
    return model.embed_queries(texts) if purpose == "query" else model.embed_passages(texts)


def _run_hosted(space: EmbeddingSpace, texts: Sequence[str], purpose: Purpose) -> Any:
    seconds = QUERY_SECONDS if purpose == "query" else DOCUMENT_SECONDS
    route = Route(chain=[space.model], timeout_seconds=seconds, retries=1)
    return vectors.embed(texts, purpose=purpose, route=route, seconds=seconds).vectors


def _spec(space: EmbeddingSpace) -> ModelSpec | None:
    return next((spec for spec in embedder_presets().values() if spec.name == space.local_model), None)
