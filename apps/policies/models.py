import uuid
from typing import NamedTuple

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.policies.patterns import Pattern, compile_pattern
from apps.policies.redaction import Kind


class Rule(models.Model):
    class Match(models.TextChoices):
        PHRASE = "phrase", _("Phrase")
        REGEX = "regex", _("Regular expression")

    class Side(models.TextChoices):
        INPUT = "input", _("What customers write")
        OUTPUT = "output", _("What is sent back")
        BOTH = "both", _("Both")

    class Effect(models.TextChoices):
        BLOCK = "block", _("Block")
        REDACT = "redact", _("Redact")
        HAND_OFF = "hand_off", _("Hand off")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.TextField(_("name"), unique=True)
    pattern = models.TextField(_("pattern"))
    match = models.CharField(_("read as"), max_length=20, choices=Match, default=Match.PHRASE)
    applies_to = models.CharField(_("applies to"), max_length=20, choices=Side, default=Side.BOTH)
    action = models.CharField(_("action"), max_length=20, choices=Effect, default=Effect.BLOCK)
    case_sensitive = models.BooleanField(_("case-sensitive"), default=False)
    enabled = models.BooleanField(_("enabled"), default=True)
    updated_at = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        ordering = ["name"]
        verbose_name = _("rule")

    def __str__(self) -> str:
        return self.name

    def compiled(self) -> Pattern:
        is_regex = self.match == self.Match.REGEX
        return compile_pattern(self.pattern, is_regex=is_regex, case_sensitive=self.case_sensitive)


class Caution(models.TextChoices):
    CAUTIOUS = "cautious", _("Cautious")
    BALANCED = "balanced", _("Balanced")
    EAGER = "eager", _("Eager")


class Bars(NamedTuple):
    threshold: float | None = None
    """The confidence that the local answerer needs. `None` is the one fitted for each language."""
    support_threshold: float = 0.0
    """The support score that the weakest claim of a model's verified answer needs."""


PRESETS: dict[str, Bars] = {
    Caution.CAUTIOUS: Bars(0.85, 0.5),
    Caution.BALANCED: Bars(),
    Caution.EAGER: Bars(0.45),
}


class Guidance(models.Model):
    """The tenant's one row of settings. Until something is changed there is none, and the defaults apply."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    tone = models.TextField(_("tone"), blank=True)
    escalation = models.TextField(_("escalation"), blank=True)
    # Those turned off, so that a kind added later starts out on.
    unredacted = ArrayField(models.TextField(), default=list, blank=True)
    denied_keys = ArrayField(models.TextField(), default=list, blank=True)
    principles = models.JSONField(default=dict, blank=True, help_text="The tenant's own wording, by number.")
    memory = models.BooleanField(_("memory"), default=True, db_default=True)
    caution = models.CharField(max_length=20, choices=Caution, default="balanced", db_default="balanced")
    threshold = models.FloatField(null=True, help_text="In place of the preset's.")
    support_threshold = models.FloatField(null=True, help_text="In place of the preset's.")

    class Meta:
        verbose_name = verbose_name_plural = _("guidance and redaction")
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_guidance")]

    def __str__(self) -> str:
        return str(self._meta.verbose_name)

    @property
    def redact(self) -> list[Kind]:
        return [kind for kind in Kind if kind not in self.unredacted]

    @property
    def own_bars(self) -> dict[str, float]:
        return {name: value for name in Bars._fields if (value := getattr(self, name)) is not None}

    @property
    def bars(self) -> Bars:
        return PRESETS[self.caution]._replace(**self.own_bars)

    @property
    def wording(self) -> dict[int, str]:
        return {int(number): text for number, text in self.principles.items()}


class Principles(Guidance):
    """The same row, so that the console can give the principles a page of their own."""

    class Meta:
        proxy = True
        verbose_name = verbose_name_plural = _("principles")


class Retention(models.Model):
    """The tenant's own periods, in days. An empty one, or no row at all, means the installation's."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    conversation_days = models.PositiveIntegerField(null=True)
    memory_days = models.PositiveIntegerField(null=True)
    trace_days = models.PositiveIntegerField(null=True)
    archive_days = models.PositiveIntegerField(null=True)
    run_days = models.PositiveIntegerField(null=True)
    delivery_days = models.PositiveIntegerField(null=True)
    event_days = models.PositiveIntegerField(null=True)
    audit_days = models.PositiveIntegerField(null=True)

    class Meta:
        verbose_name = verbose_name_plural = _("retention")
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_retention")]

    def __str__(self) -> str:
        return str(self._meta.verbose_name)
