import pytest

from apps.common.errors import Unavailable
from apps.inference.local.catalogue import EMBEDDER
from apps.inference.local.store import model_folder
from apps.jobs.runner import drain
from apps.sources.models import Embedding, EmbeddingSpace
from apps.sources.retrieval import retrieve
from apps.sources.spaces.registry import active_space, change_space
from apps.tenants.access import SYSTEM
from tests.spaces.steps import found, switch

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


def test_the_operator_can_offer_a_model_of_their_own(in_acme, monkeypatch):
    monkeypatch.setenv("TENET_CUSTOM_EMBEDDER", str(model_folder(EMBEDDER, print)))
    in_acme.learn(PAGES["Motor"], title="Motor")
    assert switch(model="custom").dimension == 384
    assert found("engine trouble") == ["Motor"]
    monkeypatch.setenv("TENET_CUSTOM_EMBEDDER", "another/model")
    with pytest.raises(Unavailable, match="no longer has the custom model"):
        found("engine trouble")
