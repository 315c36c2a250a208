"""HTTP requests to addresses that tenants supply, bounded in time and size."""

import gzip
import socket
import ssl
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from django.conf import settings

from apps.common.database.connections import release_connection
from apps.common.errors import InvalidInput, TooLarge
from apps.common.outbound import outward_only
from apps.sources.readers import SUFFIXES, suffix_for

AGENT = "Tenet"
MAX_HTML_BYTES = 10 * 1024 * 1024
MAX_REDIRECTS = 10
SILENCE_SECONDS = 30

_BLOCK_BYTES = 64 * 1024


class NoAnswer(InvalidInput):
    """The server could not be reached, or broke off. It may pass."""


class Unreadable(InvalidInput):
    """The address holds a kind of file that Tenet has no reader for."""


@dataclass(frozen=True)
class Answer:
    address: str
    status: int
    headers: httpx.Headers
    body: Path
    """Valid until the fetcher's next request."""
    location: str = ""

    @property
    def complaint(self) -> str:
        return (
            f"The address answered {self.status} {httpx.codes.get_reason_phrase(self.status)}".strip() + "."
        )

    @property
    def retry_after(self) -> float | None:
        value = self.headers.get("Retry-After", "").strip()[:50]
        try:
            if value.isdecimal():
                return float(value)
            moment = parsedate_to_datetime(value)
            return max((moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds(), 0)
        except (ValueError, OverflowError):
            return None

    @property
    def file_name(self) -> str:
        """With the ending that selects its reader."""
        url = httpx.URL(self.address)
        path = PurePosixPath("".join(filter(str.isprintable, PurePosixPath(url.path).name)) or url.host)
        content_type = self.headers.get("Content-Type", "")
        declared = suffix_for(content_type)
        # Servers call Markdown `text/plain`, so a known ending wins over that type, but not over HTML.
        if path.suffix.lower() in SUFFIXES and declared != ".html":
            return path.name[-200:]
        if declared is None:
            shown = content_type.partition(";")[0][:100] or "no content type"
            raise Unreadable(f"The address gave {shown!r}, which Tenet cannot read.")
        return path.name[:200].removesuffix(declared) + declared


Allowance = Callable[[Answer], int]
"""Given the headers, how many bytes the body may have. With 0 it is not read."""


def document_allowance(answer: Answer) -> int:
    if answer.status != 200:
        return 0
    limit: int = settings.TENET_MAX_UPLOAD_BYTES
    return min(limit, MAX_HTML_BYTES) if is_html(answer.file_name) else limit


def is_html(name: str) -> bool:
    return name.lower().endswith((".html", ".htm", ".xhtml"))


class Fetcher(AbstractContextManager["Fetcher"]):
    """The address guard is on only during a request, so the operator's own storage never meets it."""

    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix="tenet-fetch-")
        self._sockets: list[socket.socket] = []
        # An explicit transport takes no proxy from the environment, which would hide the real address.
        self._client = httpx.Client(
            transport=httpx.HTTPTransport(verify=_certificates()),
            timeout=SILENCE_SECONDS,
            headers={"User-Agent": AGENT, "Accept-Encoding": "gzip"},
        )

    def __exit__(self, *_: object) -> None:
        self._client.close()
        self._folder.cleanup()

    def get(
        self,
        address: str,
        allowance: Allowance,
        *,
        headers: Mapping[str, str] | None = None,
        follow: Callable[[str], bool] = lambda location: True,
    ) -> Answer:
        """The last answer is still a redirect if `follow` declined it, or if there were too many."""
        release_connection()
        try:
            with outward_only(), self._deadline(settings.TENET_READ_SECONDS):
                for _ in range(MAX_REDIRECTS + 1):
                    answer = self._request(address, allowance, headers)
                    if not (answer.location and follow(address := answer.location)):
                        break
                return answer
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, OverflowError) as error:
            cause = str(error)[:200].rstrip(".") or type(error).__name__
            raise NoAnswer(f"The address cannot be fetched: {cause}.") from None

    def _request(self, address: str, allowance: Allowance, headers: Mapping[str, str] | None) -> Answer:
        with self._client.stream("GET", address, headers=headers, extensions={"trace": self._trace}) as reply:
            location = str(reply.next_request.url) if reply.next_request else ""
            answer = Answer(
                address, reply.status_code, reply.headers, Path(self._folder.name, "body"), location
            )
            limit = allowance(answer)
            length = reply.headers.get("Content-Length", "")
            if limit and length.isdecimal():
                _check_size(int(length), limit)
            # httpx would unpack a bomb in memory, so it hands over the bytes as they came.
            _write(reply.iter_raw() if limit else (), answer.body, limit)
        if limit and reply.headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip"):
            gunzip(answer.body, limit)
        return answer

    def _trace(self, event: str, details: dict[str, Any]) -> None:
        if event in ("connection.connect_tcp.complete", "connection.start_tls.complete"):
            self._sockets.append(details["return_value"].get_extra_info("socket"))

    @contextmanager
    def _deadline(self, seconds: float) -> Iterator[None]:
        """A server that drips bytes never trips a timeout, so its socket is shut from another thread."""
        expired = threading.Event()

        def hang_up() -> None:
            expired.set()
            for each in self._sockets:
                with suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(seconds, hang_up)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            if expired.is_set():
                raise NoAnswer(f"The download took over {seconds:g} seconds.")


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def gunzip(path: Path, limit: int) -> None:
    packed = path.replace(path.with_suffix(".gz"))
    try:
        with gzip.open(packed) as file:
            _write(iter(lambda: file.read(_BLOCK_BYTES), b""), path, limit)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise NoAnswer("The compressed answer is damaged or cut short.") from None


def _write(blocks: Iterable[bytes], path: Path, limit: int) -> None:
    with path.open("wb") as file:
        for block in blocks:
            _check_size(file.tell() + len(block), limit)
            file.write(block)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"The file is larger than the limit of {limit:,} bytes.")
