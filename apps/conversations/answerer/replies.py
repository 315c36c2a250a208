"""Completes the line that answers a question into a reply that can be read on its own."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from apps.common.words import terms
from apps.conversations.answerer.asked import Asked, key_terms, missing, share_covered, terms_with_initials
from apps.conversations.answerer.page import Line, Page
from apps.sources.structure import LISTED, Kind

SHORT_REPLY_WORDS = 55
SHORT_REPLY_SENTENCES = 3
WHOLE_PARAGRAPH_WORDS = 90
WHOLE_LIST_WORDS = 130
WHOLE_TABLE_ROWS = 6
MAX_REPLY_WORDS = 320

_LEANS_BACK = re.compile(
    r"(?:(?:if|when|once|after|before|until|unless|because|to \w+|in|for) )?"
    r"(?:it(?!(?: is|'s|’s)(?: not)? \w+ (?:to|that)\b)|its|they|them|their|he|she|his|her|that"
    r"|those|such|so|both|yours"
    r"|(?:this|these)(?! (?:article|page|guide|section)))\b"
    r"|(?:otherwise|however|but|and|or|also|then|instead|therefore|thus|afterwards?|alternatively|in addition"
    r"|additionally|as a result|for (?:example|instance)|if not|either way|the (?:latter|former|same))\b",
    re.IGNORECASE,
)
_QUALIFIES = re.compile(
    r"(?:however|but|otherwise|except|unless|only|this (?:does not|only|excludes))\b", re.I
)
_YES_OR_NO = re.compile(r"(?:A: ?)?(?:yes|no|sure|of course|not yet|it depends)\b\s*(?:[,.!:;–—-]|$)", re.I)
_ADDRESS = re.compile(r"\S*(?:@|://)\S*")
_TEASES = re.compile(r"(?:find out|learn|read on|keep reading|this (?:article|page|guide))\b", re.IGNORECASE)
_POINTS_AHEAD = re.compile(
    r"\b(?:the following|as follows|below(?! (?:\W?\d|the|a|zero)\b| \W?\d)|these steps|one of these)\b",
    re.IGNORECASE,
)
_CONDITION = re.compile(
    r"^(?:if|for|outside|inside|within|without|with|before|after|in|under|during|unless"
    r"|when(?= (?:you|your)\b))\b"
    r"|\b(?:only|members?|outside|except|not|cannot|non)\b",
    re.IGNORECASE,
)
_LABEL = re.compile(
    r"^(?:what|how|why|who|where|when|which|about|overview|introduction|summary|general|details|more|step)\b"
    r"|^\w+ (?:a|an|the|your|my|our|us|to|more)\b|^\w+ing\b",
    re.IGNORECASE,
)


def can_answer(page: Page, line: Line) -> bool:
    """Headings, questions and scraps of navigation answer nothing."""
    if line.kind is Kind.CODE:
        # What a sentence introduces is found through that sentence.
        above = page.before(line)[:1]
        return bool(above and not above[0].introduces) or bool(line.headings and not above)
    if line.kind in (Kind.HEADING, Kind.TABLE_HEADER) or line.asks or not line.size:
        return False
    is_scrap = line.kind is Kind.SENTENCE and line.size < 3 and not (line.is_stopped or line.introduces)
    return not is_scrap


def complete(page: Page, line: Line, asked: Asked) -> tuple[Line, ...]:
    """The reply's lines in source order, or none if it cannot be made whole."""
    lines = _prose(page, line, asked) if line.kind is Kind.SENTENCE else _structure(page, line, asked)
    if not _is_whole(lines := _in_order(lines)) or _lost_its_condition(page, line):
        return ()
    return tuple(_in_order([*_governing_headings(page, lines), *lines]))


def complete_unread(page: Page, line: Line, asked: Asked) -> tuple[Line, ...]:
    """For a language whose "however" and "only" are unknown: the whole paragraph, under its headings."""
    lines = _paragraph(page, line, asked) if line.kind is Kind.SENTENCE else _structure(page, line, asked)
    if not _is_whole(lines := _in_order(lines)):
        return ()
    headings = [above for above in lines[0].headings if above.words != page.passage.title or above.asks]
    return (*headings, *lines)


def whole_section(page: Page, heading: Line) -> tuple[Line, ...]:
    """All that stands under a heading, or nothing if that is too long or runs into a subsection."""
    lines = [line for line in page.after(heading) if line.kind is not Kind.TABLE_HEADER]
    has_more = any(
        heading in line.headings and line.level > heading.level
        for line in page.lines
        if line.kind is Kind.HEADING
    )
    if has_more or not _is_whole(lines):
        return ()
    return tuple(_in_order([*_governing_headings(page, lines), *lines]))


def _is_whole(lines: Sequence[Line]) -> bool:
    is_finished = bool(lines) and not lines[-1].introduces
    return is_finished and _size(lines) <= MAX_REPLY_WORDS and not any(line.is_garbled for line in lines)


