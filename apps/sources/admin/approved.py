from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from apps.sources import approved
from apps.sources.admin.forms import AnswerForm
from apps.sources.models import ApprovedAnswer
from apps.tenants.access import Actor, Permission
from apps.tenants.console.badges import badge
from apps.tenants.console.operations import operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import tenant_site

WRITE = Permission.WRITE_ANSWERS


@admin.register(ApprovedAnswer, site=tenant_site)
class AnswerPage(Page):
    permission = Permission.READ_KNOWLEDGE
    menu = Menu(_("Knowledge"), 230, "verified")
    empty = _("Write a question and its answer. It takes precedence over your documents.")
    list_display = ["question", "opening", "state", "audience", "updated_at"]
    list_filter = ["status"]
    search_fields = ["document__title", "document__text"]
    fields = ["question", "answer", "state", "audience", "updated_at"]
    readonly_fields = fields

    def rows(self, actor: Actor) -> QuerySet[ApprovedAnswer]:
        return approved.visible_answers(actor)

    def initial_for(self, row: Any) -> dict[str, Any]:
        return {"question": row.question, "answer": row.answer, "scopes": row.scopes}

    @admin.display(description=_("answer"))
    def opening(self, written: ApprovedAnswer) -> str:
        return Truncator(written.answer).chars(90)

    @admin.display(description=_("scopes"))
    def audience(self, written: ApprovedAnswer) -> str:
        return ", ".join(written.scopes) or str(_("Everyone"))

    @badge(_("status"), {"approved": "success", "draft": "warning"})
    def state(self, written: ApprovedAnswer) -> tuple[str, str]:
        return written.status, written.get_status_display()

    @operation(
        _("Write an answer"),
        AnswerForm,
        on_row=False,
        permission=WRITE,
        note=_("From the next message on, it takes precedence over your documents."),
    )
    def write(self, actor: Actor, **fields: Any) -> None:
        approved.write_answer(**fields, actor=actor)

    @operation(
        _("Review and approve"),
        AnswerForm,
        permission=WRITE,
        offered=lambda row: row.status == "draft",
        note=_("It was written to one customer. Take out names, order details and one-off promises."),
    )
    def review(self, actor: Actor, written: ApprovedAnswer, **fields: Any) -> ApprovedAnswer:
        return approved.change_answer(written, **fields, approve=True, actor=actor)

    @operation(_("Edit"), AnswerForm, permission=WRITE, offered=lambda row: row.status == "approved")
    def edit(self, actor: Actor, written: ApprovedAnswer, **fields: Any) -> ApprovedAnswer:
        return approved.change_answer(written, **fields, actor=actor)

    @operation(_("Delete"), permission=WRITE, dangerous=True, note=_("The agent stops using it at once."))
    def delete(self, actor: Actor, written: ApprovedAnswer) -> None:
        approved.delete_answer(written, actor=actor)
