from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.budgets.amounts import USD_PLACES
from apps.tenants.models import Tenant


class TenantUsage(models.Model):
    """A copy of one tenant's totals, so that listing hundreds of tenants does not visit each one's schema."""

    tenant = models.OneToOneField(
        Tenant, models.CASCADE, primary_key=True, related_name="usage", verbose_name=_("tenant")
    )
    documents = models.BigIntegerField(_("documents"))
    conversations = models.BigIntegerField(_("conversations"))
    tokens = models.BigIntegerField(_("tokens"))
    usd = models.DecimalField(_("spend"), max_digits=36, decimal_places=USD_PLACES)
    measured_at = models.DateTimeField(_("measured"))

    class Meta:
        ordering = ["-usd", "-conversations", "tenant__slug"]
        verbose_name = _("tenant's usage")
        verbose_name_plural = _("usage this month")

    def __str__(self) -> str:
        return self.tenant.name
