"""Records what a request found, and queues where it leads. New and changed files are staged in storage."""

from collections.abc import Iterable

from django.core.files import File
from django.core.files.storage import default_storage

from apps.sources.models.sync import Source, SyncItem, SyncRun
from apps.sources.sync import frontier, stand_ins
from apps.sources.sync.addresses import normal
from apps.sources.sync.bounds import Bounds, is_left_out, set_bounds
from apps.sources.sync.fetching import (
    MAX_REDIRECTS,
    Answer,
    NoAnswer,
    Unreadable,
)
from apps.sources.sync.frontier import EXCLUDED, Outcome, Role, admit, settle
from apps.sources.sync.holding import SyncFailed, cut_short, own_documents, staging_folder, tally
from apps.sources.sync.pages import Page, robots_header
from apps.sources.sync.politeness import Politeness, robots_address
from apps.sources.sync.sitemaps import Sitemap

MAX_SITEMAPS = 1000
MAX_FAILURES_IN_A_ROW = 20
VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}

_GONE = (404, 410)
_PERMANENT = (301, 308)
_SIGN_IN = "The page asks for a password."

Content = Page | Sitemap | None


class Findings:
    """Call its methods while holding the run."""

    def __init__(self, run: SyncRun, politeness: Politeness) -> None:
        self._run, self._politeness = run, politeness

    def ask_again_for_the_gone(self) -> bool:
        """A deployment can answer 404 for a minute, so a page must do it twice to lose its document."""
        gone = self._run.items.filter(outcome=Outcome.SKIPPED, found__gone=True, role=Role.PAGE)
        is_first_time = tally(self._run, "second opinions", 1) == 1
        return is_first_time and bool(gone.update(outcome=Outcome.WAITING, found={}))

    def take_refusal(self, item: SyncItem) -> None:
        robots = self._run.items.get(address=robots_address(item.address))
        if robots.reason:
            self._give_up(item, Outcome.FAILED, f"Its host's robots.txt could not be read. {robots.reason}")
        else:
            self._give_up(item, Outcome.SKIPPED, "The site's robots.txt does not allow it.")

    def take_error(self, item: SyncItem, error: Exception) -> None:
        if isinstance(error, Unreadable):
            return self._give_up(item, Outcome.SKIPPED, str(error))
        if isinstance(error, NoAnswer):
            return self._fail(item, str(error))
        self._give_up(item, Outcome.FAILED, str(error))
        if item.role == Role.PAGE and not is_left_out(self._run.source, item.address):
            settle(item, Outcome.FAILED, str(error), due=True)
        return None

    def take_answer(self, item: SyncItem, answer: Answer, content: Content) -> None:
        if item.role == Role.ROBOTS and answer.status < 500:
            settle(item, Outcome.FOLLOWED)
        elif answer.location and item.role != Role.ROBOTS:
            self._redirect(item, normal(answer.location), is_permanent=answer.status in _PERMANENT)
        elif isinstance(content, Sitemap):
            self._take_sitemap(item, content)
        elif content and content.refresh not in ("", item.address):
            self._redirect(item, content.refresh, is_permanent=False)
        elif content:
            item.found = {name: getattr(content, name) for name in stand_ins.TRAITS} | _validators(answer)
            item.found |= {"name": answer.file_name}
            self._take_page(item, content, answer)
        elif answer.status == 304 and item.kept.get("fingerprint"):
            item.found = item.kept
            page = Page(item.kept["fingerprint"], links=item.kept_links, robots=robots_header(answer))
            self._take_page(item, page, answer)
        elif answer.status in _GONE:
            self._give_up(item, Outcome.SKIPPED, answer.complaint, is_gone=True)
        else:
            self._fail(item, answer.complaint)

    def _take_page(self, item: SyncItem, page: Page, answer: Answer) -> None:
        run, is_known = self._run, has_document(self._run, item)
        if page.asks_password and not run.forced and page.title != item.kept.get("title"):
            return self._give_up(item, Outcome.FAILED if is_known else Outcome.SKIPPED, _SIGN_IN)
        is_site = run.source.kind == Source.Kind.WEBSITE
        item.found_links = page.links if is_site and not page.forbids("follow") else []
        if item.role == Role.START:
            set_bounds(run, item.address, page.links)
            rules = self._politeness.rules_for(item.address)
            self._admit_sitemaps(rules.sitemaps if rules else (), item)
        if not page.fingerprint and is_known:
            return self._fail(item, "The page has no text any more.")
        run.progress["failures"] = 0
        self._count(item)
        self._follow(item, [*item.found_links, *filter(None, [item.found["canonical"]])])
        if page.forbids("index"):
            return settle(item, Outcome.SKIPPED, "The page asks not to be indexed.")
        if is_left_out(run.source, item.address):
            return settle(item, Outcome.SKIPPED, EXCLUDED)
        if not page.fingerprint:
            return settle(item, Outcome.SKIPPED, "The page has no text. Tenet does not run scripts.")
        if is_known and page.fingerprint == item.kept.get("fingerprint"):
            frontier.remember(item)
            return settle(item, Outcome.UNCHANGED)
        default_storage.delete(staged_name(self._run, item))
        with answer.body.open("rb") as body:
            default_storage.save(staged_name(self._run, item), File(body))
        return settle(item, Outcome.CHANGED if is_known else Outcome.ADDED, due=True)

    def _take_sitemap(self, item: SyncItem, sitemap: Sitemap) -> None:
        if item.role == Role.START:
            set_bounds(self._run, item.address)
        if sitemap.is_index:
            self._admit_sitemaps(sitemap.addresses, item)
        else:
            listed = filter(None, (normal(address, item.address) for address in sitemap.addresses))
            admit(self._run, listed, depth=item.depth + 1, objection=Bounds(self._run).against_listed)
        item.found = {"sitemap": True}
        frontier.remember(item)
        settle(item, Outcome.FOLLOWED)

    def _admit_sitemaps(self, addresses: Iterable[str], parent: SyncItem) -> None:
        def one_too_many(address: str) -> str:
            if tally(self._run, "sitemaps", 1) <= MAX_SITEMAPS:
                return ""
            cut_short(self._run, reason := f"The site has more than the limit of {MAX_SITEMAPS:,} sitemaps.")
            return reason

        found = filter(None, (normal(address, parent.address) for address in addresses))
        admit(self._run, found, role=Role.SITEMAP, depth=parent.depth, objection=one_too_many)

    def _redirect(self, item: SyncItem, target: str | None, *, is_permanent: bool) -> None:
        if target is None or target == item.address:
            return self._fail(item, "It redirects to itself, or to something that is not a web address.")
        if item.role == Role.START:
            onward = item.depth < MAX_REDIRECTS and admit(
                self._run, [target], role=item.role, depth=item.depth + 1
            )
            if not onward or onward[0].reason:
                return self._fail(item, "Its redirects never arrive at a page.")
        elif item.role == Role.SITEMAP:
            self._admit_sitemaps([target], item)
            self._run.source.items.filter(address=target, kept={}).update(kept=item.kept)
        else:
            self._follow(item, [target])
        item.found = {"leads_to": target, "gist": "" if is_permanent else target.partition("?")[0]}
        return settle(item, Outcome.FOLLOWED, f"It redirects to {target[:600]}")

    def _follow(self, item: SyncItem, links: list[str]) -> None:
        if item.role != Role.UNLINKED:
            depth = item.depth + 1
            admit(self._run, links, depth=depth, objection=Bounds(self._run, depth).against_linked)

    def _fail(self, item: SyncItem, cause: str) -> None:
        self._give_up(item, Outcome.FAILED, cause)
        # Pages that never worked say nothing about the site's health.
        if has_document(self._run, item) and tally(self._run, "failures", 1) >= MAX_FAILURES_IN_A_ROW:
            raise SyncFailed(f"{MAX_FAILURES_IN_A_ROW} pages failed in a row. The last: {cause}")

    def _give_up(self, item: SyncItem, outcome: str, reason: str, *, is_gone: bool = False) -> None:
        run = self._run
        if item.role == Role.START or (item.role == Role.ROBOTS and self._is_vital(item)):
            raise SyncFailed(f"{item.address}: {reason}")
        if item.role == Role.ROBOTS:
            item.found = {"rules": "User-agent: *\nDisallow: /"}
            return settle(item, Outcome.FOLLOWED, reason)
        if item.role == Role.SITEMAP:
            # A sitemap that has gone is missed once. One that a website never had is not missed at all.
            if item.kept or (run.source.kind == Source.Kind.SITEMAP and not is_gone):
                cut_short(run, f"The sitemap {item.address} could not be read. {reason}")
            if is_gone:
                frontier.remember(item)
        elif is_gone and has_document(self._run, item):
            item.found = {"gone": True}
        elif item.attempts:
            self._count(item)
        if outcome == Outcome.FAILED:
            self._follow(item, item.kept_links)
        return settle(item, outcome, reason)

    def _is_vital(self, robots: SyncItem) -> bool:
        """Another host's robots.txt fails only what is on that host."""
        landing = self._run.progress.get("landing")
        return landing is None or robots.address == robots_address(landing)

    def _count(self, item: SyncItem) -> None:
        tally(self._run, "pages", item.role != Role.UNLINKED)


def has_document(run: SyncRun, item: SyncItem) -> bool:
    return own_documents(run.source).filter(external_id=item.address).exclude(digest="").exists()


def staged_name(run: SyncRun, item: SyncItem) -> str:
    return f"{staging_folder(run)}/{item.id}"


def _validators(answer: Answer) -> dict[str, str]:
    values = {name: answer.headers.get(name, "") for name in VALIDATORS}
    return {name: v for name, v in values.items() if 0 < len(v) < 500 and v.isascii() and v.isprintable()}
