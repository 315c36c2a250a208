"""The allow-list: the only addresses that a reply may give beyond those in the words that it quotes."""

from collections.abc import Collection, Iterable
from itertools import islice

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import transaction
from django.db.models import Q, QuerySet

from apps.common.database.connections import lock_until_commit
from apps.common.errors import Conflict, InvalidInput
from apps.common.tenancy import tenant_key
from apps.common.validation import check_text, clean_scopes
from apps.sources.addresses import MAX_ADDRESS_CHARACTERS, MAX_LABEL_CHARACTERS, addresses_in, as_compared
from apps.sources.models import Document, Link
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize

MAX_OWN_LINKS = 500
MAX_LINKS_OF_A_DOCUMENT = 5_000


@transaction.atomic
def add_link(url: str, label: str, *, scopes: Iterable[str] = (), actor: Actor) -> Link:
    """An address that is on the list already gets the new label and scopes."""
    authorize(actor, Permission.CHANGE_KNOWLEDGE)
    url = clean_url(check_text(url, "link"))
    fields = {
        "label": check_text(label, "label", limit=MAX_LABEL_CHARACTERS).strip(),
        "scopes": clean_scopes(scopes),
    }
    lock_until_commit(tenant_key("links"))
    if Link.objects.filter(document=None).exclude(url=url).count() >= MAX_OWN_LINKS:
        raise Conflict(f"A tenant can have {MAX_OWN_LINKS} links of its own. Put more in a document.")
    link, _ = Link.objects.update_or_create(url=url, document=None, defaults=fields)
    audit.record("link.added", link, actor=actor, scopes=link.scopes)
    return link


@transaction.atomic
def delete_link(link: Link, *, actor: Actor) -> None:
    authorize(actor, Permission.CHANGE_KNOWLEDGE)
    if link.document_id:
        raise Conflict("This link comes from a document. Change or disable that document instead.")
    audit.record("link.deleted", link, actor=actor)
    link.delete()


def compile_links(document: Document) -> None:
    document.links.all().delete()
    found = islice(addresses_in(document.text).items(), MAX_LINKS_OF_A_DOCUMENT)
    Link.objects.bulk_create(Link(document=document, url=url, label=label) for url, label in found)


def visible_links(actor: Actor) -> QuerySet[Link]:
    scopes = authorize(actor, Permission.READ_KNOWLEDGE).scopes
    return _within(scopes).select_related("document").defer("document__text")


def own_links(scopes: Collection[str]) -> QuerySet[Link]:
    return Link.objects.filter(_is_open_to(scopes), document=None)


def allowed_links(text: str, scopes: Collection[str]) -> frozenset[str]:
    """Those of the addresses in `text` that are on the list, as is the address of each document itself."""
    wanted = set(addresses_in(text))
    if not wanted:
        return frozenset()
    spellings = [*wanted, *(f"{url})" for url in wanted)]
    pages = Document.objects.filter(_is_in_use(scopes), url__in=spellings).values_list("url", flat=True)
    listed = _within(scopes).filter(url__in=spellings).values_list("url", flat=True)
    return frozenset(map(as_compared, [*pages, *listed]))


def clean_url(url: str) -> str:
    url = check_text(url, "link", limit=MAX_ADDRESS_CHARACTERS, required=False).strip()
    if url:
        try:
            URLValidator(schemes=["http", "https"])(url)
        except ValidationError:
            raise InvalidInput(f"The link {url[:100]!r} is not an http or https address.") from None
    return url


def _within(scopes: Collection[str] | None) -> QuerySet[Link]:
    return Link.objects.filter((Q(document=None) & _is_open_to(scopes)) | _is_in_use(scopes, "document__"))


def _is_in_use(scopes: Collection[str] | None, path: str = "") -> Q:
    return Q(**{f"{path}status": Document.Status.READY, f"{path}enabled": True}) & _is_open_to(scopes, path)


def _is_open_to(scopes: Collection[str] | None, path: str = "") -> Q:
    if scopes is None:
        return Q()
    return Q(**{f"{path}scopes": []}) | Q(**{f"{path}scopes__overlap": list(scopes)})
