"""Adds the page or file at an address."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from time import monotonic
from typing import IO

import httpx
from django.conf import settings
from django.core.files import File

from apps.common.errors import InvalidInput
from apps.common.outbound import outward_only
from apps.sources.documents import check_file_size, put_file
from apps.sources.models import Document
from apps.sources.readers import SUFFIXES, suffix_for
from apps.tenants.access import Actor


def put_url(url: str, *, scopes: Iterable[str] = (), actor: Actor) -> Document:
    with TemporaryFile() as file:
        try:
            name = _download(url, file)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise InvalidInput(f"The address cannot be fetched: {error or type(error).__name__}") from None
        file.flush()
        return put_file(File(file, name), external_id=url, url=url, scopes=scopes, actor=actor)


def _download(url: str, file: IO[bytes]) -> str:
    deadline = monotonic() + settings.TENET_READ_SECONDS
    # An explicit transport takes no proxy from the environment, which would hide the real address.
    client = httpx.Client(transport=httpx.HTTPTransport(), follow_redirects=True, timeout=30)
    with outward_only(), client, client.stream("GET", url, headers={"User-Agent": "Tenet"}) as response:
        if not response.is_success:
            raise InvalidInput(f"The address answered {response.status_code} {response.reason_phrase}.")
        name = _file_name(response)
        for block in response.iter_bytes():
            file.write(block)
            check_file_size(name, file.tell())
            if monotonic() > deadline:
                raise InvalidInput(f"The download took over {settings.TENET_READ_SECONDS} seconds.")
    return name


def _file_name(response: httpx.Response) -> str:
    path = PurePosixPath(PurePosixPath(response.url.path).name or response.url.host)
    content_type = response.headers.get("Content-Type", "")
    declared = suffix_for(content_type)
    # Servers call Markdown `text/plain`, so a known ending wins over that type, but not over HTML.
    if path.suffix.lower() in SUFFIXES and declared != ".html":
        return path.name[-200:]
    if declared is None:
        raise InvalidInput(
            f"The address gave {content_type or 'no content type'!r}, which Tenet cannot read."
        )
    return path.name[:200].removesuffix(declared) + declared
