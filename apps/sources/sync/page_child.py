"""The process that looks at fetched pages: a line of JSON in and a line out, for each."""

import hashlib
import html
import json
import math
import re
import resource
import signal
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from bs4 import BeautifulSoup
from bs4.dammit import EncodingDetector

from apps.common.errors import TenetError
from apps.sources.readers.decoding import decode
from apps.sources.readers.formats import format_of
from apps.sources.readers.html_content import content_of
from apps.sources.readers.limits import Limits
from apps.sources.sync.addresses import normal, site_of

MAX_LINKS = 20_000

_HEAD = re.compile(r"<head(?:\s[^<>]*)?>", re.IGNORECASE)
_MARKDOWN_TARGET = re.compile(r"\]\([^\s)]*\)")
_VARYING = re.compile(r"[\d/]")
_REFRESH = re.compile(r"\s*0\s*[;,]\s*url\s*=\s*['\"]?([^'\"]+)", re.IGNORECASE)
_SIGN_IN_WORDS = 100
_LINK_CHARACTERS = 700  # Still too long to be followed.


def main() -> None:
    limits = Limits(**json.loads(sys.argv[1]))
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # macOS refuses this limit.
        resource.setrlimit(resource.RLIMIT_AS, (limits.megabytes << 20,) * 2)
    for line in sys.stdin:
        signal.alarm(math.ceil(limits.seconds))  # Nothing handles it, so it ends the process.
        try:
            reply = _look(limits, **json.loads(line))
        except TenetError as error:
            reply = {"error": str(error)}
        signal.alarm(0)
        sys.stdout.write(json.dumps(reply) + "\n")
        sys.stdout.flush()


def _look(limits: Limits, path: str, address: str, charset: str, is_html: bool) -> dict[str, Any]:
    """Also rewrites the file, so that it reads the same without the headers and address it came with."""
    file = Path(path)
    data = file.read_bytes()
    text = decode(
        data, charset, EncodingDetector.find_declared_encoding(data, is_html=True) if is_html else None
    )
    if not is_html:
        file.write_text(text, "utf-8-sig")
        return {}
    page = BeautifulSoup(text, "lxml")
    base = _base(page, address)
    at = head.end() if (head := _HEAD.search(text)) else 0
    file.write_text(f'{text[:at]}<base href="{html.escape(base)}">{text[at:]}', "utf-8-sig")
    return _directions(page, base, site_of(address)) | _content(file, page, limits)


def _base(page: BeautifulSoup, address: str) -> str:
    with suppress(ValueError):
        if (element := page.select_one("base[href]")) and normal(str(element["href"]), address):
            return urljoin(address, str(element["href"]).strip())
    return address


def _directions(page: BeautifulSoup, base: str, site: str) -> dict[str, Any]:
    anchors = page.select("a[href]:not([rel~=nofollow i]), area[href], link[rel~=next i][href]")
    links = dict.fromkeys(normal(href, base) for href in dict.fromkeys(str(each["href"]) for each in anchors))
    robots = page.select("meta[name=robots i][content], meta[name=tenet i][content]")
    canonical = page.select_one("link[rel~=canonical i][href]")
    refresh = page.select_one("meta[http-equiv=refresh i][content]:not(noscript *)")
    onward = _REFRESH.match(str(refresh["content"])) if refresh else None
    return {
        "links": [link[:_LINK_CHARACTERS] for link in links if link and site_of(link) == site][:MAX_LINKS],
        "robots": ",".join(str(each["content"]) for each in robots)[:1000],
        "canonical": (canonical and normal(str(canonical["href"]), base)) or "",
        "refresh": (onward and normal(onward[1], base)) or "",
    }


def _content(file: Path, page: BeautifulSoup, limits: Limits) -> dict[str, Any]:
    extracted = format_of("page.html").read(file, limits)
    words = _MARKDOWN_TARGET.sub("]", extracted.text).split()
    steady = [word for word in words if not _VARYING.search(word)]
    is_short = len(words) < _SIGN_IN_WORDS
    return {
        "title": _digest(extracted.title),
        "fingerprint": _digest(extracted.title, extracted.text) if words else "",
        "gist": _digest(extracted.title, *steady),
        "asks_password": is_short and content_of(page).select_one("input[type=password i]") is not None,
    }


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]


if __name__ == "__main__":
    main()
