import uuid
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from apps.common.lookup import find
from apps.conversations import handoffs
from apps.conversations.inbound import visible_conversations
from apps.conversations.models import Conversation, Handoff
from apps.conversations.transcript import open_handoff_of
from apps.sources.models import ApprovedAnswer
from apps.tenants.access import Actor, Permission
from apps.tenants.console.forms import ConsoleForm, LongText
from apps.tenants.console.operations import operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import may, tenant_site

GROUP = _("Support")
WORK = Permission.WORK_HANDOFFS


class ReplyForm(ConsoleForm):
    text = LongText(label=_("Reply to the customer"), widget=forms.Textarea({"rows": 4}))
    # Made as the form is drawn, so that a reply submitted twice arrives once.
    client_id = forms.CharField(widget=forms.HiddenInput, initial=uuid.uuid4, required=False)


class ChosenReply(ConsoleForm):
    message = forms.UUIDField(widget=forms.HiddenInput)


class TranscriptPage(Page):
    permission = Permission.READ_CONVERSATIONS
    change_form_template = "console/conversation.html"
    fields = ["created_at"]

    def transcript(
        self, request: HttpRequest, conversation: Conversation, *, can_reply: bool
    ) -> dict[str, Any]:
        return {
            "conversation": conversation,
            "transcript": conversation.messages.select_related("author", "turn"),
            "open_handoff": open_handoff_of(conversation),
            "can_work": may(request, WORK),
            "reply_form": ReplyForm() if can_reply and may(request, WORK) else None,
        }

    def _buttons(self, request: HttpRequest, row: object) -> list[dict[str, Any]]:
        return []  # The page holds the reply form itself.


@admin.register(Handoff, site=tenant_site)
class HandoffPage(TranscriptPage):
    menu = Menu(GROUP, 110, "support_agent")
    list_display = ["summary", "state", "reason", "customer", "assignee", "created_at"]
    list_filter = ["status", "reason"]
    list_select_related = ["conversation__customer", "assignee"]
    search_fields = ["question"]
    ordering = ["-status", "-created_at"]

    def rows(self, actor: Actor) -> QuerySet[Handoff]:
        return handoffs.visible_handoffs(actor)

    def details(self, request: HttpRequest, row: Handoff) -> dict[str, Any]:
        return self.transcript(request, row.conversation, can_reply=row.status == Handoff.Status.OPEN)

    @admin.display(description=_("question"))
    def summary(self, handoff: Handoff) -> str:
        return str(handoff)

    @admin.display(description=_("customer"))
    def customer(self, handoff: Handoff) -> str:
        return str(handoff.conversation.customer)

    @display(description=_("status"), label={"open": "warning", "closed": "success"})  # type: ignore[untyped-decorator]
    def state(self, handoff: Handoff) -> tuple[str, str]:
        return handoff.status, handoff.get_status_display()

    @operation(_("Send reply"), ReplyForm, permission=WORK)
    def reply(self, actor: Actor, handoff: Handoff, **fields: Any) -> Handoff:
        handoffs.reply_to_handoff(handoff, **fields, actor=actor)
        return handoff

    @operation(_("Close and hand back"), permission=WORK, note=_("The agent answers this customer again."))
    def close(self, actor: Actor, handoff: Handoff) -> None:
        handoffs.close_handoff(handoff, actor=actor)


@admin.register(Conversation, site=tenant_site)
class ConversationPage(TranscriptPage):
    menu = Menu(GROUP, 120, "forum")
    list_display = ["summary", "customer", "surface", "mode", "message_count", "updated_at"]
    list_filter = ["mode"]
    list_select_related = ["customer"]
    search_fields = ["subject", "customer__name", "customer__email"]

    def rows(self, actor: Actor) -> QuerySet[Conversation]:
        return visible_conversations(actor)

    def details(self, request: HttpRequest, row: Conversation) -> dict[str, Any]:
        return self.transcript(request, row, can_reply=True)

    @admin.display(description=_("subject"))
    def summary(self, conversation: Conversation) -> str:
        return str(conversation)

    @operation(_("Send reply"), ReplyForm, permission=WORK)
    def reply(self, actor: Actor, conversation: Conversation, **fields: Any) -> Conversation:
        handoffs.reply_as_staff(conversation, **fields, actor=actor)
        return conversation

    @operation(_("Make it an approved answer"), ChosenReply, permission=Permission.WRITE_ANSWERS)
    def propose(self, actor: Actor, conversation: Conversation, message: uuid.UUID) -> ApprovedAnswer:
        return handoffs.propose_answer(find(conversation.messages.all(), message), actor=actor)
