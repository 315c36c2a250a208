"""What a fetched file says about itself."""

import hashlib
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from apps.sources.documents import check_file_size
from apps.sources.sync.addresses import normal
from apps.sources.sync.fetching import AGENT, Answer, is_html
from apps.sources.sync.parsing import parse

_TEXT_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".csv", ".tsv")
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]{1,40})""")
_CANONICAL_LINK = re.compile(r"""<([^<>]{1,600})>\s*;\s*rel=["']?canonical""", re.IGNORECASE)
_OTHER_AGENT = re.compile(rf"(?!{AGENT}\b|max-|unavailable_after)[\w-]+\s*:", re.IGNORECASE)


@dataclass(frozen=True)
class Page:
    fingerprint: str
    """Of the text that Tenet would keep, or of a file's bytes. Empty for a page with no text."""
    gist: str = ""
    """Of its title and words, less those that an error page varies: numbers, ids and paths."""
    title: str = ""
    links: list[str] = field(default_factory=list)
    canonical: str = ""
    refresh: str = ""
    robots: str = ""
    asks_password: bool = False

    def forbids(self, action: str) -> bool:
        return not {f"no{action}", "none"}.isdisjoint(re.split(r"[\s,:]+", self.robots.lower()))


def read_page(answer: Answer) -> Page:
    """Leaves the answer's body as it should be kept: in UTF-8, and knowing its own address."""
    name = answer.file_name
    check_file_size(name, answer.body.stat().st_size)
    charset = found[1] if (found := _CHARSET.search(answer.headers.get("Content-Type", "").lower())) else ""
    seen = {}
    if is_html(name) or (name.lower().endswith(_TEXT_SUFFIXES) and charset not in ("", "utf-8")):
        seen = parse(path=str(answer.body), address=answer.address, charset=charset, is_html=is_html(name))
    page = Page(**seen) if seen else Page(_digest_of(answer.body))
    linked = _CANONICAL_LINK.search(answer.headers.get("Link", ""))
    return replace(
        page,
        robots=",".join([page.robots, robots_header(answer)]),
        canonical=page.canonical or (linked and normal(linked[1], answer.address)) or "",
    )


def robots_header(answer: Answer) -> str:
    return ",".join(rule for rule in answer.headers.get_list("X-Robots-Tag") if not _OTHER_AGENT.match(rule))


def _digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
