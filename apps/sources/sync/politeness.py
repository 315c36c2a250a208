"""What robots.txt allows, and how long to wait before the next request."""

from django.conf import settings
from protego import Protego

from apps.sources.models.sync import SyncItem, SyncRun
from apps.sources.sync.addresses import origin_of
from apps.sources.sync.fetching import AGENT, Answer
from apps.sources.sync.holding import SyncFailed, tally, wait

MAX_ROBOTS_BYTES = 512 * 1024
MAX_RETRY_SECONDS = 300
"""A site that asks for a longer wait ends the run, and gets its wait before the next."""

_MAX_THROTTLES = 5
_FIRST_RETRY_SECONDS = 5
_MAX_SLOWED_SECONDS = 30
_HOUR, _DAY = 3600, 86_400


def robots_address(address: str) -> str:
    return f"{origin_of(address)}/robots.txt"


class Politeness:
    def __init__(self, run: SyncRun) -> None:
        self._run = run
        self._parsed: dict[str, Protego] = {}

    def rules_for(self, address: str) -> Protego | None:
        """`None` until this run has fetched the host's robots.txt."""
        robots = robots_address(address)
        if robots not in self._parsed:
            item = self._run.items.filter(address=robots, outcome=SyncItem.Outcome.FOLLOWED).first()
            if item is None:
                return None
            self._parsed[robots] = Protego.parse(item.found.get("rules", ""))
        return self._parsed[robots]

    def pause_after(self, address: str) -> None:
        rules = self.rules_for(address)
        usual = 1 / settings.TENET_CRAWL_REQUESTS_PER_SECOND
        slowed = min(usual * 2 ** min(tally(self._run, "throttles"), 20), _MAX_SLOWED_SECONDS)
        wait(self._run, max(slowed, min((rules and rules.crawl_delay(AGENT)) or 0, _HOUR)))

    def back_off(self, item: SyncItem, answer: Answer) -> None:
        """Wait as long as the site asks, and go at half the rate from here on."""
        asked = answer.retry_after
        seconds = _FIRST_RETRY_SECONDS * item.attempts if asked is None else min(asked, _DAY)
        tally(self._run, "throttles", 1)
        wait(self._run, seconds)
        if seconds > MAX_RETRY_SECONDS or item.attempts >= _MAX_THROTTLES:
            raise SyncFailed(f"The site asks Tenet to come back later. {answer.complaint}")


def is_throttled(answer: Answer) -> bool:
    return answer.status == 429 or (answer.status == 503 and answer.retry_after is not None)
