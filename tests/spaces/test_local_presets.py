from apps.jobs.runner import drain
from apps.sources.models import Embedding, EmbeddingSpace
from apps.sources.retrieval import retrieve
from apps.sources.spaces.registry import active_space, change_space
from apps.tenants.access import SYSTEM

PAGES = {
    "Refunds": "Refunds reach your card in five working days.",
    "Motor": "If the motor stops, switch the battery off and on again.",
    "Hours": "The shop opens at nine and closes at six.",
}


def test_the_multilingual_preset_finds_across_languages(in_acme):
    for title, text in PAGES.items():
        in_acme.learn(text, title=title)
    assert not active_space().multilingual
    space = change_space(model="multilingual", actor=SYSTEM)
    drain()
    assert active_space() == EmbeddingSpace.objects.get() == space
    assert active_space().multilingual and Embedding.objects.count() == len(PAGES)
    questions = {"Wann bekomme ich mein Geld zurück?": "Refunds", "お店は何時に開きますか": "Hours"}
    for question, title in questions.items():
        assert retrieve(question, mode="dense", rerank=False).passages[0].title == title
