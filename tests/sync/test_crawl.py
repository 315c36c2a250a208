import gzip
from itertools import count

import pytest

from apps.jobs.runner import drain
from apps.sources.models import Chunk
from apps.sources.sync import bounds
from tests.loopback import Reply
from tests.sync.places import HTML, Synced, page, plain, redirect, sitemap


def test_a_crawl_picks_up_a_changed_a_new_and_a_removed_page_and_survives_an_outage(
    acme, synced, help_centre
):
    def texts():
        drain("indexing")
        with acme.enter():
            return " ".join(Chunk.objects.filter(document__status="ready").values_list("text", flat=True))

    assert "within 30 days" in texts() and "Iceland" in texts()
    before = synced.revisions
    help_centre.pages["/help/returns"] = page(
        "Returns", "You can return a bike within 60 days.", ["warranty"]
    )
    help_centre.pages["/help/warranty"] = page("Warranty", "Frames have a warranty of five years.")
    del help_centre.pages["/help/shipping"]

    run = synced.sync()
    assert (run["status"], run["counts"]) == (
        "complete",
        {"added": 1, "changed": 1, "unchanged": 3, "removed": 1},
    )
    assert "within 60 days" in texts() and "five years" in texts()
    assert "30 days" not in texts() and "Iceland" not in texts()
    # The battery page is reached only through one that answered 304.
    assert help_centre.not_modified == ["/help/", "/help/bikes/", "/help/bikes/battery"]
    assert all(synced.revisions[path] == before[path] for path in help_centre.not_modified)
    assert synced.documents["/help/warranty"].url == f"{help_centre.url}/help/warranty"

    before = synced.revisions
    help_centre.outage = Reply(b"Down", 503)
    run = synced.sync()
    assert run["status"] == "failed" and "robots.txt: The address answered 503" in run["cause"]
    help_centre.outage = None
    assert synced.sync()["counts"] == {"unchanged": 5, "skipped": 1}
    assert synced.revisions == before and synced.state["documents"]["ready"] == 5


def test_a_token_outside_the_content_replaces_nothing_and_an_unlinked_page_goes(synced, help_centre):
    before = synced.revisions
    help_centre.pages["/help/"] = page(
        "Help",
        "Choose a topic.",
        ["returns", "bikes/"],
        head='<meta name="csrf" content="x7">',
        footer="At 09:14",
    )
    assert synced.sync()["counts"] == {"unchanged": 4, "removed": 1}
    assert synced.reasons["/help/shipping"] == "It is no longer linked or listed."
    del before["/help/shipping"]
    assert synced.revisions == before


def test_it_keeps_to_its_folder_and_to_what_the_site_allows(acme, site):
    links = [
        "a#top",
        "a?utm_source=mail",
        "private/x",
        "hidden",
        "headed",
        "closed",
        "moved",
        "print",
        "copy",
    ]
    links += [
        "/blog/",
        "/helpers",
        "%2e%2e/blog/",
        "logo.png",
        "feed",
        "gone",
        "notes.md",
        "drafts/one",
        "app",
    ]
    links += ["mailto:help@example.com", "http://[bad", "x" * 700, "empty.txt"]
    site.pages = {
        "/robots.txt": plain(f"User-agent: *\nDisallow: /help/private\nSitemap: {site.url}/map.xml"),
        "/map.xml": sitemap([f"{site.url}/help/orphan", f"{site.url}/shop"]),
        "/help": redirect("/help/", 301),
        "/help/": page("Help", '<a rel="ugc nofollow" href="spam">Spam</a>', links),
        "/help/a": page("A", "The first article."),
        "/help/orphan": page("Orphan", "Only the sitemap lists this."),
        "/help/hidden": page("Hidden", "Secret.", ["behind"], head='<meta name="ROBOTS" content="NOINDEX">'),
        "/help/behind": page("Behind", "Found through a hidden page.", X_Robots_Tag="otherbot: noindex"),
        "/help/headed": page("Headed", "Secret too.", ["never"], X_Robots_Tag="none"),
        "/help/closed": page("Closed", "Kept.", ["never"], head='<meta name="robots" content="nofollow">'),
        "/help/moved": redirect("/help/a#part", 301),
        "/help/print": page("A", "The first article, to print.", head='<link rel="canonical" href="a">'),
        "/help/copy": page("A", "The first article."),
        "/help/feed": Reply(b"<rss/>", 200, "application/rss+xml"),
        "/help/notes.md": plain("# Notes\n\nA linked file."),
        "/help/app": Reply(b"<div id=app></div><script>go()</script>", 200, HTML),
        "/help/empty.txt": plain(""),
    }
    source = Synced(acme, site.url, "/help", exclude=["drafts"])
    assert source.sync()["status"] == "complete"
    kept = {"", "a", "orphan", "behind", "closed", "notes.md", "empty.txt"}
    assert set(source.documents) == {f"/help/{name}" for name in kept}
    assert "empty" in source.documents["/help/empty.txt"].error
    reasons = source.reasons
    for path, words in {
        "/help/private/x": "robots.txt",
        "/help/hidden": "not to be indexed",
        "/help/headed": "not to be indexed",
        "/help/moved": "redirects to",
        "/help/print": f"copy of {site.url}/help/a",
        "/help/copy": f"copy of {site.url}/help/a",
        "/blog/": "outside /help/",
        "/helpers": "outside /help/",
        "/shop": "outside /help/",
        "/help/feed": "application/rss+xml",
        "/help/gone": "404",
        "/help/drafts/one": "patterns",
        "/help/app": "no text",
    }.items():
        assert words in reasons[path], path
    unwanted = {
        "/help/private/x",
        "/help/never",
        "/help/spam",
        "/blog/",
        "/help/logo.png",
        "/help/drafts/one",
    }
    assert unwanted.isdisjoint(site.asked) and len(site.asked) == len(set(site.asked))
    assert {request.headers["User-Agent"] for request in site.server.requests} == {"Tenet"}
    before = source.revisions
    assert source.sync()["counts"]["unchanged"] == 6 and source.revisions == before


