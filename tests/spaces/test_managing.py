import json

from apps.jobs.runner import drain
from apps.sources.models import EmbeddingSpace
from apps.sources.spaces.dense import check_vector
from apps.tenants.models import Role
from tests.spaces.steps import DIMENSION, MODEL, OTHER_MODEL, learn_pages

REFUSED = [
    ({"model": "someone/any-model"}, "no provider 'someone'"),
    ({"model": "intfloat/e5-small-v2"}, "no provider 'intfloat'"),
    ({"model": "/srv/models/mine"}, "no provider ''"),
    ({"model": "local/intfloat/e5-small-v2"}, "one of english, multilingual, or"),
    ({"model": "custom"}, "one of english, multilingual, or"),
    ({"model": " "}, "empty"),
    ({"model": "a\x00/b"}, "model"),
    ({"model": "english", "dimension": 768}, "gives 384 dimensions, not 768"),
    ({"model": OTHER_MODEL, "dimension": 768}, "gives 300 dimensions, not 768"),
    ({"store": "lancedb", "dimension": 768}, "gives 256 dimensions, not 768"),
    ({"model": "fake/words-4001"}, "pgvector takes up to 4,000 dimensions"),
    ({"store": "faiss"}, "pgvector, qdrant, lancedb, pinecone"),
    ({"store": "lancedb", "url": "http://vectors.invalid"}, "takes no address"),
    ({"store": "qdrant", "url": "/srv/vectors"}, "must look like"),
    ({"store": "qdrant", "url": "http://me:secret@vectors.invalid"}, "no password"),
    ({"store": "qdrant", "url": "http://[bad"}, "must look like"),
    ({"store": "qdrant", "credential": "key"}, "Give the address"),
    ({"store": "pinecone"}, "needs the address"),
    ({"url": "http://vectors.invalid"}, "Name the store"),
]


def test_a_change_is_started_watched_and_cancelled_over_rest(hosted, in_acme):
    learn_pages()
    api = in_acme.api
    response = api.post("/embedding-spaces", {"model": OTHER_MODEL})
    new = response.json()
    assert (response.status_code, new["status"], new["dimension"], new["url"]) == (202, "building", 300, None)
    assert new["progress"] == {"chunks": 3, "embedded": 0, "unmirrored": 0}
    old, listed = api.get("/embedding-spaces").json()["items"]
    assert (old["model"], old["progress"]["embedded"], listed["id"]) == (MODEL, 3, new["id"])
    assert api.post("/embedding-spaces", {"model": "english"}).status_code == 409
    assert api.delete(f"/embedding-spaces/{old['id']}").status_code == 409
    assert api.delete(f"/embedding-spaces/{new['id']}").status_code == 204
    drain()
    assert api.get(f"/embedding-spaces/{new['id']}").status_code == 404
    assert api.post("/embedding-spaces", {"model": MODEL, "store": "pgvector"}).status_code == 409


def test_a_wrong_choice_is_refused_with_its_cause(hosted, in_acme):
    for body, cause in REFUSED:
        response = in_acme.api.post("/embedding-spaces", body)
        assert response.status_code == 422 and cause in response.json()["detail"], (body, response.text)
    assert EmbeddingSpace.objects.count() == 1


def test_search_refuses_a_vector_that_cannot_be_compared(hosted, in_acme):
    rest = [0.0] * (DIMENSION - 1)
    for vector in ([], [1.0] * 384, [0.0, *rest], [float("nan"), *rest], [float("inf"), *rest]):
        assert in_acme.api.post("/search", {"query": "motor", "vector": vector}).status_code in (400, 422)
    too_large = json.dumps({"query": "motor", "vector": [7.0, *rest]}).replace("7.0", "1e999")
    assert in_acme.api.post("/search", too_large).status_code == 400
    for extreme in (1e308, 1e-320):
        assert check_vector([extreme, *rest]) == [1.0, *rest]


def test_the_console_starts_a_change_and_shows_its_progress(hosted, in_acme):
    learn_pages()
    console, page = in_acme.console_as(Role.ADMIN), in_acme.console_path("sources/embeddingspace/")
    assert "must be one of" in console.post(f"{page}do/change/", {"model": "bigger"}).text
    shown = console.post(f"{page}do/change/", {"model": OTHER_MODEL, "store": ""}, follow=True).text
    assert "3 of 3 chunks embedded" in shown and "0 of 3 chunks embedded" in shown
    assert EmbeddingSpace.objects.get(status="building").store == "pgvector"
