import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Provider(models.Model):
    """A tenant's own or, in the shared schema, the platform's."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(_("name"), max_length=60, unique=True)
    kind = models.CharField(_("kind"), max_length=40)
    base_url = models.TextField(_("base URL"), blank=True)
    credential = models.TextField(_("credential"), blank=True, help_text=_("A reference, never the secret."))
    options = models.JSONField(_("options"), default=dict, blank=True)
    prices = models.JSONField(_("prices"), default=dict, blank=True)
    updated_at = models.DateTimeField(_("updated"), auto_now=True)

    shared = False
    """True on a platform provider that was loaded for a tenant."""

    class Meta:
        ordering = ["name"]
        verbose_name = _("provider")

    def __str__(self) -> str:
        return self.name


class Route(models.Model):
    """The models for a feature, or for one prompt. Each is `provider/model`."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    feature = models.CharField(_("for"), max_length=200, unique=True)
    chain = ArrayField(models.TextField(), verbose_name=_("models"))
    stronger_chain = ArrayField(models.TextField(), default=list, verbose_name=_("stronger models"))
    degraded_chain = ArrayField(models.TextField(), default=list, verbose_name=_("cheaper models"))
    timeout_seconds = models.FloatField(_("timeout in seconds"), default=30)
    retries = models.PositiveSmallIntegerField(_("retries"), default=1)
    updated_at = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        ordering = ["feature"]
        verbose_name = _("route")

    def __str__(self) -> str:
        return self.feature

    @property
    def all_models(self) -> list[str]:
        return [*self.chain, *self.stronger_chain, *self.degraded_chain]


class Trace(models.Model):
    """One logical request to a model, with all its attempts. Personal data in it is redacted."""

    class Status(models.TextChoices):
        OK = "ok", _("OK")
        FAILED = "failed", _("Failed")
        BLOCKED = "blocked", _("Blocked")
        OVER_BUDGET = "over_budget", _("Over budget")
        CANCELLED = "cancelled", _("Cancelled")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(_("when"), default=timezone.now)
    feature = models.CharField(_("feature"), max_length=40)
    turn_id = models.UUIDField(null=True, db_index=True)
    prompt = models.JSONField(_("prompt"), null=True)
    model = models.TextField(_("model"), blank=True)
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.OK)
    error = models.TextField(_("error"), blank=True)
    stop_reason = models.CharField(_("stop reason"), max_length=20, blank=True)
    attempts = models.JSONField(_("attempts"), default=list)
    usage = models.JSONField(_("usage"), default=dict)
    usd = models.DecimalField(_("cost in USD"), max_digits=24, decimal_places=10, null=True)
    latency_ms = models.PositiveIntegerField(_("latency in ms"), default=0)
    cache = models.CharField(_("cache"), max_length=10, blank=True)
    degraded = models.BooleanField(_("degraded"), default=False)
    redactions = models.JSONField(_("redactions"), default=dict)
    verdicts = models.JSONField(_("verdicts"), default=dict)
    metadata = models.JSONField(_("metadata"), default=dict)
    messages = models.JSONField(default=list)
    reply = models.TextField(blank=True)

    class Meta:
        ordering = ["-created_at"]
        verbose_name = _("trace")
        indexes = [models.Index(fields=["-created_at"], name="trace_newest")]

    def __str__(self) -> str:
        return f"{self.feature} {self.id.hex[:8]}"


class DailyUsage(models.Model):
    """Traces summed by UTC day, feature and model. It outlives them."""

    day = models.DateField(_("day"))
    feature = models.CharField(_("feature"), max_length=40)
    model = models.TextField(_("model"))
    requests = models.BigIntegerField(_("requests"))
    failures = models.BigIntegerField(_("failures"))
    cache_hits = models.BigIntegerField(_("cache hits"))
    input_tokens = models.BigIntegerField(_("input tokens"))
    output_tokens = models.BigIntegerField(_("output tokens"))
    usd = models.DecimalField(_("cost in USD"), max_digits=24, decimal_places=10)
    unpriced = models.BigIntegerField(_("unpriced"))

    class Meta:
        ordering = ["-day", "feature", "model"]
        verbose_name = verbose_name_plural = _("daily usage")
        constraints = [models.UniqueConstraint(fields=["day", "feature", "model"], name="one_rollup")]

    def __str__(self) -> str:
        return f"{self.day} {self.feature} {self.model}"


class CachedReply(models.Model):
    """As the model wrote it, so with placeholders where the request had personal data."""

    digest = models.CharField(primary_key=True, max_length=64)
    model = models.TextField()
    completion = models.JSONField()
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.digest


class IdempotentRequest(models.Model):
    """While the first request runs, `status` is null, and `expires_at` ends a lease that `holder` renews."""

    digest = models.CharField(primary_key=True, max_length=64)
    holder = models.UUIDField(null=True)
    fingerprint = models.CharField(max_length=64)
    status = models.PositiveSmallIntegerField(null=True)
    content_type = models.TextField(blank=True)
    content = models.BinaryField(default=bytes)
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.digest
