import uuid

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import HashIndex
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.sources.models.documents import Document


class Link(models.Model):
    """An address that a reply may give: found in a document, whose scopes it has, or the tenant's own."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    url = models.TextField(_("address"))
    label = models.TextField(_("what it is for"), blank=True)
    document = models.ForeignKey(
        Document, models.CASCADE, null=True, related_name="links", verbose_name=_("found in")
    )
    scopes = ArrayField(models.TextField(), default=list, blank=True, verbose_name=_("scopes"))

    class Meta:
        ordering = [models.F("document").asc(nulls_first=True), "url", "id"]
        verbose_name = _("link")
        indexes = [HashIndex(fields=["url"], name="link_address")]

    def __str__(self) -> str:
        return self.url
