"""Surveys a website or a sitemap, one request at a time."""

from contextlib import AbstractContextManager, suppress
from typing import IO

from django.conf import settings
from django.core.files.storage import default_storage

from apps.common.errors import InvalidInput, TooLarge
from apps.sources.models.sync import Source, SyncItem, SyncRun
from apps.sources.sync import frontier, stand_ins
from apps.sources.sync.addresses import normal
from apps.sources.sync.fetching import (
    AGENT,
    Answer,
    Fetcher,
    NoAnswer,
    document_allowance,
    is_html,
)
from apps.sources.sync.findings import VALIDATORS, Content, Findings, has_document, staged_name
from apps.sources.sync.frontier import Outcome, Role, admit
from apps.sources.sync.holding import SyncFailed, holding, tally
from apps.sources.sync.pages import read_page
from apps.sources.sync.politeness import MAX_ROBOTS_BYTES, Politeness, is_throttled, robots_address
from apps.sources.sync.sitemaps import MAX_SITEMAP_BYTES, read_sitemap

_ATTEMPTS = 2


class Crawler:
    def __init__(self, run: SyncRun, fetcher: Fetcher) -> None:
        self._run, self._fetcher = run, fetcher
        self._politeness = Politeness(run)
        self._findings = Findings(run, self._politeness)

    def survey_next(self) -> bool:
        """Make at most one request, and say whether there may be more."""
        run, item = self._run, frontier.next_waiting(self._run)
        if item is None:
            with holding(run):
                if not run.items.exists():
                    return bool(admit(run, [run.source.address], role=Role.START))
                if stand_ins.look_closer(run) or self._findings.ask_again_for_the_gone():
                    return True
            self._check_still_up()
            return False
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
                self._findings.take_refusal(item)
        return True

    def open(self, item: SyncItem) -> AbstractContextManager[IO[bytes]]:
        return default_storage.open(staged_name(self._run, item))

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
            is_final = not may_pass or item.attempts >= _ATTEMPTS
            if is_final and error:
                self._findings.take_error(item, error)
            elif is_final and answer:
                self._findings.take_answer(item, answer, content)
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
        kept = item.kept if has_document(self._run, item) else {}
        conditions = {header: kept[name] for name, header in VALIDATORS.items() if name in kept}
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

    def _check_still_up(self) -> None:
        """Pages may have seemed gone because the site went down in the middle of the survey."""
        if self._run.items.filter(found__gone=True).exists():
            landing = self._run.progress["landing"]
            try:
                answer = self._fetcher.get(landing, lambda answer: 0, follow=lambda to: normal(to) == landing)
                cause = "" if answer.status in (200, 429) else answer.complaint
            except InvalidInput as error:
                cause = str(error)
            if cause:
                raise SyncFailed(f"The site went down during the sync. {landing}: {cause}")

    def _is_sitemap(self, item: SyncItem) -> bool:
        is_first = item.role == Role.START and self._run.source.kind == Source.Kind.SITEMAP
        return is_first or item.role == Role.SITEMAP
