"""boto3 itself, against an S3 service on loopback."""

import pytest

from apps.jobs.runner import drain
from apps.secrets.models import StoredSecret
from tests.loopback import Reply
from tests.sync.places import Synced, page, s3_error
from tests.world import database_dump

KEYS = "AKIATENANT:tenants-own-secret"


@pytest.fixture
def bucket(acme, s3):
    s3.objects = {
        "help/returns.md": b"# Returns\n\nWithin 30 days.",
        "help/shipping.TXT": b"Iceland takes a fortnight.",
        "help/de/r\u00fcck + gabe?.md": b"# R\xc3\xbcckgabe\n\nBinnen 30 Tagen.",
        "help/old/": b"",
        "help/.hidden.md": b"Litter.",
        "help/logo.png": b"\x89PNG",
        "help-internal/salaries.md": b"Not for customers.",
    }
    return Synced(acme, "s3://docs", "/help", endpoint=s3.url, credential=KEYS, region="eu-west-1")


def downloads(s3):
    return [request.path for request in s3.server.requests if "list-type" not in request.path]


def test_a_sync_picks_up_a_changed_a_new_and_a_removed_file_and_survives_an_outage(bucket, s3):
    assert bucket.sync()["counts"] == {"added": 3, "skipped": 2}
    assert set(bucket.documents) == {"/help/returns.md", "/help/shipping.TXT", "/help/de/rück + gabe?.md"}

    s3.objects |= {
        "help/returns.md": b"# Returns\n\nWithin 60 days.",
        "help/new.md": b"New.",
        "help/nil.md": b"",
    }
    del s3.objects["help/shipping.TXT"]
    s3.server.requests.clear()
    counts = {"added": 1, "changed": 1, "unchanged": 1, "removed": 1, "failed": 1, "skipped": 2}
    assert bucket.sync()["counts"] == counts
    assert downloads(s3) == ["/docs/help/new.md", "/docs/help/returns.md"]
    drain("indexing")
    assert "60 days" in bucket.documents["/help/returns.md"].text
    assert "empty" in bucket.documents["/help/nil.md"].error

    def later_pages(reply):
        return lambda request: reply if "continuation-token" in request.path else None

    def listing(inside):
        return Reply(f"<ListBucketResult>{inside}".encode(), 200, "application/xml")

    before = bucket.revisions
    for s3.interfere, status, cause in [
        (lambda request: s3_error(503, "SlowDown"), "failed", "503 SlowDown"),
        (lambda request: s3_error(403, "AccessDenied"), "failed", "403 AccessDenied"),
        (lambda request: page("Maintenance", "Back soon."), "failed", "could not be listed"),
        (lambda request: listing("<IsTruncated>false</IsTruncated></ListBucketResult>"), "failed", "Nothing"),
        (later_pages(listing("<IsTruncated>false</IsTruncated><Conte")), "incomplete", "cut short"),
        (
            later_pages(listing("<IsTruncated>true</IsTruncated></ListBucketResult>")),
            "incomplete",
            "cut short",
        ),
    ]:
        run = bucket.sync()
        assert cause in run["cause"] and run["status"] == status and bucket.revisions == before, run

    s3.objects["help/returns.md"] = b"Within 90 days."
    s3.interfere = lambda request: None if "list-type" in request.path else s3_error(500, "InternalError")
    bucket.sync()
    assert "InternalError" in bucket.reasons["/help/returns.md"]
    assert bucket.revisions == before
    s3.interfere = lambda request: None
    assert bucket.sync()["counts"]["changed"] == 1


def test_only_the_tenants_own_keys_are_used_and_none_is_kept_in_clear(acme, bucket, s3, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIAMACHINE")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "machine-secret")
    monkeypatch.setenv("AWS_SESSION_TOKEN", "machine-token")
    monkeypatch.setenv("AWS_PROFILE", "absent")
    assert bucket.sync()["status"] == "complete"
    for request in s3.server.requests:
        assert "Credential=AKIATENANT/" in request.headers["Authorization"]
        assert "/eu-west-1/s3/" in request.headers["Authorization"] and "machine" not in str(request.headers)
    assert "tenants-own-secret" not in database_dump() + str(bucket.state)

    bucket.change(credential="")
    s3.server.requests.clear()
    assert bucket.sync()["status"] == "complete"
    assert {request.headers["Authorization"] for request in s3.server.requests} == {None}
    with acme.enter():
        assert not StoredSecret.objects.exists()


def test_an_endpoint_cannot_aim_inward(bucket, s3, settings):
    settings.TENET_ALLOW_HOSTS = []
    assert "TENET_ALLOW_HOSTS" in bucket.sync()["cause"] and not s3.server.requests


def test_limits(bucket, s3, settings):
    settings.TENET_MAX_UPLOAD_BYTES, settings.TENET_MAX_CRAWL_PAGES = 28, 2
    run = bucket.sync()
    assert (run["status"], run["counts"]) == ("incomplete", {"added": 1, "failed": 1, "skipped": 3})
    assert "limit of 28 bytes" in bucket.documents["/help/de/rück + gabe?.md"].error
    assert downloads(s3) == ["/docs/help/returns.md"]
