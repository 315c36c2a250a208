from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.common.words import MAX_TERM_LENGTH, STOP_WORDS, count_words, terms


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("How do I return the batteries?", ["return", "batteri"]),
        ("I don’t have the rider’s key", ["rider", "key"]),
        ("E-4021", ["e4021", "e", "4021"]),
        ("MV-15D", ["mv15d", "mv", "15d", "15", "d"]),
        ("v2.1.", ["v2.1", "v", "2.1"]),
        ("€1,890.50 or 1,2", ["1890.50", "1", "2"]),
        ("e-bikes", ["ebik", "e", "bike"]),
        ("退货政策", ["退货", "货政", "政策"]),
        ("LB500の箱", ["lb500", "lb", "500", "の箱"]),
        ("箱", ["箱"]),
        ("वापसी नीति", ["वापसी", "नीति"]),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("Café", "CAFE"),
        ("Straße", "strasse"),
        ("ﬁlter", "filter"),
        ("Ｅ－４０２１", "e4021"),
        ("E\u20114021", "E-4021"),
        ("re\u00adfund", "refund"),
        ("Care™", "care"),
    ],
)
def test_ways_of_writing_a_word_give_the_same_terms(written, typed):
    assert terms(written) == terms(typed) != []


def test_threads_do_not_disturb_each_other():
    texts = [f"{'b' * (number % 50)}{chr(98 + number // 50)}lockings" for number in range(500)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(terms, texts)) == [[text.removesuffix("ings")] for text in texts]


def test_words_are_counted_in_scripts_without_spaces():
    assert count_words("two words 退货政策说明") == 5


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(), st.integers(1, 100))
def test_terms_can_be_stored(text, repeats):
    for term in terms(text * repeats):
        assert 0 < len(term) <= MAX_TERM_LENGTH
        assert term.split() == [term]
        assert "\x00" not in term


def test_stop_words_give_no_terms():
    assert terms(" ".join(STOP_WORDS)) == []
