import uuid
from decimal import Decimal

from django.db import models
from django.db.models.functions import Now
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.budgets.amounts import USD_PLACES, in_dollars
from apps.budgets.features import Feature
from apps.budgets.periods import Period

_DIGITS = 36


class Unit(models.TextChoices):
    TOKENS = "tokens", _("Tokens")
    USD = "usd", _("US dollars")


class Mode(models.TextChoices):
    REJECT = "reject", _("Reject")
    DEGRADE = "degrade", _("Degrade")


class Budget(models.Model):
    """A limit and nothing else: what was spent is in the counters, which outlive it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    period = models.CharField(_("period"), max_length=10, choices=Period)
    unit = models.CharField(_("unit"), max_length=10, choices=Unit)
    limit = models.DecimalField(_("limit"), max_digits=_DIGITS, decimal_places=USD_PLACES)
    feature = models.CharField(_("feature"), max_length=20, choices=Feature, blank=True)
    mode = models.CharField(_("when spent"), max_length=10, choices=Mode)
    platform_cap = models.BooleanField(_("set by the platform"), default=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["created_at", "id"]
        verbose_name = _("budget")
        constraints = [
            models.UniqueConstraint(
                fields=["period", "unit", "feature", "mode", "platform_cap"], name="one_budget_of_a_kind"
            )
        ]

    def __str__(self) -> str:
        rate = gettext("%s a day") if self.period == Period.DAY else gettext("%s a month")
        name = rate % self.in_words(self.limit)
        return (
            gettext("%(rate)s for %(feature)s") % {"rate": name, "feature": self.feature}
            if self.feature
            else name
        )

    @property
    def title(self) -> str:
        """Its name inside an error or an event."""
        kind = "platform's cap" if self.platform_cap else "budget"
        return f"{kind} of {self}"

    def in_words(self, quantity: Decimal) -> str:
        return in_dollars(quantity) if self.unit == Unit.USD else gettext("%s tokens") % f"{quantity:,.0f}"


class Reservation(models.Model):
    """A call that is under way. Settling turns it into the ledger entry with the same id."""

    id = models.UUIDField(primary_key=True)
    day = models.DateField()
    feature = models.CharField(max_length=20, choices=Feature)
    tokens = models.BigIntegerField()
    usd = models.DecimalField(max_digits=_DIGITS, decimal_places=USD_PLACES, null=True)
    job_id = models.BigIntegerField()

    def __str__(self) -> str:
        return str(self.id)


class LedgerEntry(models.Model):
    """What one call spent. It has no trace if its process never reported back."""

    id = models.UUIDField(primary_key=True)
    day = models.DateField(_("day"))
    feature = models.CharField(_("feature"), max_length=20, choices=Feature)
    tokens = models.BigIntegerField(_("tokens"))
    usd = models.DecimalField(_("US dollars"), max_digits=_DIGITS, decimal_places=USD_PLACES, null=True)
    estimated = models.BooleanField(_("estimated"))
    trace_id = models.UUIDField(_("trace"), null=True)
    created_at = models.DateTimeField(_("when"), db_default=Now())

    class Meta:
        ordering = ["-day", "-created_at"]
        verbose_name = _("ledger entry")
        verbose_name_plural = _("ledger entries")
        indexes = [models.Index(fields=["day", "created_at"], name="ledger_by_time")]

    def __str__(self) -> str:
        return f"{self.feature}, {self.day}"


class Counter(models.Model):
    """The ledger's total for a day and a feature, so that checking a budget does not read the ledger."""

    day = models.DateField()
    feature = models.CharField(max_length=20, choices=Feature)
    tokens = models.BigIntegerField()
    usd = models.DecimalField(max_digits=_DIGITS, decimal_places=USD_PLACES)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["day", "feature"], name="one_counter_a_day")]

    def __str__(self) -> str:
        return f"{self.feature}, {self.day}"


class Alert(models.Model):
    """Remembers that an alert was raised, so that it is raised once."""

    budget = models.ForeignKey(Budget, models.CASCADE, related_name="alerts", db_index=False)
    limit = models.DecimalField(max_digits=_DIGITS, decimal_places=USD_PLACES)
    first_day = models.DateField()
    percent = models.PositiveSmallIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["budget", "limit", "first_day", "percent"], name="one_alert")
        ]

    def __str__(self) -> str:
        return f"{self.percent}%"
