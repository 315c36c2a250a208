import pytest

from apps.sources.values import Passage, Piece
from eval.figures import Share
from eval.question_sets import Case
from eval.retrieval import is_recalled


def test_the_interval_is_wilsons():
    assert Share(81, 263).interval == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert Share(0, 20).interval == pytest.approx((0.0, 0.1611), abs=1e-4)


def test_recall_counts_only_the_words_within_the_budget_on_the_gold_page():
    text = "one two three four"
    case = Case("?", (), "", (), True, ("gold",), (), (text.index("four"), len(text)))
    ranking = [Passage(1, name, name, "", "", Piece(0, len(text), text, ())) for name in ("other", "gold")]
    assert [is_recalled(case, ranking, budget) for budget in (4, 7, 8)] == [False, False, True]
