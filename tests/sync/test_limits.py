"""Invariant 9 and the limits, through everything that a crawl fetches."""

import gzip
import threading

import pytest

from apps.common.errors import InvalidInput, TooLarge
from apps.sources.sync import parsing, sitemaps
from apps.sources.sync.addresses import matches, normal
from apps.sources.sync.fetching import Fetcher, NoAnswer, document_allowance
from apps.sources.sync.pages import read_page
from tests.loopback import Reply, serving
from tests.sync.places import HTML, Synced, page, plain, redirect, sitemap


def test_nothing_leads_a_crawl_inward(acme, site):
    home = page("Help", "Welcome.", ["away"])
    source = Synced(acme, site.url, "/", paused=True)
    with serving(lambda request: home) as inner:
        for site.pages in [
            {"/": redirect(inner.url)},
            {"/": home, "/robots.txt": redirect(inner.url)},
        ]:
            assert "TENET_ALLOW_HOSTS" in source.sync()["cause"]
        site.pages = {"/": page("Help", "Welcome.", ["away", inner.url]), "/away": redirect(inner.url)}
        site.pages["/robots.txt"] = plain(f"Sitemap: {inner.url}/map.xml")
        assert source.sync()["status"] == "complete"
        assert "TENET_ALLOW_HOSTS" in source.reasons[f"{inner.url}/map.xml"]
        assert "another host" in source.reasons[f"{inner.url}/"] and not inner.requests


def test_a_body_past_the_limit_is_refused_however_it_comes(site, settings):
    settings.TENET_MAX_UPLOAD_BYTES = 5000
    site.pages = {
        "/whole": Reply(b"x" * 5001, 200, HTML),
        "/endless": Reply(iter(lambda: b"x" * 1000, None), 200, HTML),
        "/packed": Reply(gzip.compress(b"x" * 1_000_000), 200, HTML, {"Content-Encoding": "gzip"}),
    }
    with Fetcher() as fetcher:
        for path in site.pages:
            with pytest.raises(TooLarge, match="5,000 bytes"):
                fetcher.get(site.url + path, document_allowance)


def test_a_download_that_never_ends_is_cut_off(site, settings):
    settings.TENET_READ_SECONDS, over = 0.3, threading.Event()
    site.pages["/"] = Reply(iter(lambda: None if over.wait(0.05) else b"x", None), 200, HTML)
    with Fetcher() as fetcher, pytest.raises(NoAnswer, match="took over"):
        fetcher.get(site.url, document_allowance)
    over.set()


def test_a_page_too_hard_to_parse_costs_only_itself(site, monkeypatch):
    site.pages = {"/hard": Reply(b"<p><b>x</b></p>" * 600_000, 200, HTML), "/": page("Help", "Hello.", ["a"])}
    with Fetcher() as fetcher:
        with monkeypatch.context() as patch, pytest.raises(InvalidInput, match="could not be parsed within"):
            patch.setattr(parsing, "PARSE_SECONDS", 1)
            read_page(fetcher.get(f"{site.url}/hard", document_allowance))
        assert read_page(fetcher.get(site.url, document_allowance)).links == [f"{site.url}/a"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'<!DOCTYPE urlset [<!ENTITY a "b">]><urlset><url><loc>&a;</loc></url></urlset>', "no DOCTYPE"),
        (b"<html><body>Back soon</body></html>", "not a sitemap"),
        (b"<urlset>" + b"<a>" * 100, "not a sitemap"),
        (sitemap(["https://example.com/"]).body[:-4], "cut short"),
        (b"", "cut short"),
        (gzip.compress(b" " * 6000, mtime=0), "limit of 5,000 bytes"),
        (sitemap(["https://example.com/"] * 4).body, "limit of 3 addresses"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_sitemap_that_is_not_whole_and_plain_is_refused(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(sitemaps, "MAX_SITEMAP_BYTES", 5000)
    monkeypatch.setattr(sitemaps, "MAX_ADDRESSES", 3)
    (path := tmp_path / "body").write_bytes(content)
    with pytest.raises((InvalidInput, TooLarge), match=cause):
        sitemaps.read_sitemap(path)


@pytest.mark.parametrize(
    ("link", "address"),
    [
        ("HTTPS://Example.COM:443", "https://example.com/"),
        ("../a b/%7euser/é?gclid=1&id=%c3%a9#x", "https://example.com/a%20b/~user/%C3%A9?id=%C3%A9"),
        ("a;jsessionid=12AB?utm_medium=x", "https://example.com/help/a"),
        ("a%2Fb", "https://example.com/help/a%2Fb"),
        ("//bücher.example/", "https://xn--bcher-kva.example/"),
        ("javascript:go()", None),
        ("https://example.com:99999/", None),
        ("a\x00b", None),
    ],
)
def test_an_address_has_one_spelling(link, address):
    assert normal(link, "https://example.com/help/") == address


def test_patterns():
    address = "https://example.com/hc/en/caf%C3%A9/menu.pdf?v=2"
    assert all(matches(address, [each]) for each in ["/hc", "/hc/*/café/", "*.pdf", "en", "*?v=*", "/"])
    assert not any(matches(address, [each]) for each in ["/en", "/h", "menu", "/hc/e?", "/[h]c"])