def test_the_header_gives_the_charset_and_links_become_absolute(acme, site):
    markup = '<title>Возврат</title><p>Верните товар за 30 дней. <a href="../form?a=1&b=2">Бланк</a></p>'
    packed = gzip.compress(markup.encode("koi8-r"))
    site.pages["/help/ru/"] = Reply(packed, 200, "text/html; charset=KOI8-R", {"Content-Encoding": "gzip"})
    source = Synced(acme, site.url, "/help/ru/")
    drain("indexing")
    document = source.documents["/help/ru/"]
    assert document.title == "Возврат"
    assert document.text == f"Верните товар за 30 дней. [Бланк]({site.url}/help/form?a=1&b=2)"


@pytest.mark.parametrize(
    ("start", "landing", "kept"),
    [
        ("/", "/hc/en", {"/hc/en", "/hc/en/a", "/hc/de"}),
        ("/support", "/hc/en", {"/hc/en", "/hc/en/a"}),
        ("/support", "/hc/de", {"/hc/en", "/hc/en/a", "/hc/de"}),
    ],
)
def test_the_start_address_may_redirect(acme, site, start, landing, kept):
    site.pages = {
        start: redirect(landing),
        "/hc/en": page("Help", "Welcome.", ["/hc/en/a", "/hc/de"]),
        "/hc/en/a": page("A", "An article."),
        "/hc/de": page("Hilfe", "Willkommen.", ["/hc/en"]),
    }
    source = Synced(acme, site.url, start)
    source.sync()
    assert set(source.documents) == kept


def test_include_keeps_only_those_paths_but_goes_through_the_rest(synced, help_centre):
    help_centre.pages["/help/returns"] = page("Returns", "See the terms.", ["/files/terms.txt"])
    help_centre.pages["/files/terms.txt"] = plain("The terms.")
    synced.change(include=["*/battery", f"{help_centre.url}/files"])
    assert synced.sync()["status"] == "complete"
    assert set(synced.documents) == {"/help/bikes/battery", "/files/terms.txt"}


def test_a_template_that_names_the_home_page_as_every_canonical_loses_nothing(acme, site):
    head = '<link rel="canonical" href="/">'
    site.pages = {"/": page("Help", "Topics.", ["a"], head=head), "/a": page("A", "An article.", head=head)}
    assert Synced(acme, site.url, "/").sync()["counts"] == {"added": 2}


def test_traps_end(acme, site, monkeypatch):
    monkeypatch.setattr(bounds, "MAX_DEPTH", 4)
    monkeypatch.setattr(bounds, "MAX_VARIANTS", 3)
    numbers = count()

    def endless(request):
        number = next(numbers)
        if request.path == "/":
            return page("Help", "Start.", ["loop/", "day?n=0", *(f"list?a={n}&b=1" for n in range(9))])
        onward = {"/loop": ["loop/"], "/day?": [f"day?n={number}"]}.get(request.path[:5], [])
        return page(f"Page {number}", "More.", onward)

    site.outage = endless
    source = Synced(acme, site.url, "/")
    assert source.sync()["counts"] == {"added": 1 + 2 + 4 + 3, "skipped": 1 + 1 + 6}
    assert "endless" in source.reasons["/loop/loop/loop/"]


def test_a_sitemap_index_with_gzip_lists_the_pages_and_no_link_is_followed(acme, help_centre):
    site, url = help_centre, help_centre.url
    site.pages |= {
        "/maps/sitemap.xml": sitemap(
            [f"{url}/one.xml.gz", f"{url}/two.txt", f"{url}/maps/sitemap.xml"], index=True
        ),
        "/one.xml.gz": Reply(
            gzip.compress(sitemap([f"{url}/help/", "http://localhost:1/x"]).body), 200, "x/y"
        ),
        "/two.txt": plain(f"\ufeff{url}/help/returns\r\n\r\n{url}/help/shipping\r\n"),
    }
    source = Synced(acme, url, "/maps/sitemap.xml")
    assert source.sync()["counts"] == {"added": 3, "skipped": 1}
    assert source.state["kind"] == "sitemap" and "another host" in source.reasons["http://localhost:1/x"]

    before, whole = source.revisions, site.pages["/one.xml.gz"]
    site.pages["/two.txt"] = plain(f"{url}/help/returns")
    site.pages["/one.xml.gz"] = Reply(whole.body[:-20], 200, "x/y")
    run = source.sync()
    assert run["status"] == "incomplete" and "one.xml.gz could not be read" in run["cause"]
    assert source.revisions == before

    site.pages["/one.xml.gz"] = whole
    assert source.sync()["status"] == "complete"
    assert set(source.documents) == {"/help/", "/help/returns"}
