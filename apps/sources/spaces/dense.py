"""The nearest chunks in the active embedding space."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction
from django.db.models import BigIntegerField

from apps.common.database.connections import release_connection
from apps.common.errors import InvalidInput, TenetError, Unavailable
from apps.sources.models import EmbeddingSpace
from apps.sources.spaces.embedders import Vectors, embed, has_direction, unit_length
from apps.sources.spaces.state import active_space
from apps.sources.stores import outside_store_of
from apps.sources.stores.pgvector import PgvectorStore
from apps.tenants.events import raise_event

# An outside store is asked for this many times the hits, since PostgreSQL may refuse some.
SURPLUS = 2
MAX_UNMIRRORED = 10_000


def search_meaning(
    texts: Sequence[tuple[str, float]], *, scopes: Sequence[str], limit: int, vector: Sequence[float] | None
) -> dict[int, float]:
    """Searches for the weighted mean of `texts`, or for the caller's own `vector`.

    Raises `Unavailable` if the model or the store fails, is slow or has no budget.
    """
    space = active_space()
    while True:
        given = None if vector is None else _checked(vector, space)
        found, failure = {}, ""
        try:
            query = _mean_of(texts, space) if given is None else given
            found = search_vectors(space, query.tolist(), scopes=scopes, limit=limit)
        except TenetError as error:
            failure = f"Search by meaning is failing. {error}"
        searched, space = space, active_space()
        if space == searched:  # Otherwise its index may have been half gone.
            break
    if given is None or failure:
        _show_failure(space, failure)
    if failure:
        raise Unavailable(failure)
    return found


def check_vector(vector: Sequence[float]) -> list[float]:
    return [float(number) for number in _checked(vector, active_space())]


def search_vectors(
    space: EmbeddingSpace, vector: Sequence[float], *, scopes: Sequence[str], limit: int
) -> dict[int, float]:
    """Cosine similarities by chunk id, best first, for a vector of unit length."""
    proposed = _proposed_outside(space, vector, scopes, limit * SURPLUS) if space.is_mirrored else None
    return PgvectorStore(space).search(vector, scopes=scopes, limit=limit, proposed=proposed)


def _proposed_outside(
    space: EmbeddingSpace, vector: Sequence[float], scopes: Sequence[str], limit: int
) -> list[int]:
    """With the chunks that the store has yet to hear of, so a document is found as soon as it is ready."""
    unmirrored = list(space.backlog.order_by("-id").values_list("chunk_id", flat=True)[:MAX_UNMIRRORED])
    store = outside_store_of(space)
    release_connection()
    nearest = store.nearest(vector, scopes=scopes, limit=limit)[:limit]
    return unmirrored + [chunk for chunk in nearest if 0 < chunk <= BigIntegerField.MAX_BIGINT]


def _mean_of(texts: Sequence[tuple[str, float]], space: EmbeddingSpace) -> Vectors:
    words, weights = zip(texts[0], *(pair for pair in texts[1:] if pair[0].strip()), strict=True)
    return unit_length(np.array(weights) @ embed(space, words, "query"))


def _checked(vector: Sequence[float], space: EmbeddingSpace) -> Vectors:
    if len(vector) != space.dimension:
        raise InvalidInput(
            f"The vector has {len(vector)} numbers, and the tenant's model gives {space.dimension}."
        )
    numbers = np.array(vector, dtype=np.float64)
    if not has_direction(numbers):
        raise InvalidInput("The vector's numbers must all be finite, and not all zero.")
    return unit_length(numbers)


def _show_failure(space: EmbeddingSpace, failure: str) -> None:
    """Hybrid search goes on by keywords, so staff would not notice otherwise."""
    if failure == space.search_error:
        return
    row = EmbeddingSpace.objects.filter(id=space.id)
    with transaction.atomic():
        if failure and row.filter(search_error="").update(search_error=failure):
            raise_event("search.degraded", failure, space_id=str(space.id))
        else:
            row.update(search_error=failure)
