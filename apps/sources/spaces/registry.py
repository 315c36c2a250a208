"""Embedding spaces: a model, its dimension and its HNSW index."""

from django.db import connection
from psycopg import sql

from apps.inference.local import DEFAULT_DIMENSION, DEFAULT_EMBEDDER
from apps.sources.models import EmbeddingSpace

# Vectors have unit length, so the inner product (`<#>`) ranks as the cosine does, with less work.
_INDEX = sql.SQL("""
    CREATE INDEX {name} ON sources_embedding
    USING hnsw ((vector::halfvec({dimension})) halfvec_ip_ops) WHERE space_id = {space}
""")


def create_default_space() -> EmbeddingSpace:
    space = EmbeddingSpace.objects.create(model=DEFAULT_EMBEDDER, dimension=DEFAULT_DIMENSION, active=True)
    name = sql.Identifier(f"embedding_space_{space.id}")
    with connection.cursor() as cursor:
        cursor.execute(_INDEX.format(name=name, dimension=space.dimension, space=space.id).as_string())
    return space


def active_space() -> EmbeddingSpace:
    return EmbeddingSpace.objects.get(active=True)
