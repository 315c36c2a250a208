import random
import re

import pytest

from apps.common.errors import InvalidInput
from apps.policies.patterns import compile_pattern
from apps.policies.screening import MAX_MATCHES, REMOVED, Action, ActiveRule, Moderator, _Scanner, screen


def rule(source, action=Action.REDACT, *, is_regex=True, **options):
    return ActiveRule(source, action, compile_pattern(source, is_regex=is_regex, **options))


def redacted(text, *rules):
    return screen(text, rules, cut=True).text


@pytest.mark.parametrize(
    ("phrase", "typed"),
    [
        ("top secret", "TOP  Secret"),
        ("top secret", "top\nsecret"),
        ("top secret", "t\u200bo\u00adp\u00a0sec\u2060ret"),
        ("top secret", "ｔｏｐ　ｓｅｃｒｅｔ"),
        ("don't sue", "don’t sue"),
        ("don’t sue", "don't sue"),
        ("café", "CAFE\u0301"),
        ("c++ (beta)", "C++ (beta)"),
        ("返金！", "返金!"),
    ],
)
def test_a_phrase_matches_as_people_type_it(phrase, typed):
    assert redacted(f"« {typed} »", rule(phrase, is_regex=False)) == f"« {REMOVED} »"


def test_a_phrase_is_whole_words_and_case_can_matter():
    assert redacted("sue the issue", rule("sue", is_regex=False)) == f"{REMOVED} the issue"
    assert redacted("US and us", rule("US", case_sensitive=True)) == f"{REMOVED} and us"


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"\Qa.b\E+", "a.bb"),
        (r"[]a]{2}[^]]", "]ab"),
        (r"[[:alpha:]-]+\pN\p{Greek}", "a-b1λ"),
        (r"(?P<word>\x41\x{42}\103)(?-i:d)", "abcd"),
        (r"a{,2}\{", "a{,2}{"),
        (r"（[０-９]+）", "（１2）"),
        (r"(?s)a.b", "a\nb"),
    ],
)
def test_re2_syntax_is_understood_while_streaming(source, text):
    moderator = Moderator([rule(source)])
    assert "".join(map(moderator.feed, text)) + moderator.finish() == REMOVED


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("(open", r"missing \)"),
        ("a(?=b)", "look-around"),
        (r"(a)\1", "back-references"),
        (r"a\C", "half of a character"),
        (r"\pL{900}", "too large"),
        *[(source, "empty string") for source in ("a*", "a|", "^", r"\b", r"x|\B", "(?m)$", "\u200b")],
    ],
)
def test_a_bad_pattern_is_refused_with_its_cause(source, cause):
    with pytest.raises(InvalidInput, match=cause):
        rule(source)


def test_the_strictest_action_wins_and_only_output_is_cut():
    rules = [rule("a"), rule("b", Action.HAND_OFF), rule("c", Action.BLOCK), rule("z", Action.BLOCK)]
    as_input, as_output = (screen("1a2b3c4a", rules, cut=cut) for cut in (False, True))
    assert (
        (as_input.action, as_input.rules)
        == (Action.BLOCK, ("c", "b", "a"))
        == (as_output.action, as_output.rules)
    )
    assert (as_input.text, as_output.text) == (f"1{REMOVED}2b3c4{REMOVED}", f"1{REMOVED}2")


def test_only_what_might_still_match_is_held_back():
    assert Moderator([]).feed("top sec") == "top sec"
    moderator = Moderator([rule("top secret", is_regex=False), rule(r"#\d+")])
    pieces = ["It is to", "p sec", "ond, #1", "23", " and top secret", "!"]
    assert list(map(moderator.feed, pieces)) == [
        "It is ",
        "",
        "top second, ",
        "",
        f"{REMOVED} and ",
        f"{REMOVED}!",
    ]


def test_a_long_undecided_stream_is_not_read_again_for_each_piece(monkeypatch):
    read, search = [], _Scanner._search
    monkeypatch.setattr(
        _Scanner, "_search", lambda self, text, *rest: read.append(len(text)) or search(self, text, *rest)
    )
    moderator, text = Moderator([rule("<.*>")]), "<" + "a" * 50_000
    assert "".join(map(moderator.feed, text)) == ""
    assert moderator.finish() == text
    assert sum(read) < 8 * len(text)


@pytest.mark.parametrize("cut", [True, False])
def test_too_many_matches_block_the_text(cut):
    assert screen("a" * MAX_MATCHES, [rule("a*b|a")], cut=cut).action is Action.REDACT
    screening = screen("a" * (MAX_MATCHES + 5), [rule("a*b|a")], cut=cut)
    assert (screening.action, screening.text) == (Action.BLOCK, REMOVED * MAX_MATCHES)


def random_pattern(chance):
    atoms = ["a", "b", "c", " ", "é", "[ab]", "[^a]", ".", r"\s", "(?:ab|a)", "(?:c|cb a)"]
    repeats = ["", "", "", "", "?", "*", "+", "+?", "{2}", "{1,3}"]
    body = "".join(chance.choice(atoms) + chance.choice(repeats) for _ in range(chance.randint(0, 3)))
    return (
        chance.choice(["", "", r"\b", "^"])
        + chance.choice("abc")
        + body
        + chance.choice(["", "", r"\b", "$"])
    )


def expected(text, rules):
    """Worked out apart from the product, with Python's own engine."""
    places = [place for place, character in enumerate(text) if character != "\u200b"]
    seen = text.replace("\u200b", "")
    matches = sorted(
        (places[found.start()], not each.action.stops, places[found.end() - 1] + 1)
        for each in rules
        for found in re.finditer(each.name.replace("$", r"\Z"), seen, re.IGNORECASE | re.ASCII)
    )
    result, place = "", 0
    for start, redacts, end in matches:
        if not redacts:
            return result + text[place:start]
        result += text[place:start] + REMOVED if start >= place else ""
        place = max(place, end)
    return result + text[place:]


def test_any_split_of_a_stream_equals_the_whole_and_leaks_no_match():
    chance, actions = random.Random(7), set()
    for _ in range(3000):
        kinds = chance.choices(
            [Action.REDACT, Action.HAND_OFF, Action.BLOCK], [6, 1, 1], k=chance.randint(1, 3)
        )
        rules = [rule(random_pattern(chance), action) for action in kinds]
        text = "".join(chance.choices("aabbcA é\n\u200b", k=chance.randint(0, 30)))
        cuts = sorted(chance.choices(range(len(text) + 1), k=chance.randint(0, 30)))
        moderator = Moderator(rules)
        pieces = [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
        streamed = "".join(map(moderator.feed, pieces)) + moderator.finish()
        assert streamed == expected(text, rules), (pieces, [each.name for each in rules])
        assert moderator.screening == screen(text, rules, cut=True)
        actions.add(moderator.action)
    assert actions == set(Action)
