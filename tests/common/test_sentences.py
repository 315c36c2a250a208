from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.common.sentences import split_sentences


def sentences(text):
    return [text[start:end] for start, end in split_sentences(text)]


@pytest.mark.parametrize(
    "expected",
    [
        ["It costs €4.95.", "Is that all?", "Yes!"],
        ["Bring ID, e.g. A passport.", "Ask Dr. J. R. Example."],
        ["We ship to the U.S. Virgin Islands.", "We ship to the U.S.", "It takes a week."],
        ["Use form No. 5 by Jan. 3.", "The answer is no.", "Sorry."],
        ["Bring lights, locks, etc. with you.", "Bring tools, etc.", "Helmets are provided."],
        ["Open at 9 a.m. Monday to Friday.", "We close at 5 p.m.", "Call first."],
        ["See https://a.example/b.html?q=1.", "Write to a.b@c.example.", "Update to v2.1."],
        ["Open https://a.example/?page=a.", "Prices are there."],
        ['Select "Done."', "(It may take a minute.)", "**Then wait.**", "Go."],
        ['Choose "Forgot it?" and wait.'],
        ["Read [Lost it? Start here](https://a.example/x) first.", "Run `a. B` next."],
        ["It lasts a year.[2]", "Renew it online."],
        ["1. Open the app.", "2. Sign in."],
        ["returns are free.", "refunds take a week ."],
        ["Sign up for Part B.", "Premiums are due monthly."],
        ["Wir nehmen z. B. Karten, d. h. Visa.", "Das kostet 5 € inkl. MwSt. und zzgl. Versand.", "Gut."],
        ["Vom 1. bis 3. Oktober ist das Büro im 2. Stock zu.", "Wählen Sie die 5.", "Danke."],
        ["Klicken Sie auf „Fertig.“", "Das gilt i. d. R. Montag."],
        ["Enviamos a EE. UU. y a otros países, p. ej. México.", "¿Algo más?", "¡Sí!"],
        ["Choisissez « Terminé. »", "Pourquoi ?", "C'est env. 5 jours."],
        ["Офис в г. Москва, ул. Мира, д. 5.", "Это 300 руб. в месяц, т. е. Базовый тариф.", "Да."],
        ["आपका स्वागत है।", "धन्यवाद।"],
        ["هل يمكنني الإرجاع؟", "نعم."],
    ],
)
def test_it_finds_the_sentences(expected):
    assert sentences(" ".join(expected)) == expected


def test_stops_in_scripts_without_spaces_need_no_space():
    assert sentences("可以退货吗？可以。「はい。」３．５日") == [
        "可以退货吗？",
        "可以。",
        "「はい。」",
        "３．５日",
    ]


def test_a_quotation_does_not_end_a_japanese_sentence():
    assert sentences("「完了しました。」と表示されます。本当?はい。") == [
        "「完了しました。」と表示されます。",
        "本当?",
        "はい。",
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_blank_lines_and_list_markers_end_a_sentence_but_wrapping_does_not(newline):
    text = "You have\n30 days\n\nBring:\n- a key\n1. a lock".replace("\n", newline)
    assert sentences(text) == [f"You have{newline}30 days", "Bring:", "- a key", "1. a lock"]


@settings(derandomize=True, database=None, deadline=None)
@given(st.text('aB1 .?!\n\r\t"[]()`-。…\xa0'))
def test_spans_are_trimmed_in_order_and_lose_nothing(text):
    found = sentences(text)
    assert all(sentence and sentence == sentence.strip() for sentence in found)
    assert all(left[1] <= right[0] for left, right in pairwise(split_sentences(text)))
    assert "".join("".join(found).split()) == "".join(text.split())
