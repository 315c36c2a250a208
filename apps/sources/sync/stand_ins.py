"""Finds a maintenance or sign-in page that a site serves, with status 200, in place of its own pages.

The sign is that pages which used to differ now say the same, or now redirect to the same place.
"""

from collections import defaultdict

from django.db.models import QuerySet

from apps.sources.models.sync import SyncItem, SyncRun
from apps.sources.sync.bounds import Bounds
from apps.sources.sync.frontier import Outcome, Role, admit, settle
from apps.sources.sync.holding import SyncFailed, own_documents, tally

TRAITS = ("fingerprint", "gist", "title", "canonical")

_SAMPLE = 3
_STAND_IN = "It shows the same page as other addresses do, such as a maintenance or sign-in page."


def look_closer(run: SyncRun) -> bool:
    """For when the frontier is empty. Says whether there is now more to fetch."""
    if run.forced or "folder" not in run.progress:
        return False
    if tally(run, "looks", 1) == 1 and _sample_unlinked(run):
        return True
    for item in _stand_ins(run):
        if item.role == Role.START:
            raise SyncFailed(f"{item.address}: {_STAND_IN} If it is the real page, sync with force.")
        settle(item, Outcome.FAILED, _STAND_IN)
        depth = item.depth + 1
        admit(run, item.kept_links, depth=depth, objection=Bounds(run, depth).against_linked)
    return run.items.filter(outcome=Outcome.WAITING).exists()


def _known(run: SyncRun) -> QuerySet[SyncItem]:
    return run.source.items.filter(address__in=own_documents(run.source).values("external_id"))


def _sample_unlinked(run: SyncRun) -> bool:
    """A maintenance page links to nothing, so there would be no other page to compare it with."""
    unlinked = _known(run).exclude(run=run).order_by("id").values_list("address", flat=True)
    sample = [address for address in unlinked[:1000] if not Bounds(run).against_listed(address)][:_SAMPLE]
    return bool(admit(run, sample, role=Role.UNLINKED))


def _stand_ins(run: SyncRun) -> list[SyncItem]:
    known = set(_known(run).values_list("id", flat=True))
    groups = defaultdict(list)
    seen = run.items.exclude(outcome=Outcome.UNCHANGED).exclude(role=Role.ROBOTS)
    for item in seen.defer("found_links", "kept_links"):
        if gist := item.found.get("gist"):
            groups[gist].append(item)
    for_anything = _newly_served_for_anything(run)
    found = []
    for gist, items in groups.items():
        former = [item for item in items if item.id in known]
        if former and (gist in for_anything or _have_converged(former)):
            found += [item for item in items if not _is_itself(item, run)]
            found += run.items.filter(address__in=[item.found.get("leads_to") for item in items], due=True)
    return [item for item in found if item.role != Role.UNLINKED and item.outcome != Outcome.FAILED]


def _have_converged(items: list[SyncItem]) -> bool:
    are_identical = len({item.found.get("fingerprint") for item in items}) == 1
    return len({item.kept.get("fingerprint" if are_identical else "gist") for item in items}) > 1


def _newly_served_for_anything(run: SyncRun) -> set[str]:
    """A page in place of robots.txt gives a stand-in away even on a site of one page."""
    robots = run.items.filter(role=Role.ROBOTS)
    return {item.found["gist"] for item in robots if "gist" in item.found and "gist" not in item.kept}


def _is_itself(item: SyncItem, run: SyncRun) -> bool:
    """Some sites answer for a deleted article with their home page, which is then no stand-in."""
    if "title" not in item.found or item.found["title"] != item.kept.get("title"):
        return False
    return run.items.filter(address__in=item.found_links, outcome=Outcome.UNCHANGED).exists()
