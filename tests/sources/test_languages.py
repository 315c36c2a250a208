"""Searching and answering in other languages and in developer documentation, from end to end."""

import pytest

from apps.common.errors import Unavailable
from apps.conversations.answerer import Abstention, Answer, draft_answer
from apps.inference.local.catalogue import MULTILINGUAL_EMBEDDER
from apps.sources import retrieval
from apps.sources.chunking import chunk
from apps.sources.documents import delete_document
from apps.sources.postings import indexed_languages
from apps.sources.retrieval import retrieve
from apps.sources.values import Passage, Utterance
from apps.tenants.access import SYSTEM
from eval.question_sets import HERE, read_rows

ARTICLES = {row["id"]: row for row in read_rows(HERE / "language_sources.jsonl")}
SAMPLE = """```python
# Retry with a pause
client = Client(maxRetries=5, **options)

for page in client.__iter__():
    first = page.items[0] | defaults
```"""


def learn(world, *names):
    return [world.learn(ARTICLES[name]["text"], title=ARTICLES[name]["title"]) for name in names]


def titles(query, **options):
    return [passage.title for passage in retrieve(query, **options).passages]


def reply(name, question, history=(), **options):
    row = ARTICLES[name]
    passages = [
        Passage(at, name, name, row["title"], "", piece, language=row["tenant"])
        for at, piece in enumerate(chunk(row["text"]))
    ]
    answer = draft_answer(question, history, passages, **options)
    return " ".join(line.text for line in answer.draft.sentences) if isinstance(answer, Answer) else answer


def test_a_mixed_help_centre_answers_each_question_from_its_own_language(acme, worker):
    learn(acme, "de-versand", "es-baja", "ja-henpin", "zh-wenjian", "ru-klub", "fr-acces")
    acme.learn("Delivery takes five days. Parking is free for customers.", title="Delivery")
    expected = {
        "Wie lange dauert die Lieferung?": "2 bis 4 Werktage",
        "¿Cuánto tarda la portabilidad?": "dos días laborables",
        "返品できますか？": "ただし、セール品と下着は返品できません。",
        "删除的文件能恢复吗？": "保留30天",
        "Сколько стоит новая карта?": "300 ₽",
        "Combien coûte le parking ?": "18 € par jour",
        "How long does delivery take?": "five days",
    }
    for question, words in expected.items():
        turn = acme.api.post("/ask", {"question": question}).json()
        assert words in turn["text"], question
        assert words in "".join(citation["quote"] for citation in turn["citations"])
    assert (
        acme.api.post("/ask", {"question": "Was kostet der Versand nach Japan?"}).json()["result"]
        == "handed_off"
    )


def test_a_question_about_a_code_sample_gets_it_intact(acme, worker):
    acme.learn(
        f"# Python client\n\n## Retries\n\nThis client retries failed requests.\n\n{SAMPLE}\n",
        title="Python client",
    )
    turn = acme.api.post("/ask", {"question": "How do I set max_retries in the Python client?"}).json()
    assert f"\n{SAMPLE}\n" in turn["text"]
    assert SAMPLE in turn["citations"][0]["quote"]


def test_the_whole_name_ranks_above_its_parts(in_acme):
    in_acme.learn("Each user has a name. Get the name of a user from the user list.", title="Parts")
    in_acme.learn(
        "After signing in, call `getUserName()` to greet somebody on the home screen.", title="Whole"
    )
    for query in ("getUserName", "get_user_name", "get-user-name"):
        assert titles(query, mode="keyword", rerank=False) == titles(query) == ["Whole", "Parts"], query


def test_a_word_counts_once_however_many_languages_read_it(in_acme):
    (shipping,) = learn(in_acme, "de-versand")
    assert (shipping.language, indexed_languages()) == ("de", ["de", "en"])

    def score(query):
        return retrieve(query, mode="keyword").passages[0].score

    assert score("Lieferungen") == score("Lieferung") == score("Lieferung Lieferungen")
    delete_document(shipping, actor=SYSTEM)
    assert indexed_languages() == ["en"]


def test_english_models_leave_other_languages_alone(in_acme):
    learn(in_acme, "de-konto")
    in_acme.learn("You can reset your password on the sign-in page.", title="Passwords")
    german, english = retrieve("Wie ändere ich mein Passwort?"), retrieve("How do I reset my passwort?")
    assert (german.passages[0].language, german.stages["reranked"]) == ("de", [])
    assert {found.language for found in english.passages if found.relevance is not None} == {"en"}
    assert {found.language for found in english.passages} == {"en", "de"}


def test_hybrid_search_goes_on_by_keywords_when_the_embedder_is_down(in_acme, monkeypatch, caplog):
    def down(*args, **options):
        raise Unavailable("The store does not answer.")

    in_acme.learn("Delivery takes five days.", title="Delivery")
    monkeypatch.setattr(retrieval, "search_meaning", down)
    assert titles("delivery") == ["Delivery"]
    assert "The store does not answer." in caplog.text
    with pytest.raises(Unavailable):
        retrieve("delivery", mode="dense")


@pytest.mark.parametrize(
    ("name", "question"),
    [
        ("de-maschine", "Was bedeutet Fehler E-77?"),
        ("de-maschine", "Was kostet die Maschine?"),
        ("de-maschine", "Wie?"),
        ("es-roaming", "¿Cuánto cuesta el roaming en Marruecos?"),
        ("zh-fukuan", "可以用比特币付款吗？"),
    ],
)
@pytest.mark.parametrize("embedder", ["", MULTILINGUAL_EMBEDDER.name])
def test_what_the_article_does_not_say_is_not_answered(name, question, embedder):
    assert isinstance(reply(name, question, embedder=embedder), Abstention)


def test_a_follow_up_keeps_its_subject():
    history = [Utterance("user", "Was kostet der Versand?"), Utterance("assistant", "4,90 €.")]
    assert "12,90 €" in reply("de-versand", "Und nach Österreich?", history)
    assert isinstance(reply("de-versand", "Und nach Japan?", history), Abstention)


def test_the_multilingual_model_bridges_a_word_that_the_article_lacks():
    question = "セーターは洗濯できますか？"
    assert isinstance(reply("ja-teire", question), Abstention)
    assert "手洗い" in reply("ja-teire", question, embedder=MULTILINGUAL_EMBEDDER.name)
