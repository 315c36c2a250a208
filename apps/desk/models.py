import uuid

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.conversations.models import Conversation, Handoff, Message

# Users live in the shared schema, which a constraint from every tenant's tables would hinder.
USER = settings.AUTH_USER_MODEL


class Note(models.Model):
    """For colleagues. It is no `Message`, so nothing that reads or delivers messages can come across it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="notes")
    author = models.ForeignKey(USER, models.DO_NOTHING, db_constraint=False, null=True, related_name="+")
    text = models.TextField()
    client_id = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["created_at"]
        verbose_name = _("note")

    def __str__(self) -> str:
        return self.text[:80]


class Activity(models.Model):
    """A line in the thread, such as who claimed or closed a handoff."""

    handoff = models.ForeignKey(Handoff, models.CASCADE, related_name="activities")
    change = models.CharField(max_length=40)
    user = models.ForeignKey(USER, models.DO_NOTHING, db_constraint=False, null=True, related_name="+")
    assignee = models.ForeignKey(USER, models.DO_NOTHING, db_constraint=False, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.change


class BusinessHours(models.Model):
    """A tenant has one or none. With none, its staff are never said to be away."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1, editable=False)
    time_zone = models.CharField(max_length=100)
    week = models.JSONField(help_text='Spans by weekday, such as {"monday": ["09:00-17:00"]}.')
    closed_dates = ArrayField(models.DateField(), default=list)

    class Meta:
        verbose_name = verbose_name_plural = _("business hours")

    def __str__(self) -> str:
        return self.time_zone


class ReplyAddress(models.Model):
    """Where a customer asked for one handoff's replies. It was typed, so it identifies nobody."""

    handoff = models.OneToOneField(Handoff, models.CASCADE, related_name="reply_address")
    address = models.CharField(max_length=254, blank=True)
    changes = models.PositiveSmallIntegerField(default=0)

    def __str__(self) -> str:
        return self.address


class EmailedReply(models.Model):
    class Status(models.TextChoices):
        PENDING = "pending", _("Being sent by email")
        SENT = "sent", _("Also sent by email")
        FAILED = "failed", _("The email could not be sent")
        OVER_LIMIT = "over_limit", _("Not sent by email: the limit was reached")

    message = models.OneToOneField(Message, models.CASCADE, related_name="emailed")
    handoff = models.ForeignKey(Handoff, models.CASCADE, related_name="emails")
    address = models.CharField(max_length=254, db_index=True)
    status = models.CharField(max_length=20, choices=Status, default=Status.PENDING)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.address


class AlertPreference(models.Model):
    class Email(models.TextChoices):
        ALL = "all", _("New handoffs, and those assigned to me")
        ASSIGNED = "assigned", _("Only those assigned to me")
        NONE = "none", _("Never")

    user = models.OneToOneField(USER, models.DO_NOTHING, db_constraint=False, related_name="+")
    email = models.CharField(max_length=20, choices=Email)

    def __str__(self) -> str:
        return self.email


class Alert(models.Model):
    """A handoff for a member's next email."""

    user = models.ForeignKey(USER, models.DO_NOTHING, db_constraint=False, related_name="+")
    handoff = models.ForeignKey(Handoff, models.CASCADE, related_name="+")
    sent_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return str(self.handoff_id)
