from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from apps.gaps import closing
from apps.gaps.models import Gap
from apps.gaps.wordings import MAX_WORDINGS, wordings_of
from apps.tenants.access import Actor, Permission
from apps.tenants.console.badges import badge
from apps.tenants.console.forms import ConsoleForm, LongText
from apps.tenants.console.operations import operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import may, tenant_site

WRITE = Permission.WRITE_ANSWERS
_LABELS = {"open": "warning", "retrying": "info", "fixed": "success"}


class GapAnswerForm(ConsoleForm):
    question = forms.CharField(label=_("Question"), help_text=_("Take out anything about one customer."))
    answer = LongText(
        label=_("Answer"),
        help_text=_("It is sent whole, in these words."),
        widget=forms.Textarea({"rows": 5}),
    )


class StatusFilter(admin.SimpleListFilter):
    """With nothing chosen, the gaps that still need work."""

    title = _("status")
    parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [(each.value, each.label) for each in (Gap.Status.FIXED, Gap.Status.DISMISSED)]

    def choices(self, changelist: Any) -> Iterator[Any]:
        first, *others = super().choices(changelist)
        yield from [first | {"display": Gap.Status.OPEN.label}, *others]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Gap]) -> QuerySet[Gap]:
        if self.value() in (Gap.Status.FIXED, Gap.Status.DISMISSED):
            return queryset.filter(status=str(self.value()))
        return queryset.filter(status__in=[Gap.Status.OPEN, Gap.Status.RETRYING])


@admin.register(Gap, site=tenant_site)
class GapPage(Page):
    permission = Permission.READ_CONVERSATIONS
    menu = Menu(_("Support"), 130, "quiz")
    list_display = ["asked", "volume", "state", "audience", "last_asked_at"]
    list_filter = [StatusFilter]
    list_before_template = "gaps/tabs.html"
    search_fields = ["question"]
    empty = _("When the agent finds no answer to a customer's question, it appears here.")
    change_form_template = "gaps/gap.html"
    fields = ["question"]

    def rows(self, actor: Actor) -> QuerySet[Gap]:
        return closing.visible_gaps(actor)

    def initial_for(self, row: Any) -> dict[str, Any]:
        return {
            "question": closing.question_to_answer(row),
            "answer": row.answer.answer if row.answer else "",
        }

    def details(self, request: HttpRequest, row: Gap) -> dict[str, Any]:
        wordings = wordings_of(row)
        writable = may(request, WRITE) and row.status in (Gap.Status.OPEN, Gap.Status.DISMISSED)
        return {
            "wordings": wordings,
            "are_all_wordings": len(wordings) < MAX_WORDINGS,
            "answered": sum(each.is_answered for each in wordings),
            "was_retried": any(each.first.retry for each in wordings),
            "replies": closing.staff_replies(row),
            "answer_form": GapAnswerForm(initial=self.initial_for(row)) if writable else None,
        }

    @admin.display(description=_("question"))
    def asked(self, gap: Gap) -> str:
        return str(gap)

    @admin.display(description=_("scopes"))
    def audience(self, gap: Gap) -> str:
        return ", ".join(gap.scopes) or str(_("Everyone"))

    @badge(_("status"), _LABELS)
    def state(self, gap: Gap) -> tuple[str, str]:
        return gap.status, gap.get_status_display()

    @operation(_("Write the answer"), GapAnswerForm, permission=WRITE, offered=lambda row: False)
    def write(self, actor: Actor, gap: Gap, **fields: Any) -> Gap:
        return closing.answer_gap(gap, **fields, actor=actor)

    @operation(_("Retry"), permission=WRITE, at_once=True, offered=lambda row: row.status != "retrying")
    def retry(self, actor: Actor, gap: Gap) -> Gap:
        return closing.retry_gap(gap, actor=actor)

    @operation(_("Dismiss"), permission=WRITE, at_once=True, offered=lambda row: row.status == "open")
    def dismiss(self, actor: Actor, gap: Gap) -> None:
        closing.dismiss_gap(gap, actor=actor)