def _structure(page: Page, line: Line, asked: Asked) -> list[Line]:
    if line.kind is Kind.ROW:
        return _table(page, line, asked)
    if line.kind in LISTED:
        return _list(page, line)
    above = page.before(line)[:1]
    if above and above[0].kind in LISTED:
        return [*_list(page, above[0]), line]
    return [*(other for other in above if other.kind is Kind.SENTENCE), line]


def _paragraph(page: Page, line: Line, asked: Asked) -> list[Line]:
    lines = page.block(line)
    if _size(lines) > WHOLE_PARAGRAPH_WORDS:
        at = lines.index(line)
        lines = lines[max(0, at - 1) : at + 3]
    lead = [above for above in page.before(lines[0])[:1] if above.introduces]
    return [*lead, *lines, *_introduced(page, lines[-1], asked)]


def lead_in(page: Page, line: Line) -> list[Line]:
    """What an item completes: the items that it is nested in, and the sentence that introduces them."""
    found: list[Line] = []
    level = line.level
    for above in page.before(line) if line.kind in LISTED else ():
        if above.kind in LISTED and above.level < level:
            found, level = [*page.block(above), *found], above.level
        elif above.kind is Kind.SENTENCE and above.level <= level:
            introduces = above.introduces or _POINTS_AHEAD.search(above.words) or not line.is_stopped
            return [above, *found] if introduces else found
    return found


def _prose(page: Page, line: Line, asked: Asked) -> list[Line]:
    lines = [*(_antecedents(page, line) or _opening(page, line, asked)), line]
    rest = [below for below in page.after(line) if below.block == line.block]
    for below in rest:
        needed = _QUALIFIES.match(below.words) or (_YES_OR_NO.match(lines[-1].words) and lines[-1].size < 4)
        fits = len(lines) < SHORT_REPLY_SENTENCES and _size([*lines, below]) <= SHORT_REPLY_WORDS
        if lines[-1].introduces or not (needed or (fits and _adds_to(lines, below, asked))):
            break
        lines.append(below)
    if _YES_OR_NO.match(line.words) and _size(lines) < 4:
        lines += page.after(lines[-1])[:1]
    if promised := _introduced(page, lines[-1], asked):
        return lines + promised
    return lines + _continuation(page, lines, asked)


def is_empty_talk(lines: Sequence[Line], asked: Asked) -> bool:
    """Whether the lines only say the question again, or announce that an answer is coming."""
    said = " ".join(
        line.words for line in lines if line.kind is not Kind.HEADING and not _TEASES.match(line.words)
    )
    return not key_terms(said) - asked.terms - asked.topic_terms


def _continuation(page: Page, lines: Sequence[Line], asked: Asked) -> list[Line]:
    """What comes next, for lines that have not answered yet."""
    below = [line for line in page.after(lines[-1]) if not line.asks]
    is_promise = any(_POINTS_AHEAD.search(line.words) for line in lines[-2:])
    if not below or not (is_promise or is_empty_talk(lines, asked)):
        return []
    if below[0].kind in LISTED:
        return _entries(page, below[0])
    more = _within(list(takewhile(lambda line: line.kind is Kind.SENTENCE, below)), SHORT_REPLY_WORDS)
    return more + _introduced(page, more[-1], asked) if more else []


def _adds_to(lines: Sequence[Line], below: Line, asked: Asked) -> bool:
    """A second sentence usually helps. A third must stay on the subject."""
    subject = asked.terms | key_terms(" ".join(line.words for line in lines))
    is_related = len(lines) == 1 or _LEANS_BACK.match(below.words) or subject & key_terms(below.words)
    return bool(is_related) and below.is_stopped and not _POINTS_AHEAD.search(below.words)


def _opening(page: Page, line: Line, asked: Asked) -> list[Line]:
    """The start of its paragraph, if that is short and bears on the question: it often states the rule."""
    lines = [other for other in page.block(line) if other.start <= line.start]
    is_relevant = share_covered(asked.terms, key_terms(lines[0].words)) > 0.3
    if is_relevant and len(lines) <= SHORT_REPLY_SENTENCES and _size(lines) <= SHORT_REPLY_WORDS:
        return [*_antecedents(page, lines[0]), *lines[:-1]]
    return []


def _antecedents(page: Page, line: Line) -> list[Line]:
    """The sentences that this one cannot do without, and the "Yes." or lead-in that it follows."""
    found: list[Line] = []
    for above in page.before(line)[:3]:
        is_bare_verdict = above.size < 4 and _YES_OR_NO.match(above.words)
        leans = _LEANS_BACK.match(line.words) or line.words[:1].islower()
        if above.kind is not Kind.SENTENCE:
            return [*_list(page, above), *found] if leans and above.kind in LISTED else found
        if not (leans or above.introduces or is_bare_verdict):
            break
        found.insert(0, line := above)
    return found


