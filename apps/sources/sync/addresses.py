"""One spelling for each web address, and which addresses a source covers."""

import re
from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from urllib.parse import quote, unquote, urljoin, urlsplit

import httpx

_TRACKING = re.compile(
    r"utm_\w+|_ga|_gl|_hs(enc|mi)|__hs\w+|[dg]clid|[gw]braid|fbclid|msclkid|yclid|igshid|mc_[ce]id|mkt_tok"
    r"|phpsessid|jsessionid|aspsessionid\w*|session_?id",
    re.IGNORECASE,
)
_SESSION_IN_PATH = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_SITEMAP_NAME = re.compile(r".*\.xml(\.gz)?|sitemap.*\.(txt|gz)", re.IGNORECASE)
_FILE_ENDING = re.compile(r"\.[a-z][a-z0-9]{1,7}$", re.IGNORECASE)
_ASSETS = re.compile(
    r"\.(png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?|css|woff2?|ttf|mp[34]|mov|webm|avi|wav|exe|dmg|msi|apk|iso)$",
    re.IGNORECASE,
)
_MAX_SEGMENTS = 20
_MAX_REPEATS = 2
_MAX_PARAMETERS = 5


def normal(link: str, base: str = "") -> str | None:
    """Absolute, with no fragment or tracking parameter. `None` if it is not a web address."""
    try:
        url = httpx.URL(urljoin(base, link.strip()))
        if url.scheme not in ("http", "https") or not url.host or url.userinfo or (url.port or 0) > 65535:
            return None
        # Decoded first, so that `%2e%2e` cannot climb out of a folder unseen.
        path, _, query = _ESCAPE.sub(_plain_escape, url.raw_path.decode()).partition("?")
        kept = [pair for pair in query.split("&") if pair and not _TRACKING.fullmatch(pair.partition("=")[0])]
        path = quote(_SESSION_IN_PATH.sub("", path), safe="%/:@!$&'()*+,;=")
        origin = f"{url.scheme}://{url.netloc.decode()}"
        url = httpx.URL(origin + path + (f"?{'&'.join(kept)}" if kept else ""))
        return f"{url.scheme}://{url.netloc.decode()}{url.raw_path.decode()}"
    except (ValueError, httpx.InvalidURL):
        return None


def origin_of(address: str) -> str:
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc}"


def site_of(address: str) -> str:
    """A site is the same with or without `www` and TLS."""
    return urlsplit(address).netloc.removeprefix("www.")


def folder_of(address: str) -> str:
    """`/help` and `/help/index.html` both stand for `/help/`."""
    path = urlsplit(address).path
    return (path.rpartition("/")[0] if _FILE_ENDING.search(path) else path.rstrip("/")) + "/"


def is_within(address: str, folder: str) -> bool:
    return f"{urlsplit(address).path}/".startswith(folder)


def matches(address: str, patterns: Iterable[str]) -> bool:
    """A pattern covers a path and all under it. Without a leading `/` it may start at any folder."""
    whole = "/" + address.split("/", 3)[3]
    paths = [whole] if address.startswith("s3:") else [unquote(whole), unquote(whole.partition("?")[0])]
    for pattern in patterns:
        glob = re.sub(r"[\[?]", r"[\g<0>]", pattern if pattern[0] in "/*" else f"*/{pattern}").rstrip("/")
        if any(fnmatchcase(path, glob) or fnmatchcase(path, f"{glob}/*") for path in paths):
            return True
    return False


def is_sitemap(address: str) -> bool:
    return _SITEMAP_NAME.fullmatch(PurePosixPath(address.partition("?")[0]).name) is not None


def is_asset(address: str) -> bool:
    return _ASSETS.search(urlsplit(address).path) is not None


def is_endless(address: str) -> bool:
    """Whether it looks made by a relative link that feeds on itself, or by filters that multiply."""
    parts = urlsplit(address)
    segments = Counter(filter(None, parts.path.split("/")))
    repeats = max((count for name, count in segments.items() if not name.isdecimal()), default=0)
    return (
        segments.total() > _MAX_SEGMENTS
        or repeats > _MAX_REPEATS
        or parts.query.count("&") >= _MAX_PARAMETERS
    )


def _plain_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if re.fullmatch(r"[A-Za-z0-9._~-]", character) else escape[0].upper()
