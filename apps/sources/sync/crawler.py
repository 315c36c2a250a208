"""Surveys a website or a sitemap, one request at a time. New and changed files are staged in storage."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from apps.common.errors import InvalidInput, TooLarge
from apps.sources.models.sync import Source, SyncItem, SyncRun
from apps.sources.sync import frontier, stand_ins
from apps.sources.sync.addresses import normal
from apps.sources.sync.bounds import Bounds, is_left_out, set_bounds
from apps.sources.sync.fetching import (
    AGENT,
    MAX_REDIRECTS,
    Answer,
    Fetcher,
    NoAnswer,
    Unreadable,
    document_allowance,
    is_html,
)
from apps.sources.sync.frontier import EXCLUDED, Outcome, Role, admit, settle
from apps.sources.sync.holding import SyncFailed, cut_short, holding, own_documents, staging_folder, tally
from apps.sources.sync.pages import Page, read_page, robots_header
from apps.sources.sync.politeness import MAX_ROBOTS_BYTES, Politeness, is_throttled, robots_address
from apps.sources.sync.sitemaps import MAX_SITEMAP_BYTES, Sitemap, read_sitemap

MAX_SITEMAPS = 1000
MAX_FAILURES_IN_A_ROW = 20

_ATTEMPTS = 2
_GONE = (404, 410)
_PERMANENT = (301, 308)
_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}

Content = Page | Sitemap | None


class Crawler:
    def __init__(self, run: SyncRun, fetcher: Fetcher) -> None:
        self._run, self._fetcher = run, fetcher
        self._politeness = Politeness(run)

    def survey_next(self) -> bool:
        """Make at most one request, and say whether there may be more."""
        run, item = self._run, frontier.next_waiting(self._run)
        if item is None:
            with holding(run):
                if not run.items.exists():
                    return bool(admit(run, [run.source.address], role=Role.START))
                return stand_ins.look_closer(run)
        if tally(run, "pages") >= settings.TENET_MAX_CRAWL_PAGES and item.role != Role.UNLINKED:
            with holding(run):
                frontier.reach_limit(run)
                run.items.filter(outcome=Outcome.WAITING).update(
                    outcome=Outcome.SKIPPED, reason="The page limit was reached first."
                )
        elif (rules := self._politeness.rules_for(item.address)) is None:
            self._visit(self._robots_item(item.address))
        elif rules.can_fetch(item.address, AGENT):
            self._visit(item)
        else:
            with holding(run):
                self._give_up(item, Outcome.SKIPPED, "The site's robots.txt does not allow it.")
        return True

    def open(self, item: SyncItem) -> AbstractContextManager[IO[bytes]]:
        return default_storage.open(self._staged_name(item))

    def _robots_item(self, address: str) -> SyncItem:
        with holding(self._run):
            row = {"run": self._run, "role": Role.ROBOTS, "outcome": Outcome.FAILED, "found": {}}
            item, _ = self._run.source.items.get_or_create(address=robots_address(address), defaults=row)
            if item.run_id != self._run.id or item.role != Role.ROBOTS:
                self._run.source.items.filter(id=item.id).update(**row, attempts=0)
                item.refresh_from_db()
            return item

    def _visit(self, item: SyncItem) -> None:
        answer, content, error = None, None, None
        try:
            answer = self._fetch(item)
            content = self._read(item, answer) if answer.status == 200 else None
        except (InvalidInput, TooLarge) as raised:
            error = raised
        with holding(self._run):
            item.attempts += 1
            item.save(update_fields=["attempts"])
            if answer and is_throttled(answer):
                return self._politeness.back_off(item, answer)
            may_pass = isinstance(error, NoAnswer) or bool(answer and answer.status >= 500)
            if may_pass and item.attempts < _ATTEMPTS:
                pass
            elif error:
                self._take_error(item, error)
            elif answer:
                self._take_answer(item, answer, content)
            return self._politeness.pause_after(item.address)

    def _fetch(self, item: SyncItem) -> Answer:
        if item.role == Role.ROBOTS:
            return self._fetcher.get(item.address, lambda answer: MAX_SITEMAP_BYTES * (answer.status == 200))

        def is_itself(location: str) -> bool:
            return normal(location) == item.address

        if self._is_sitemap(item):
            return self._fetcher.get(
                item.address, lambda answer: MAX_SITEMAP_BYTES * (answer.status == 200), follow=is_itself
            )
        kept = item.kept if self._has_document(item) else {}
        conditions = {header: kept[name] for name, header in _VALIDATORS.items() if name in kept}
        return self._fetcher.get(item.address, document_allowance, headers=conditions, follow=is_itself)

    def _read(self, item: SyncItem, answer: Answer) -> Content:
        if item.role != Role.ROBOTS:
            return read_sitemap(answer.body) if self._is_sitemap(item) else read_page(answer)
        with answer.body.open("rb") as file:
            text = file.read(MAX_ROBOTS_BYTES).decode("utf-8-sig", "replace")
        item.found = {"rules": text.replace("\0", "")}
        with suppress(InvalidInput, TooLarge):
            if is_html(answer.file_name):
                item.found["gist"] = read_page(answer).gist
        return None

    def _take_error(self, item: SyncItem, error: Exception) -> None:
        if isinstance(error, Unreadable):
            return self._give_up(item, Outcome.SKIPPED, str(error))
        if isinstance(error, NoAnswer):
            return self._fail(item, str(error))
        self._give_up(item, Outcome.FAILED, str(error))
        if item.role == Role.PAGE and not is_left_out(self._run.source, item.address):
            settle(item, Outcome.FAILED, str(error), due=True)
        return None

    def _take_answer(self, item: SyncItem, answer: Answer, content: Content) -> None:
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
        run, is_known = self._run, self._has_document(item)
        if page.asks_password and not run.forced and page.title != item.kept.get("title"):
            return self._fail(item, "The page asks for a password.")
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
        default_storage.delete(self._staged_name(item))
        with answer.body.open("rb") as body:
            default_storage.save(self._staged_name(item), File(body))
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
        if self._has_document(item) and tally(self._run, "failures", 1) >= MAX_FAILURES_IN_A_ROW:
            raise SyncFailed(f"{MAX_FAILURES_IN_A_ROW} pages failed in a row. The last: {cause}")

    def _give_up(self, item: SyncItem, outcome: str, reason: str, *, is_gone: bool = False) -> None:
        run = self._run
        if item.role == Role.START or (item.role == Role.ROBOTS and self._is_vital(item)):
            raise SyncFailed(f"{item.address}: {reason}")
        if item.role == Role.ROBOTS:
            item.found = {"rules": "User-agent: *\nDisallow: /"}
            cut_short(run, f"{item.address}: {reason}")
            return settle(item, Outcome.FOLLOWED, reason)
        if item.role == Role.SITEMAP:
            # A sitemap that has gone is missed once. One that a website never had is not missed at all.
            if item.kept or (run.source.kind == Source.Kind.SITEMAP and not is_gone):
                cut_short(run, f"The sitemap {item.address} could not be read. {reason}")
            if is_gone:
                frontier.remember(item)
        elif item.attempts:
            self._count(item)
        if outcome == Outcome.FAILED:
            self._follow(item, item.kept_links)
        return settle(item, outcome, reason)

    def _is_vital(self, robots: SyncItem) -> bool:
        """Another host that only holds a sitemap cuts the run short. The site's own stops it."""
        landing = self._run.progress.get("landing")
        return landing is None or robots.address == robots_address(landing)

    def _count(self, item: SyncItem) -> None:
        tally(self._run, "pages", item.role != Role.UNLINKED)

    def _is_sitemap(self, item: SyncItem) -> bool:
        is_first = item.role == Role.START and self._run.source.kind == Source.Kind.SITEMAP
        return is_first or item.role == Role.SITEMAP

    def _has_document(self, item: SyncItem) -> bool:
        return own_documents(self._run.source).filter(external_id=item.address).exclude(digest="").exists()

    def _staged_name(self, item: SyncItem) -> str:
        return f"{staging_folder(self._run)}/{item.id}"


def _validators(answer: Answer) -> dict[str, str]:
    values = {name: answer.headers.get(name, "") for name in _VALIDATORS}
    return {name: v for name, v in values.items() if 0 < len(v) < 500 and v.isascii() and v.isprintable()}
