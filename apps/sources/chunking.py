"""Cuts a document into chunks that follow its headings and sentences."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from apps.common.markup import label
from apps.common.sentences import Span, trim
from apps.common.words import count_words
from apps.sources.structure import LISTED, Block, Kind, block_units, blocks
from apps.sources.values import Piece

MAX_CHARACTERS_PER_WORD = 20
MAX_HEADING_LENGTH = 200
MAX_LEAD_IN_LENGTH = 1000

# What a cut costs in each place, as a share of the chunk size that is worth giving up to avoid it.
_BETWEEN_BLOCKS = 0.0
_BETWEEN_ENTRIES = 0.2
_BETWEEN_SENTENCES = 0.25
_INSIDE_ENTRY = 0.6
_AFTER_INTRODUCTION = 1.0
_AFTER_HEADING = 10.0

_FILLED_LINE = re.compile(r"(?<![^\r\n])[^\S\r\n]*+\S(?:[^\r\n]*\S)?|\S(?:[^\r\n]*\S)?")

Outline = tuple[tuple[int, str], ...]


@dataclass(frozen=True, slots=True)
class _Atom:
    """A stretch that is never cut, with any markup around it."""

    start: int
    end: int
    size: float
    is_heading: bool
    outline: Outline
    lead_in: Span | None
    cut_cost: float
    is_code: bool


def chunk(text: str, *, words: int = 100, entry_starts: Sequence[int] = ()) -> list[Piece]:
    """Chunks of about `words` words, and at most 20 times as many characters, that cover all of the text.

    None reaches across one of the `entry_starts`.
    """
    pieces: list[Piece] = []
    outline: Outline = ()
    for start, end in pairwise(sorted({0, *entry_starts, len(text)})):
        entry = text[start:end]
        atoms = [part for atom in _atoms(entry, outline) for part in _fit(entry, atom, words)]
        runs = (run for section in _sections(atoms, words) for run in _runs(section, words))
        pieces += (_piece(entry, run, start) for run in runs)
        outline = atoms[-1].outline if atoms else outline
    return pieces


def _atoms(text: str, outline: Outline) -> Iterator[_Atom]:
    found = blocks(text)
    if not found and text.strip():
        found = [Block(Kind.CODE, 0, len(text), (0, len(text)))]
    position = 0
    for index, (block, lead_in) in enumerate(zip(found, _lead_ins(text, found), strict=True)):
        is_heading = block.kind is Kind.HEADING
        if is_heading:
            title = label(text[slice(*block.body)][: 5 * MAX_HEADING_LENGTH])[:MAX_HEADING_LENGTH]
            outline = (*(entry for entry in outline if entry[0] < block.level), (block.level, title))
        cost = _cut_cost(text, found[index - 1], block) if index else _BETWEEN_BLOCKS
        ends = [unit.end for unit in block_units(text, block, index)[:-1]]
        for end in (*ends, block.end if index + 1 < len(found) else len(text)):
            start, position = trim(text, position, end)
            size = _size(text[start:position])
            yield _Atom(start, position, size, is_heading, outline, lead_in, cost, block.kind is Kind.CODE)
            cost = _INSIDE_ENTRY if block.kind in LISTED else _BETWEEN_SENTENCES


def _size(text: str) -> float:
    # Long addresses and identifiers cost a model as much as several words.
    return max(count_words(text), len(text) / 10)


def _cut_cost(text: str, previous: Block, block: Block) -> float:
    if previous.kind in (Kind.HEADING, Kind.TABLE_HEADER):
        return _AFTER_HEADING
    if _introduces(text, previous):
        return _AFTER_INTRODUCTION
    if previous.kind in LISTED and block.level > previous.level:
        return _INSIDE_ENTRY
    if block.kind is Kind.ROW or (block.kind in LISTED and previous.kind in LISTED):
        return _BETWEEN_ENTRIES
    return _BETWEEN_SENTENCES if block.kind in (*LISTED, Kind.TABLE_HEADER) else _BETWEEN_BLOCKS


def _introduces(text: str, block: Block) -> bool:
    return text[max(block.start, block.end - 3) : block.end].rstrip("*_").endswith((":", "："))


def _lead_ins(text: str, found: Sequence[Block]) -> Iterator[Span | None]:
    """For each block, the header of its table, or the sentence or outer item that introduces its list."""
    header: Span | None = None
    introduction: Span | None = None
    parents: list[Block] = []
    for index, block in enumerate(found):
        if block.kind is not Kind.ROW:
            header = (block.start, block.end) if block.kind is Kind.TABLE_HEADER else None
        while parents and parents[-1].level >= block.level:
            parents.pop()
        if block.kind is Kind.ROW:
            yield header
        elif parents and block.kind is not Kind.HEADING:
            yield parents[-1].start, parents[-1].end
        elif block.kind in LISTED:
            yield introduction
        else:
            yield None
            parents.clear()
            leads = block.kind is Kind.SENTENCE and index + 1 < len(found) and found[index + 1].kind in LISTED
            introduction = (block_units(text, block, index)[-1].start, block.end) if leads else None
        if block.kind in LISTED:
            parents.append(block)


def _fit(text: str, atom: _Atom, words: int) -> Iterator[_Atom]:
    """The atom itself or, if it alone is too big for a chunk, even parts of it."""
    if atom.size <= 2 * words:
        yield atom
    elif atom.is_code:
        yield from _fit_code(text, atom, words)
    else:
        yield from _even_parts(text, atom, words)


def _fit_code(text: str, atom: _Atom, words: int) -> Iterator[_Atom]:
    """Code stays whole up to the longest chunk. Past that it is cut between lines, indent and all."""
    longest = words * MAX_CHARACTERS_PER_WORD
    lines = [match.span() for match in _FILLED_LINE.finditer(text, atom.start, atom.end)]
    fence, first = lines[0], 0
    while first < len(lines):
        start, last = lines[first][0], first
        reach = longest if atom.end - start <= longest else longest // 2
        while last + 1 < len(lines) and lines[last + 1][1] - start <= reach:
            last += 1
        end = lines[last][1]
        part = replace(atom, start=start, end=end, size=_size(text[start:end]))
        if first:
            # The opening fence goes with each later part, which is then still read as code.
            part = replace(part, lead_in=fence, cut_cost=_BETWEEN_SENTENCES)
        yield from [part] if end - start <= longest else _even_parts(text, part, words)
        first = last + 1


def _even_parts(text: str, atom: _Atom, words: int) -> Iterator[_Atom]:
    length = math.ceil((atom.end - atom.start) / math.ceil(atom.size / words))
    position, cost = atom.start, atom.cut_cost
    while position < atom.end:
        cut = atom.end if atom.end - position <= 1.5 * length else _soft_cut(text, position, length)
        start, end = trim(text, position, cut)
        if start < end:
            yield replace(atom, start=start, end=end, size=_size(text[start:end]), cut_cost=cost)
        position, cost = cut, _BETWEEN_SENTENCES


def _soft_cut(text: str, start: int, length: int) -> int:
    for separator in ("\n", "; ", ", ", "，", "、", " "):
        at = text.rfind(separator, start + length // 2, start + length)
        if at >= 0:
            return at + len(separator)
    return start + length


def _sections(atoms: Sequence[_Atom], words: int) -> Iterator[list[_Atom]]:
    """A bare heading joins the next section. So does a tiny section, unless that one outranks it."""
    section: list[_Atom] = []
    size = 0.0
    for atom in atoms:
        if atom.is_heading and section and not section[-1].is_heading:
            outranks = len(atom.outline) < len(section[-1].outline)
            if outranks or size >= words / 8:
                yield section
                section, size = [], 0.0
        section.append(atom)
        size += atom.size
    if section:
        yield section


def _runs(section: Sequence[_Atom], words: int) -> Iterator[Sequence[_Atom]]:
    """Aims at equal shares of what is left, so that the last chunk is no orphan."""
    left = sum(atom.size for atom in section)
    start = 0
    while start < len(section):
        end = _best_end(section, start, left, words)
        yield section[start:end]
        left -= sum(atom.size for atom in section[start:end])
        start = end


def _best_end(section: Sequence[_Atom], start: int, left: float, words: int) -> int:
    target = left / max(1, math.ceil(left / words - 0.3))
    best, lowest = start + 1, math.inf
    size = 0.0
    for end in range(start + 1, len(section) + 1):
        size += section[end - 1].size
        if section[end - 1].end - section[start].start > words * MAX_CHARACTERS_PER_WORD:
            break
        cost = abs(size - target) / words
        if end < len(section):
            is_orphan = min(size, left - size) < words / 5
            cost += section[end].cut_cost + is_orphan
        if cost <= lowest:
            best, lowest = end, cost
        if size > 1.5 * words and left - size >= words / 5:
            break
    return best


def _piece(text: str, run: Sequence[_Atom], offset: int) -> Piece:
    start, end = run[0].start, run[-1].end
    outlines = [atom.outline for atom in run if not atom.is_heading] or [run[-1].outline]
    shared = takewhile(lambda entries: len(set(entries)) == 1, zip(*outlines, strict=False))
    headings = tuple(entries[0][1] for entries in shared if entries[0][1])
    piece = Piece(offset + start, offset + end, text[start:end], headings)
    lead_in = run[0].lead_in
    if lead_in is None or lead_in[1] - lead_in[0] > MAX_LEAD_IN_LENGTH:
        return piece
    return replace(piece, lead_in=text[slice(*lead_in)], lead_in_start=offset + lead_in[0])
