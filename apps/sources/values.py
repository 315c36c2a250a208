"""What passes between reading, chunking, retrieval and answering."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Extracted:
    """A file's words as Markdown. Every offset in Tenet points into `text`."""

    title: str
    text: str
    page_starts: tuple[int, ...] = ()
    entry_starts: tuple[int, ...] = ()
    """Where each entry, such as a question with its answer, starts. No chunk holds parts of two."""


@dataclass(frozen=True)
class Piece:
    """One chunk of a document: `text` is exactly `document_text[start:end]`."""

    start: int
    end: int
    text: str
    headings: tuple[str, ...]
    lead_in: str = ""
    """The document's own list introduction or table header, when the chunk starts after it."""
    lead_in_start: int = 0


@dataclass(frozen=True)
class Passage:
    """A chunk that retrieval found, with the document it belongs to."""

    chunk_id: int
    document_id: str
    external_id: str
    title: str
    url: str
    piece: Piece
    score: float = 0.0
    relevance: float | None = None
    """The cross-encoder's logit, when it read this passage."""
    before: str = ""
    after: str = ""
    """For the best few passages, the document's text that adjoins the piece, in whole chunks."""
    language: str = ""
    """An ISO 639-1 code. Empty is read as English."""
    chance: float | None = None
    """By a hybrid search in English: how likely it is to be the passage wanted."""

    def scored(self, score: float, **more: float | None) -> "Passage":
        """As `replace` would, which took a sixth of a search."""
        copy = object.__new__(Passage)
        vars(copy).update(vars(self), score=score, **more)
        return copy


@dataclass(frozen=True)
class Utterance:
    """An earlier message of the conversation. `role` is `user` or `assistant`."""

    role: str
    text: str
