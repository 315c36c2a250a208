import pytest

from apps.sources.ranking import blend, fuse
from apps.sources.spelling import respell
from apps.sources.values import Passage, Piece


def ranking(*chunk_ids):
    return [Passage(chunk_id, "d", "d", "Title", "", Piece(0, 1, "x", ())) for chunk_id in chunk_ids]


def ids(passages):
    return [passage.chunk_id for passage in passages]


def test_a_passage_that_both_rankings_found_comes_first():
    assert ids(fuse(ranking(1, 2), ranking(3, 2))) == [2, 1, 3]


def test_only_a_clear_preference_of_the_reranker_changes_the_order():
    assert ids(blend(ranking(1, 2, 3), [1.0, 1.2, 9.0])) == [3, 1, 2]


def test_unread_passages_stay_behind_those_that_were_read():
    blended = blend(ranking(1, 2, 3, 4), [-20.0, -19.9])
    assert [(passage.chunk_id, passage.relevance) for passage in blended] == [
        *((1, -20.0), (2, -19.9), (3, None), (4, None))
    ]


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("whats the warrenty on the chrager", "whats the warranty on the charger"),
        ("can I rent or bake", "can I rent or bake"),
        ("error E-4012 from warrenty@example.com", "error E-4012 from warrenty@example.com"),
    ],
)
def test_only_slips_are_respelled(typed, read):
    assert respell(typed, ["The charger that we sent with the bike has a warranty. Rest on E-4021."]) == read