def _introduced(page: Page, line: Line, asked: Asked) -> list[Line]:
    """The list, table, code or paragraph that a lead-in promises."""
    below = page.after(line)
    if not below:
        return []
    first = below[0]
    if first.kind is Kind.CODE:
        return [first] if line.introduces or first.size <= WHOLE_LIST_WORDS else []
    if not line.introduces and (first.kind is Kind.SENTENCE or not _POINTS_AHEAD.search(line.words)):
        return []
    if first.kind in LISTED:
        return _entries(page, first)
    if first.kind is Kind.TABLE_HEADER:
        return _rows_asked_for([row for row in below if row.header is first], asked)[:WHOLE_TABLE_ROWS]
    # In plain text, a list is a run of lines with no full stop until its last.
    unstopped = list(takewhile(lambda entry: not entry.is_stopped and entry.kind is Kind.SENTENCE, below))
    return _within(below[: len(unstopped) + 1], WHOLE_LIST_WORDS)


def _list(page: Page, line: Line) -> list[Line]:
    leads = lead_in(page, line)
    opening = [*_antecedents(page, leads[0]), *leads] if leads and leads[0].kind is Kind.SENTENCE else leads
    entries = _entries(page, line)
    is_procedure = any(entry.kind is Kind.STEP for entry in entries)
    if _size(entries) <= (MAX_REPLY_WORDS - _size(opening) if is_procedure else WHOLE_LIST_WORDS):
        return opening + entries
    item = page.block(line)
    nested = takewhile(lambda below: below.level > line.level, page.after(item[-1]))
    return [*opening, *item, *nested]


def _entries(page: Page, line: Line) -> list[Line]:
    """The whole list that an item is in, with whatever is indented under its items."""

    def belongs(other: Line) -> bool:
        return other.kind in (*LISTED, Kind.CODE) or other.level > 0

    lines = [
        *reversed(list(takewhile(belongs, page.before(line)))),
        line,
        *takewhile(belongs, page.after(line)),
    ]
    return lines[next(at for at, other in enumerate(lines) if other.kind in LISTED) :]


def _table(page: Page, line: Line, asked: Asked) -> list[Line]:
    rows = [row for row in page.lines if row.kind is Kind.ROW and row.header is line.header]
    chosen = _rows_asked_for(rows, asked) if line.header else [line]
    if line not in chosen or len(chosen) > WHOLE_TABLE_ROWS:
        chosen = [line]
    above = page.before(line.header)[:1] if line.header else []
    captions = [caption for caption in above if caption.kind is Kind.SENTENCE and _is_caption(page, caption)]
    return [*captions, *chosen]


def _is_caption(page: Page, line: Line) -> bool:
    return line.introduces or len(page.block(line)) == 1


def _rows_asked_for(rows: Sequence[Line], asked: Asked) -> list[Line]:
    """The rows that the question singles out, or else that its topic does, or else all of them."""
    said = {row: terms_with_initials(_ADDRESS.sub("", row.text)) for row in rows}
    subjects = {row: terms_with_initials(row.text.strip("| ").partition("|")[0]) for row in rows}
    for wanted in (asked.terms, asked.topic_terms):
        matches = {row: len(wanted & said[row]) + len(wanted & subjects[row]) for row in rows}
        rows = [row for row in rows if matches[row] == max(matches.values())]
    return list(rows)


def _governing_headings(page: Page, lines: Sequence[Line]) -> list[Line]:
    """Conditions always, and the nearest heading when it says something that the reply does not."""
    first = lines[0]
    said = frozenset(terms(" ".join([page.passage.title, *(line.words for line in lines)])))
    kept = [above for above in first.headings if is_condition(page, above) and not _repeats(above, lines)]
    if first.headings and (nearest := first.headings[-1]) not in kept:
        opens_section = not page.before(first)
        leans = first.kind in LISTED or _YES_OR_NO.match(first.words) or _LEANS_BACK.match(first.words)
        names_subject = not (nearest.asks or _LABEL.match(nearest.words)) and nearest.size <= 6
        if (opens_section and leans) or (names_subject and missing(key_terms(nearest.words), said)):
            kept.append(nearest)
    return kept


def is_condition(page: Page, heading: Line) -> bool:
    is_title = heading.words == page.passage.title
    is_open_question = re.match(r"(?i)(?:what|how|why|who|where)\b(?! if\b)", heading.words)
    return bool(_CONDITION.search(heading.words) and not is_open_question) and not (
        is_title and heading.size > 6
    )


def _repeats(heading: Line, lines: Sequence[Line]) -> bool:
    return heading.words.casefold().rstrip("?:. ") in " ".join(line.words for line in lines).casefold()


def _lost_its_condition(page: Page, line: Line) -> bool:
    """Whether a heading that limits the line is too far above it to be quoted."""
    in_reach = {page.passage.title, *(above.words for above in page.lines if above.kind is Kind.HEADING)}
    lost = (heading for heading in page.passage.piece.headings if heading not in in_reach)
    return any(
        re.search(r"(?i)\b(?:only|outside|except)\b", heading)
        and missing(key_terms(heading), key_terms(line.words))
        for heading in lost
    )


def _within(lines: Sequence[Line], words: int) -> list[Line]:
    return [line for at, line in enumerate(lines) if at == 0 or _size(lines[: at + 1]) <= words]


def _size(lines: Iterable[Line]) -> int:
    return sum(line.size for line in lines)


def _in_order(lines: Iterable[Line]) -> list[Line]:
    return sorted(set(lines), key=lambda line: line.start)
