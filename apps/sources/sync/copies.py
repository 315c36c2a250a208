"""Keeps one address for each page, by canonical links and then by content."""

from collections import defaultdict
from collections.abc import Sequence

from apps.sources.models.sync import SyncItem
from apps.sources.sync.frontier import Outcome, Role

_MAX_TITLES_FOR_ONE_CANONICAL = 3
_PREFERENCE: list[str] = [Outcome.UNCHANGED, Outcome.CHANGED, Outcome.ADDED]


def find_copies(pages: Sequence[SyncItem]) -> dict[SyncItem, str]:
    """Of pages that were read, those that repeat another, with that one's address."""
    by_address = {page.address: page for page in pages}
    claims = defaultdict(list)
    for page in pages:
        original = by_address.get(page.found.get("canonical", ""))
        if original and original != page and original.found.get("canonical") in ("", original.address):
            claims[original].append(page)
    copies = {
        page: original.address
        for original, claimants in claims.items()
        if _is_credible(original, claimants)
        for page in claimants
    }
    firsts: dict[str, SyncItem] = {}
    for page in sorted(pages, key=lambda page: (_PREFERENCE.index(page.outcome), page.depth, page.id)):
        if page not in copies and (first := firsts.setdefault(page.found["fingerprint"], page)) != page:
            copies[page] = first.address
    return copies


def _is_credible(original: SyncItem, claimants: list[SyncItem]) -> bool:
    """A careless template names the home page, or a section's, as the canonical of every article."""
    titles = {page.found["title"] for page in claimants}
    return original.role != Role.START and len(titles) <= _MAX_TITLES_FOR_ONE_CANONICAL
