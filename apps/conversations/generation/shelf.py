"""The numbered sources that a model is shown: the best passages, each with the rest of its section."""

import json
from collections.abc import Sequence

from django.conf import settings

from apps.conversations.answerer import Excerpt
from apps.sources.structure import Kind, units
from apps.sources.values import Passage
from apps.verification.values import Source

MAX_PASSAGES = 8


def excerpts_for(passages: Sequence[Passage]) -> list[Excerpt]:
    chosen: list[Excerpt] = []
    for passage in passages[:MAX_PASSAGES]:
        if any(_holds(excerpt, passage) for excerpt in chosen):
            continue
        section, piece = _section(passage), passage.piece
        if (
            chosen
            and sum(len(excerpt.text) for excerpt in [*chosen, section]) > settings.TENET_SOURCE_CHARACTERS
        ):
            break
        if piece.lead_in and piece.lead_in_start < section.start:
            chosen.append(Excerpt(passage, piece.lead_in_start, piece.lead_in))
        chosen.append(section)
    return chosen


def source_of(excerpt: Excerpt) -> Source:
    above = dict.fromkeys([excerpt.passage.title, *excerpt.passage.piece.headings])
    return Source(excerpt.text, "\n".join(filter(None, above)))


def as_message(sources: Sequence[Source]) -> str:
    """JSON, so that no source can pass itself off as the end of the list."""
    listed = [
        {"source": number, "from": source.context.replace("\n", " > "), "text": source.text}
        for number, source in enumerate(sources, 1)
    ]
    return "Sources:\n" + "\n".join(json.dumps(entry, ensure_ascii=False) for entry in listed)


def _holds(excerpt: Excerpt, passage: Passage) -> bool:
    inside = excerpt.start <= passage.piece.start and passage.piece.end <= excerpt.start + len(excerpt.text)
    return inside and excerpt.passage.document_id == passage.document_id


def _section(passage: Passage) -> Excerpt:
    """A condition often stands a paragraph away from what it governs."""
    text = passage.before + passage.piece.text + passage.after
    own_start, own_end = len(passage.before), len(text) - len(passage.after)
    headings = [text.rfind("\n", 0, unit.start) + 1 for unit in units(text) if unit.kind is Kind.HEADING]
    start = max((at for at in headings if at <= own_start), default=0)
    end = min((at for at in headings if at >= own_end), default=len(text))
    return Excerpt(passage, passage.piece.start - own_start + start, text[start:end].rstrip())
