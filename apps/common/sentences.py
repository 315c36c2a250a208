"""Where sentences start and end, in any script."""

from collections.abc import Iterator

import regex

Span = tuple[int, int]

# These lead into what follows them, so they never end a sentence.
_LEADING = regex.compile(
    r"mrs?|ms|dr|prof|rev|hon|sen|gov|lt|sgt|capt|mt|ft|st|vs?|cf|viz|e\.g|i\.e|eg|ie|approx|incl|excl|esp"
    r"|attn|p\.o|z\.b|d\.h|u\.a|bzw|ggf|inkl|exkl|zzgl|evtl|vgl|sog|bzgl|bspw|mind|mme|mlle|sra|srta|dra|avda"
    r"|aprox|sig|dott|bijv|ул|им|напр|т\.е|т\.к"
)
# These end one only when the next word is a usual way to start another.
_TRAILING = regex.compile(
    r"inc|ltd|co|corp|bros|jr|sr|dept|ave|blvd|rd|apt|ste|univ|assn|govt|misc|(?:\p{L}{1,2}\.)+\p{L}"
)
# These end one unless a figure or a lower-case word follows: "No. 5", "Jan. 3", "2 lbs. each".
_BEFORE_FIGURES = regex.compile(
    r"p|nos?|nr|figs?|vol|pp|sec|art|ch|para|ref|ext|tel|est|ca|min|max|etc|al|lbs?|oz|hrs?|mins|yrs?"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thu|thurs?|fri|sat|sun"
    r"|mwst|usw|abs|std|str|núm|pág|uds?|env|руб|коп|тыс|млн|стр|тел|рис|мин|д|кв"
)
_OPENER = regex.compile(
    r"(?:The|This|That|These|Those|There|They|Then|It|Its|If|In|On|At|For|To|We|You|Your|Our|He|She|An?|I"
    r"|When|What|How|Why|Where|After|Before|Once|But|And|Also|However|Otherwise|Please|Do|See|Call|Use"
    r"|All|Any|Each|Most|Some|Orders?)\b(?!\.)"
)
_LETTERED = regex.compile(
    r"(?<=(?i:part|plan|type|class|option|size|grade|zone|form|schedule|appendix|section|vitamin|and|or) .)"
)
# German writes "the 3rd" as "der 3.", and its nouns start with a capital.
_ORDINAL = regex.compile(
    r"(?<=\b(?i:am|im|vom|zum|zur|beim|ab|bis|de[mnrs]|das|jede[mnrs]?|ihre[mnr]?) \d{1,2})\."
    r"|(?<=\b\d{1,2})\.(?=\s(?:Januar|Februar|März|Mai|Juni|Juli|Oktober|Dezember"
    r"|(?:bis|und) \d{1,2}(?=\.))\b)"
)
_SPACED_ABBREVIATION = (
    r"\b(?:[zZ]\.\s[BT]\.|[dD]\.\sh\.|[uU]\.\s[aU]\.|[iI]\.\sd\.\sR\."
    r"|[pP]\.\se[jx]\.|т\.\s[ек]\.|т\.\s(?=[дп]\.)"
    r"|EE\.\s(?=UU)|(?<=\p{L}\s)г\.\s(?=\p{Lu}))"
)
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_AFTER_QUOTATION = regex.compile(r"(?<=[」』）])(?:と(?!ころ|ても|くに)|って|を|が|の|に|は|や|など)")
_CLOSERS = r"""(?:[ \xa0\u202f]»(?!\w)|“(?!\w)|["'’”»)\]*_」』）】]|\[\d{1,3}\])*+"""
_BOUNDARY = regex.compile(
    rf"""
      (?P<whole> `[^`\n]{{1,200}}+` | \[[^\[\]\n]{{1,300}}+\]\([^\s()]{{1,2000}}+\) | {_SPACED_ABBREVIATION} )
    | (?P<gap> \n (?= [^\S\n]*+ (?: \n | (?:[-*+•]|\d{{1,2}}[.)]|\#{{1,6}}) [ \t] | \| ) ) )
    | (?P<stop> [\p{{Sentence_Terminal}}…]++ ) {_CLOSERS}
    """,
    regex.VERBOSE,
)
_WORD_BEFORE = regex.compile(r"(?r)[\p{L}\p{N}.'’/-]{0,24}")
_WORD_AFTER = regex.compile(r"""\s*+["'“‘«(\[*_¿¡]{0,4}+(\S{0,16})""")
_RUN_ON = regex.compile(r"(?<=\s\p{L}{1,20}\p{Ll})[!?]\p{Lu}\p{Ll}*\s")
_ENUMERATOR = regex.compile(r"\s*+(?:\d{1,2}(?:\.\d{1,2})*|[a-zA-Z]|[ivx]{2,4})\.")


def split_sentences(text: str) -> list[Span]:
    """Trimmed spans that cover all but the white space. A lone line break does not end a sentence."""
    spans = []
    start = 0
    for end in _ends(text):
        span = trim(text, start, end)
        if span[0] < span[1]:
            spans.append(span)
        start = end
    return spans


def trim(text: str, start: int, end: int) -> Span:
    """The span without the white space around it; empty when it holds nothing else."""
    body = text[start:end].lstrip()
    start = end - len(body)
    return start, start + len(body.rstrip())


def _ends(text: str) -> Iterator[int]:
    enumerator = _ENUMERATOR.match(text)
    for match in _BOUNDARY.finditer(text):
        if match["whole"] or (enumerator and enumerator.end() == match.end()):
            continue
        if match["gap"] or _ends_sentence(text, match):
            yield match.end()
            if not match["gap"] or not enumerator or enumerator.end() < match.end():
                enumerator = _ENUMERATOR.match(text, match.end(), match.end() + 40)
    yield len(text)


def _ends_sentence(text: str, match: regex.Match[str]) -> bool:
    stop, end = match["stop"], match.end()
    if stop[-1] not in ".!?…":
        return not (stop == "．" and text[end : end + 1].isdigit()) and not _AFTER_QUOTATION.match(text, end)
    if stop[-1] in "!?" and match[0] == stop and _UNSPACED.match(text, end):
        return True
    if match[0] == "." and _ORDINAL.match(text, match.start()):
        return False
    if not text[end : end + 1].isspace():
        return _RUN_ON.match(text, match.start()) is not None
    following = _WORD_AFTER.match(text, end)
    after = following[1] if following else ""
    preceding = _WORD_BEFORE.match(text, max(0, match.start() - 24), match.start())
    before = preceding[0].lower() if preceding else ""
    if match[0] != "." and before and after[:1].islower():
        return False
    if stop == "." and len(before) == 1 and text[match.start() - 1].isupper():
        # An initial, unless the letter names something, as in "Part B".
        return bool(_OPENER.match(after) or (after[1:2] != "." and _LETTERED.match(text, match.start())))
    return stop != "." or _is_full_stop(before, after)


def _is_full_stop(before: str, after: str) -> bool:
    if _LEADING.fullmatch(before):
        return before in ("st", "ft", "v", "ms") and _OPENER.match(after) is not None
    if _TRAILING.fullmatch(before):
        return _OPENER.match(after) is not None
    if _BEFORE_FIGURES.fullmatch(before):
        return after[:1].isalpha() and not after[0].islower()
    # Before a lower-case word, a short one is more likely an abbreviation that is not listed.
    return not (after[:1].islower() and before.isalpha() and len(before) <= 3)
