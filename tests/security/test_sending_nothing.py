from apps.inference.local import prepare_models
from apps.jobs.runner import drain
from tests.security.confinement import confined


def test_from_a_document_to_an_answer_nothing_is_looked_up_or_connected_to(acme):
    prepare_models(print)
    with confined(port=None, program=None) as cell:
        acme.learn()
        conversation = f"/conversations/{acme.api.post('/conversations').json()['id']}"
        acme.api.post(
            f"{conversation}/messages", {"text": "How long do I have to return a bike?", "wait": False}
        )
        for queue in ("turns", "sends"):
            drain(queue)
    assert acme.api.get(f"{conversation}/turns").json()["items"][0]["result"] == "answered"
    assert cell.refused == []
