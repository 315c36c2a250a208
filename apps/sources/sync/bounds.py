"""Which addresses a crawl may fetch."""

from collections import Counter
from collections.abc import Sequence

from apps.sources.models.sync import Source, SyncRun
from apps.sources.sync.addresses import folder_of, is_asset, is_endless, is_within, matches, site_of
from apps.sources.sync.frontier import EXCLUDED

MAX_DEPTH = 100
MAX_VARIANTS = 500
"""Of one path, among addresses with several parameters."""

_ENDLESS = "It looks like one of an endless series, such as a calendar or a set of filters."


def set_bounds(run: SyncRun, landing: str, links: Sequence[str] = ()) -> None:
    """`landing` is where the source's address led, and `links` are those of the page there."""
    given = run.source.address
    folder = "/" if run.source.kind == Source.Kind.SITEMAP else folder_of(given)
    if not is_within(landing, folder):
        folder = folder_of(landing)
        is_leaf = not any(is_within(link, folder) for link in links if link != landing)
        if is_leaf and landing.partition("?")[0].endswith(folder[:-1]):
            folder = folder[:-1].rpartition("/")[0] + "/"
    sites = [landing, given] if run.source.kind == Source.Kind.SITEMAP else [landing]
    run.progress |= {"landing": landing, "sites": [site_of(each) for each in sites], "folder": folder}


class Bounds:
    """Each method gives the reason for leaving an address alone, or nothing."""

    def __init__(self, run: SyncRun, depth: int = 0) -> None:
        self._run, self._depth = run, depth
        self._variants: Counter[str] = Counter()

    def against_listed(self, address: str) -> str:
        source, folder = self._run.source, self._run.progress["folder"]
        is_included = matches(address, source.include)
        if site_of(address) not in self._run.progress["sites"]:
            return "It is on another host."
        if matches(address, source.exclude):
            return EXCLUDED
        # On a website, pages that are not included may still lead to those that are.
        if source.include and not is_included and source.kind == Source.Kind.SITEMAP:
            return EXCLUDED
        if not is_included and not is_within(address, folder):
            return f"It is outside {folder}."
        return "It is not a kind of file that Tenet reads." if is_asset(address) else ""

    def against_linked(self, address: str) -> str:
        if reason := self.against_listed(address):
            return reason
        return (
            _ENDLESS
            if self._depth > MAX_DEPTH or is_endless(address) or self._is_one_too_many(address)
            else ""
        )

    def _is_one_too_many(self, address: str) -> bool:
        path, _, query = address.partition("?")
        if "&" not in query:
            return False
        if path not in self._variants:
            self._variants[path] = self._run.items.filter(address__startswith=f"{path}?").count()
        self._variants[path] += 1
        return self._variants[path] > MAX_VARIANTS


def is_left_out(source: Source, address: str) -> bool:
    return matches(address, source.exclude) or (bool(source.include) and not matches(address, source.include))
