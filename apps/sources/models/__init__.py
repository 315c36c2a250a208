from apps.sources.models.documents import Chunk, Document
from apps.sources.models.keywords import Posting, Term
from apps.sources.models.spaces import Embedding, EmbeddingSpace
from apps.sources.models.sync import Source

__all__ = ["Chunk", "Document", "Embedding", "EmbeddingSpace", "Posting", "Source", "Term"]
