"""`tenet ingest` with sources that stay in sync, and with archives, while `tenet up` runs."""

from zipfile import ZipFile

from tests.loopback import Reply, serving
from tests.sync.places import Site, page


def test_ingest_crawls_a_site_and_reports_what_failed(stack, tmp_path):
    api, site = stack.new_tenant("crawling"), Site()
    site.pages = {
        "/": page("Help", "Choose.", ["hours"]),
        "/hours": page("Hours", "We open at nine."),
    }
    with ZipFile(tmp_path / "files.ZIP", "w") as archive:
        archive.writestr("fees.txt", "Returns are free.")
        archive.writestr("broken.pdf", "%PDF-1.7 no")
    with serving(site.respond, port=stack.allowed_port) as server:
        done = stack.run("ingest", "--tenant", "crawling", "--crawl", "--scope=staff", server.url, tmp_path)
        [error] = [line for line in done.stderr.splitlines() if "Error" in line]
        assert done.returncode == 1 and "files.ZIP/broken.pdf" in error
        assert "2 added" in done.stdout and "Indexed 3 documents." in done.stdout

        site.outage = Reply(b"", 503)
        done = stack.run("ingest", "--tenant", "crawling", "--crawl", server.url)
        assert done.returncode == 1 and "answered 503" in done.stderr
    [source] = api.get("/sources").json()["items"]
    assert (source["scopes"], source["documents"]["ready"]) == (["staff"], 2) and source["next_run_at"]
