"""The demo tenant: an invented bike shop and its help centre."""

from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from apps.common.tenancy import enter_tenant
from apps.sources.documents import put_text
from apps.sources.models import Document
from apps.tenants import audit
from apps.tenants.access import SYSTEM
from apps.tenants.lifecycle import create_tenant
from apps.tenants.models import AuditEvent, Role, Tenant, User
from apps.tenants.users import set_member

SLUG = "demo"
_INSTALLED = "demo.installed"


@dataclass(frozen=True)
class Article:
    slug: str
    title: str
    text: str


def articles() -> list[Article]:
    texts = {path.stem: path.read_text("utf-8") for path in Path(__file__).with_name("articles").glob("*.md")}
    found = [Article(slug, text.partition("\n")[0].removeprefix("# "), text) for slug, text in texts.items()]
    return sorted(found, key=lambda article: article.title)


@transaction.atomic
def install() -> None:
    """Once for each database: a demo that was edited or deleted stays that way."""
    if _installations().exists() or Tenant.objects.filter(slug=SLUG).exists():
        return
    tenant = create_tenant(SLUG, name="Larkspur Cycles")
    audit.record(_INSTALLED, tenant, actor=SYSTEM)
    for operator in User.objects.filter(is_operator=True):
        set_member(tenant, operator, Role.ADMIN, actor=SYSTEM)
    with enter_tenant(tenant):
        for article in articles():
            url = f"{settings.TENET_PUBLIC_URL}/demo/{article.slug}/"
            put_text(article.slug, article.title, article.text, url=url)


def demo_tenant() -> Tenant | None:
    """Never a tenant of the operator's own that has the same slug: the demo page is open to all."""
    installed = list(_installations().values_list("target_id", flat=True))
    return Tenant.objects.filter(id__in=installed, suspended=False).first()


def pending_articles() -> int:
    if (tenant := demo_tenant()) is None:
        return 0
    with enter_tenant(tenant):
        shipped = Document.objects.filter(external_id__in=[article.slug for article in articles()])
        return shipped.filter(status=Document.Status.PENDING).count()


def _installations() -> QuerySet[AuditEvent]:
    return AuditEvent.objects.filter(tenant=None, action=_INSTALLED)
