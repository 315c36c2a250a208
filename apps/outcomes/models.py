import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.conversations.models import Conversation, Message


class Status(models.TextChoices):
    OPEN = "open", _("Open")
    RESOLVED = "resolved", _("Resolved")
    HANDED_OFF = "handed_off", _("Handed off")
    ABANDONED = "abandoned", _("Abandoned")


class Resolution(models.TextChoices):
    CONFIRMED = "confirmed", _("Confirmed")
    ASSUMED = "assumed", _("Assumed")


class Lead(models.TextChoices):
    QUALIFIED = "qualified", _("Qualified")
    DISQUALIFIED = "disqualified", _("Disqualified")


class Outcome(models.Model):
    """What became of a conversation, from its first message on.

    `day` and `scopes` repeat the conversation's, so that the dashboard reads one narrow table.
    """

    conversation = models.OneToOneField(
        Conversation, models.CASCADE, primary_key=True, related_name="outcome"
    )
    day = models.DateField(_("started"))
    scopes = ArrayField(models.TextField(), default=list)
    status = models.CharField(_("outcome"), max_length=20, choices=Status, default=Status.OPEN)
    resolution = models.CharField(_("resolution"), max_length=20, choices=Resolution, blank=True)
    lead = models.CharField(_("lead"), max_length=20, choices=Lead, blank=True)
    lead_rule = models.TextField(_("lead rule"), blank=True)
    rating = models.PositiveSmallIntegerField(
        _("rating"), null=True, choices=[(stars, str(stars)) for stars in range(1, 6)]
    )
    comment = models.TextField(_("comment"), blank=True)
    thumbs_up = models.PositiveIntegerField(_("thumbs up"), default=0)
    thumbs_down = models.PositiveIntegerField(_("thumbs down"), default=0)
    rated_at = models.DateTimeField(null=True)
    changed_at = models.DateTimeField(_("changed"), auto_now=True)

    class Meta:
        ordering = ["-changed_at", "pk"]
        verbose_name = _("outcome")
        indexes = [
            models.Index(fields=["day"], name="outcome_by_day"),
            models.Index(fields=["-changed_at"], name="outcome_latest"),
            models.Index(fields=["conversation"], condition=models.Q(status="open"), name="outcome_open"),
        ]

    def __str__(self) -> str:
        return str(self.conversation)

    @property
    def in_words(self) -> object:
        if self.resolution:
            confirmed = self.resolution == Resolution.CONFIRMED
            return _("Resolved, confirmed") if confirmed else _("Resolved, assumed")
        return self.get_status_display()


class Thumb(models.Model):
    message = models.OneToOneField(Message, models.CASCADE, primary_key=True, related_name="thumb")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="thumbs")
    helpful = models.BooleanField()

    def __str__(self) -> str:
        return "up" if self.helpful else "down"


class TurnTally(models.Model):
    """Turns summed by UTC day, scopes and how long they took, so that the dashboard reads no turn."""

    day = models.DateField()
    scopes = ArrayField(models.TextField())
    scopes_digest = models.CharField(max_length=32)  # The scopes themselves can be too long for an index.
    milliseconds = models.PositiveIntegerField()
    turns = models.PositiveIntegerField()
    drafts = models.PositiveIntegerField()
    drafts_stopped = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["day", "milliseconds", "scopes_digest"], name="one_tally")
        ]

    def __str__(self) -> str:
        return f"{self.day}, {self.milliseconds} ms"


class DeletedTally(models.Model):
    """What conversations that have been deleted add to the dashboard, summed by UTC day and scopes."""

    day = models.DateField(db_index=True)
    scopes = ArrayField(models.TextField())
    counts = models.JSONField(default=dict)
    handoffs = models.JSONField(default=dict, help_text="By reason.")

    def __str__(self) -> str:
        return str(self.day)


class LeadRule(models.Model):
    class Source(models.TextChoices):
        MESSAGE = "message", _("What the customer writes")
        EMAIL = "email", _("The customer's email address")

    class Match(models.TextChoices):
        PHRASE = "phrase", _("Phrase")
        REGEX = "regex", _("Regular expression")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.TextField(_("name"), unique=True)
    lead = models.CharField(_("makes the lead"), max_length=20, choices=Lead, default=Lead.QUALIFIED)
    looks_at = models.CharField(_("looks at"), max_length=20, choices=Source, default=Source.MESSAGE)
    match = models.CharField(_("read as"), max_length=20, choices=Match, default=Match.PHRASE)
    pattern = models.TextField(_("pattern"))
    enabled = models.BooleanField(_("enabled"), default=True)

    class Meta:
        ordering = ["name"]
        verbose_name = _("lead rule")

    def __str__(self) -> str:
        return self.name
