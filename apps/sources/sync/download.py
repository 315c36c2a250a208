"""Adds the page or file at an address, once."""

from collections.abc import Iterable

from django.core.files import File

from apps.common.errors import InvalidInput
from apps.sources.documents import put_file
from apps.sources.models import Document
from apps.sources.sync.fetching import Fetcher, document_allowance
from apps.sources.sync.pages import read_page
from apps.tenants.access import Actor, Permission, authorize


def put_url(url: str, *, scopes: Iterable[str] = (), actor: Actor) -> Document:
    authorize(actor, Permission.CHANGE_KNOWLEDGE)
    with Fetcher() as fetcher:
        answer = fetcher.get(url, document_allowance)
        if answer.status != 200:
            raise InvalidInput(answer.complaint)
        read_page(answer)
        with answer.body.open("rb") as body:
            return put_file(
                File(body, answer.file_name), external_id=url, url=url, scopes=scopes, actor=actor
            )
