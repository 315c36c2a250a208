import threading

from apps.jobs import calls
from apps.jobs.calls import WorkerCall
from apps.jobs.celery import app


def test_a_call_that_is_lost_is_sent_again_and_its_copies_are_dropped(in_acme, worker, monkeypatch):
    send, sent, ran, is_copied = app.send_task, [], [], threading.Event()

    def lose_the_first(name, **message):
        if name == "jobs.call":
            sent.append(message["args"])
            if len(sent) == 1:
                return
            if len(sent) == 3:
                is_copied.set()
        send(name, **message)

    def double(number):
        ran.append(number)
        is_copied.wait(120)
        return 2 * number

    monkeypatch.setattr(app, "send_task", lose_the_first)
    monkeypatch.setattr(calls, "_SECONDS_BETWEEN_COPIES", 0)

    assert WorkerCall("test.double", double)(number=4) == 8
    calls.answer_call(*sent[0])
    assert ran == [4]
