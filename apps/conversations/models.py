import uuid
from typing import cast

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex, OpClass
from django.db import models
from django.db.models.functions import Upper
from django.utils.translation import gettext_lazy as _


def _trigrams(*fields: str, name: str) -> GinIndex:
    """Serves `icontains`, in any script."""
    return GinIndex(*(OpClass(Upper(field), name="gin_trgm_ops") for field in fields), name=name)


class Customer(models.Model):
    """`external_id` is an identity that the tenant vouched for. A name or an email address proves nothing."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    external_id = models.CharField(_("external id"), max_length=255, blank=True)
    name = models.CharField(_("name"), max_length=200, blank=True)
    email = models.CharField(_("email"), max_length=254, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = _("customer")
        indexes = [_trigrams("name", "email", "external_id", name="customer_search")]
        constraints = [
            models.UniqueConstraint(
                fields=["external_id"], condition=~models.Q(external_id=""), name="one_customer_an_identity"
            )
        ]

    def __str__(self) -> str:
        return self.name or self.email or self.external_id or _("Visitor %s") % self.id.hex[:6]


class Conversation(models.Model):
    class Mode(models.TextChoices):
        AGENT = "agent", _("With the agent")
        STAFF = "staff", _("With staff")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    customer = models.ForeignKey(
        Customer, models.CASCADE, related_name="conversations", verbose_name=_("customer")
    )
    surface = models.CharField(_("surface"), max_length=40)
    surface_id = models.UUIDField(null=True, editable=False)
    scopes = ArrayField(models.TextField(), default=list, blank=True, verbose_name=_("scopes"))
    mode = models.CharField(_("mode"), max_length=20, choices=Mode, default=Mode.AGENT)
    supplied_history = models.JSONField(
        default=list,
        help_text="Earlier messages as a caller reported them. Tenet did not send or verify them.",
    )
    language = models.CharField(_("language"), max_length=20, blank=True)
    is_group = models.BooleanField(default=False, db_default=False, help_text="Others read it too.")
    is_trial = models.BooleanField(
        default=False, help_text="Staff trying the agent. It opens no handoff, and has no outcome."
    )
    prompt_versions = models.JSONField(
        default=dict, help_text="For a trial: versions to use, by prompt name."
    )
    experiment = models.JSONField(
        null=True, help_text="For a trial that is measured: the `routes` and `bars` to use."
    )
    subject = models.CharField(_("subject"), max_length=200, blank=True)
    message_count = models.PositiveIntegerField(_("messages"), default=0)
    created_at = models.DateTimeField(_("started"), auto_now_add=True)
    updated_at = models.DateTimeField(_("last message"), auto_now_add=True)

    class Meta:
        ordering = ["-updated_at", "id"]
        verbose_name = _("conversation")
        indexes = [
            models.Index(fields=["-updated_at"], name="conversation_latest"),
            models.Index(fields=["-updated_at"], condition=models.Q(mode="staff"), name="conversation_staff"),
        ]

    def __str__(self) -> str:
        return self.subject or str(_("New conversation"))


class Message(models.Model):
    class Role(models.TextChoices):
        USER = "user", _("Customer")
        ASSISTANT = "assistant", _("Agent")
        STAFF = "staff", _("Staff")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages", db_index=False)
    position = models.PositiveIntegerField()
    role = models.CharField(max_length=20, choices=Role)
    text = models.TextField()
    citations = models.JSONField(default=list)
    attachments = models.JSONField(default=list, db_default=[], help_text="Their names. None is read.")
    client_id = models.CharField(max_length=200, blank=True)
    delivery_error = models.TextField(blank=True, db_default="", help_text="Why the customer lacks it.")
    # Users live in the shared schema, which a constraint from every tenant's tables would hinder.
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.DO_NOTHING, db_constraint=False, null=True, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["position"]
        verbose_name = _("message")
        indexes = [_trigrams("text", name="message_search")]
        constraints = [
            models.UniqueConstraint(fields=["conversation", "position"], name="message_place"),
            models.UniqueConstraint(
                fields=["conversation", "role", "client_id"],
                condition=~models.Q(client_id=""),
                name="a_repeat_is_the_same_message",
            ),
        ]

    def __str__(self) -> str:
        return self.text[:80]

    @staticmethod
    def standing_for(attachments: list[str]) -> str:
        """The text of a message that has nothing else."""
        return f"📎 {', '.join(attachments)}"

    @property
    def has_no_words(self) -> bool:
        return bool(self.attachments) and self.text == self.standing_for(self.attachments)

    @property
    def turn_behind(self) -> "Turn | None":
        """The turn that wrote this message, whether it was sent at once or held for approval."""
        if draft := getattr(self, "draft", None):
            return cast(Turn, draft.turn)
        return getattr(self, "replies_for", None)


class Handoff(models.Model):
    class Reason(models.TextChoices):
        REQUESTED = "requested", _("Asked for a person")
        NO_ANSWER = "no_answer", _("The sources have no answer")
        UNSUPPORTED = "unsupported", _("The draft failed verification")
        POLICY = "policy", _("A rule or the escalation guidance applies")
        TIMEOUT = "timeout", _("The turn took too long")
        ERROR = "error", _("The turn failed")
        TAKEN_OVER = "taken_over", _("Staff stepped in")
        DRAFT = "draft", _("A draft needs approval")
        PAUSED = "paused", _("The agent is paused")
        APPROVAL = "approval", _("An action needs approval")
        EXPIRED = "expired", _("Nobody approved an action in time")
        ACTION = "action", _("An action needs a person")

    class Status(models.TextChoices):
        OPEN = "open", _("Open")
        CLOSED = "closed", _("Closed")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="handoffs")
    reason = models.CharField(_("reason"), max_length=40, choices=Reason)
    question = models.TextField(_("question"), blank=True)
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.OPEN)
    assignee = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.DO_NOTHING, db_constraint=False, null=True, related_name="+"
    )
    created_at = models.DateTimeField(_("opened"), auto_now_add=True)
    waiting_since = models.DateTimeField(null=True, help_text="Empty while staff owe the customer no reply.")
    closed_at = models.DateTimeField(_("closed"), null=True)

    class Meta:
        ordering = ["-created_at", "id"]
        verbose_name = _("handoff")
        indexes = [
            models.Index(fields=["status", "-created_at"], name="handoff_queue"),
            models.Index(fields=["-created_at"], name="handoff_latest"),
            models.Index(
                fields=["waiting_since", "created_at"],
                condition=models.Q(status="open"),
                name="handoff_waiting",
            ),
            models.Index(fields=["-closed_at"], condition=models.Q(status="closed"), name="handoff_closed"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["conversation"], condition=models.Q(status="open"), name="one_open_handoff"
            )
        ]

    def __str__(self) -> str:
        return self.question[:80] or self.get_reason_display()


class Turn(models.Model):
    """What became of one customer message. `result` is empty until the turn commits."""

    class Result(models.TextChoices):
        ANSWERED = "answered", _("Answered")
        CLARIFIED = "clarified", _("Asked to clarify")
        SMALLTALK = "smalltalk", _("Small talk")
        AWAITING_APPROVAL = "awaiting_approval", _("Awaiting approval")
        HANDED_OFF = "handed_off", _("Handed off")
        BLOCKED = "blocked", _("Blocked")
        WITH_STAFF = "with_staff", _("With staff")
        HELD = "held", _("Held")
        SILENT = "silent", _("Silent")

    SUPERSEDED = "superseded"
    REJECTED = "rejected"
    RATE_LIMITED = "rate_limited"
    PASSED_OVER = (SUPERSEDED, RATE_LIMITED)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="turns")
    message = models.OneToOneField(Message, models.CASCADE, related_name="turn")
    reply = models.OneToOneField(Message, models.SET_NULL, null=True, related_name="replies_for")
    handoff = models.ForeignKey(Handoff, models.SET_NULL, null=True, related_name="turns")
    result = models.CharField(max_length=40, choices=Result, blank=True)
    reason = models.CharField(max_length=40, blank=True)
    stages = models.JSONField(default=list)
    asked_by = models.JSONField(default=dict, db_default={}, help_text="Its actions are taken for them.")
    is_acting = models.BooleanField(
        default=False, db_default=False, help_text="It owes word of an action, so no newer message ends it."
    )
    resumed_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    deadline = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["created_at"]
        verbose_name = _("turn")

    def __str__(self) -> str:
        return self.result or "running"


class Action(models.Model):
    """A run that the agent proposed."""

    run = models.OneToOneField("tools.Run", models.CASCADE, related_name="proposal")
    turn = models.ForeignKey(Turn, models.CASCADE, related_name="actions", help_text="It says how it went.")
    asked_in = models.ForeignKey(
        Turn, models.CASCADE, related_name="+", help_text="An earlier turn, if `turn` is the customer's yes."
    )
    seen = models.CharField(max_length=40, blank=True, help_text="The last thing that the turn was told.")

    class Meta:
        ordering = ["id"]
        verbose_name = _("action")

    def __str__(self) -> str:
        return str(self.run)


class Draft(models.Model):
    """A verified reply that waits for staff, on a draft-only surface. Nothing ever changes its text."""

    class Status(models.TextChoices):
        PENDING = "pending", _("Waiting for approval")
        APPROVED = "approved", _("Approved")
        EDITED = "edited", _("Edited and sent")
        DISCARDED = "discarded", _("Discarded")
        SUPERSEDED = "superseded", _("A newer message came")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    turn = models.OneToOneField(Turn, models.CASCADE, related_name="draft")
    handoff = models.ForeignKey(Handoff, models.CASCADE, related_name="drafts")
    text = models.TextField()
    citations = models.JSONField(default=list)
    chunk_ids = models.JSONField(default=list, help_text="What it rests on.")
    status = models.CharField(max_length=20, choices=Status, default=Status.PENDING)
    message = models.OneToOneField(Message, models.SET_NULL, null=True, related_name="draft")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["created_at"]
        verbose_name = _("draft")
        constraints = [
            models.UniqueConstraint(
                fields=["handoff"], condition=models.Q(status="pending"), name="one_pending_draft"
            )
        ]

    def __str__(self) -> str:
        return self.text[:80]
