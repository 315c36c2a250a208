from apps.sources.models.approved import ApprovedAnswer
from apps.sources.models.documents import Chunk, Document
from apps.sources.models.keywords import Posting, Term
from apps.sources.models.links import Link
from apps.sources.models.spaces import Embedding, EmbeddingSpace
from apps.sources.models.sync import Source

__all__ = [
    "ApprovedAnswer",
    "Chunk",
    "Document",
    "Embedding",
    "EmbeddingSpace",
    "Link",
    "Posting",
    "Source",
    "Term",
]
