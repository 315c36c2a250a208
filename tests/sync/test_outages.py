"""Whatever a site does on a bad day, what Tenet knows stays as it was."""

from itertools import count

from apps.sources.sync import findings
from tests.loopback import Reply
from tests.sync.places import HTML, NOT_FOUND, Synced, page, plain, redirect

SIGN_IN = Reply(b"<h1>Sign in</h1><form><input name=user><input type=password></form>", 200, HTML)


def test_no_outage_deletes_or_overwrites(synced, help_centre):
    pages, numbers = help_centre.pages, count()

    def all_but(path, reply):
        return lambda request: pages.get(path, NOT_FOUND) if request.path in (path, "/robots.txt") else reply

    def sent_to(path, reply, status=302):
        return lambda request: (
            reply if request.path.startswith(path) else redirect(f"{path}?to={request.path}", status)
        )

    def with_robots(respond):
        return lambda request: NOT_FOUND if request.path == "/robots.txt" else respond(request)

    def numbered(request):
        return page("Back soon", f"{request.path} is unavailable. Request {next(numbers)}.")

    def broken_off(request):
        return Reply(b"<h1>Help</h1>", 200, HTML, {"Content-Length": "500"})

    maintenance = page("Maintenance", "We will be back soon.")
    outages = [
        (NOT_FOUND, "404"),
        (Reply(b"", 403), "403"),
        (with_robots(broken_off), "cannot be fetched"),
        (all_but("/robots.txt", Reply(b"", 500)), "500"),
        (all_but("/help/", Reply(b"", 500)), "4 of 5 pages failed"),
        (all_but("/help/", NOT_FOUND), "Only 1 pages"),
        (all_but("/help/", maintenance), "4 of 5 pages failed"),
        (all_but("/help/", redirect("/login")), "4 of 5 pages failed"),
        (maintenance, "same page"),
        (with_robots(numbered), "same page"),
        (with_robots(lambda request: page("Back soon", "Wait.", ["/help/returns"])), "same page"),
        (SIGN_IN, "password"),
        (sent_to("/login", SIGN_IN), "password"),
        (sent_to("/help/closed", maintenance), "same page"),
        (sent_to("/closed", maintenance, 301), "now leads to"),
        (redirect("/help/"), "redirects to itself"),
        (with_robots(lambda request: Reply(b"<div id=app></div>", 200, HTML)), "no text"),
        (plain("User-agent: *\nDisallow: /"), "robots.txt does not allow"),
        (Reply(b"", 503, headers={"Retry-After": "7200"}), "come back later"),
    ]
    before = synced.revisions
    for help_centre.outage, cause in outages:
        run = synced.sync()
        assert run["status"] == "failed" and cause in run["cause"], (cause, run, synced.reasons)
        assert synced.revisions == before and {"added", "changed", "removed"}.isdisjoint(run["counts"]), cause

    help_centre.outage = None
    assert synced.sync()["counts"] == {"unchanged": 5}
    help_centre.server.shutdown()
    help_centre.server.server_close()
    assert "cannot be fetched" in synced.sync()["cause"] and synced.revisions == before


def test_a_site_of_one_page_keeps_it_through_maintenance_and_still_takes_a_change(acme, site):
    site.pages["/"] = page("Hours", "We open at nine.")
    source = Synced(acme, site.url, "/")
    source.sync()
    site.outage = page("Maintenance", "We will be back soon.")
    assert source.sync()["status"] == "failed"
    site.outage, site.pages["/"] = None, page("Hours", "We open at ten.")
    assert source.sync()["counts"] == {"changed": 1}


def test_a_page_that_fails_keeps_its_document_and_those_that_it_led_to(synced, help_centre):
    before = synced.revisions
    help_centre.pages["/help/bikes/"] = Reply(b"", 500)
    help_centre.pages["/help/shipping"] = redirect("/help/bikes/", 301)
    help_centre.pages["/help/returns"] = page("Returns", "Now within 60 days.")
    run = synced.sync()
    assert (run["status"], run["counts"]) == ("complete", {"changed": 1, "unchanged": 2, "failed": 2})
    assert help_centre.asked.count("/help/bikes/") == 2 and set(synced.documents) == set(before)


def test_pages_behind_a_new_one_that_fails_get_one_more_sync(synced, help_centre):
    help_centre.pages["/help/"] = page("Help", "Choose a topic.", ["returns", "bikes/", "delivery/"])
    help_centre.pages["/help/delivery/"] = Reply(b"", 500)
    assert "removed" not in synced.sync()["counts"]
    assert synced.sync()["counts"]["removed"] == 1


def test_a_site_that_serves_its_home_page_for_a_deleted_article_is_not_down(synced, help_centre):
    home = page("Help", "Choose one of two topics.", ["returns", "bikes/"])
    help_centre.pages |= {"/help/": home, "/help/shipping": home}
    assert synced.sync()["counts"] == {"changed": 1, "unchanged": 3, "removed": 1}


def test_a_404_is_believed_only_if_it_is_repeated_while_the_site_is_up(synced, help_centre):
    before, answers = synced.revisions, iter([NOT_FOUND, help_centre.pages["/help/shipping"]])
    usual, help_centre.pages["/help/shipping"] = help_centre.pages["/help/shipping"], lambda _: next(answers)
    assert synced.sync()["counts"] == {"unchanged": 5}

    def go_down(request):
        help_centre.outage = NOT_FOUND
        return NOT_FOUND

    help_centre.pages |= {"/help/shipping": usual, "/help/bikes/battery": go_down}
    assert "went down during the sync" in synced.sync()["cause"] and synced.revisions == before


def test_a_run_of_failures_stops_the_crawl(synced, help_centre, monkeypatch):
    monkeypatch.setattr(findings, "MAX_FAILURES_IN_A_ROW", 2)
    help_centre.pages |= dict.fromkeys(["/help/returns", "/help/shipping"], Reply(b"", 502))
    assert "2 pages failed in a row" in synced.sync()["cause"] and "/help/bikes/" not in help_centre.asked


def test_the_page_limit_adds_and_changes_but_deletes_nothing(synced, help_centre, settings):
    before = synced.revisions
    help_centre.pages["/help/"] = page("Help", "Choose.", ["new", "bikes/"])
    help_centre.pages["/help/new"] = page("New", "Just written.")
    settings.TENET_MAX_CRAWL_PAGES = 3
    run = synced.sync()
    assert run["status"] == "incomplete" and "TENET_MAX_CRAWL_PAGES" in run["cause"]
    assert set(synced.revisions) == {*before, "/help/new"}
    assert {path for path in before if synced.revisions[path] != before[path]} == {"/help/"}
    assert "/help/bikes/battery" not in help_centre.asked

    settings.TENET_MAX_CRAWL_PAGES = 4
    assert synced.sync()["counts"] == {"unchanged": 4, "removed": 2}


def test_force_believes_a_site_that_has_really_shrunk(synced, help_centre):
    help_centre.pages = {"/help/": page("Help", "Write to us.")}
    assert "sync with force" in synced.sync()["cause"]
    assert synced.sync(force=True)["counts"] == {"changed": 1, "removed": 4}


def test_the_overview_shows_a_source_that_is_out_of_step(acme, synced, help_centre):
    console = acme.console_as("admin")
    assert "Sources not in sync" not in console.get(acme.console_path()).text
    help_centre.pages["/help/"] = Reply(b"", 503)
    synced.sync()
    assert "Sources not in sync" in console.get(acme.console_path()).text
