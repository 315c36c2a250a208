from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from apps.outcomes import leads, screens  # noqa: F401 - registers the screens
from apps.outcomes.models import Lead, LeadRule, Outcome
from apps.outcomes.tracking import visible_outcomes
from apps.tenants.access import Actor, Permission
from apps.tenants.console.badges import badge
from apps.tenants.console.forms import ConsoleForm
from apps.tenants.console.operations import operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import tenant_site

_COLOURS = {"resolved": "success", "handed_off": "warning", "abandoned": "danger"}


@admin.register(Outcome, site=tenant_site)
class OutcomePage(Page):
    permission = Permission.READ_CONVERSATIONS
    menu = Menu(_("Support"), 125, "task_alt")
    empty = _("Each conversation's outcome, with its customer's rating and comment.")
    list_display = ["subject", "state", "lead", "rating", "remark", "changed_at"]
    list_display_links = None
    list_filter = ["status", "resolution", "lead", "rating"]
    sortable_by = ["changed_at"]
    fields = ["subject", "state", "lead", "lead_rule", "thumbs_up", "thumbs_down", "rating", "comment"]

    def rows(self, actor: Actor) -> QuerySet[Outcome]:
        # Joined, a rare filter would make the planner read every conversation.
        return visible_outcomes(actor).prefetch_related("conversation")

    @admin.display(description=_("conversation"))
    def subject(self, outcome: Outcome) -> str:
        url = reverse("admin:conversations_conversation_change", args=[outcome.pk])
        return format_html('<a class="text-link" href="{}">{}</a>', url, outcome)

    @badge(_("outcome"), _COLOURS)
    def state(self, outcome: Outcome) -> tuple[str, object]:
        return outcome.status, outcome.in_words

    @admin.display(description=_("comment"))
    def remark(self, outcome: Outcome) -> str:
        return Truncator(outcome.comment).chars(100)


class NewLeadRuleForm(ConsoleForm):
    name = forms.CharField(label=_("Name"))
    looks_at = forms.ChoiceField(label=_("Looks at"), choices=LeadRule.Source.choices)
    pattern = forms.CharField(
        label=_("Pattern"), help_text=_("Such as “bulk order”, or “@example.com”. Case does not matter.")
    )
    match = forms.ChoiceField(label=_("Read as"), choices=LeadRule.Match.choices)
    lead = forms.ChoiceField(
        label=_("Makes the lead"),
        choices=Lead.choices,
        help_text=_("If both kinds match, it is disqualified."),
    )


class LeadRuleForm(NewLeadRuleForm):
    enabled = forms.BooleanField(label=_("Enabled"), required=False)


@admin.register(LeadRule, site=tenant_site)
class LeadRulePage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(_("Settings"), 855, "filter_alt")
    empty = _("A lead rule marks a conversation as a sales lead, or as none, by what the customer writes.")
    list_display = fields = ["name", "looks_at", "pattern", "match", "lead", "enabled"]

    def rows(self, actor: Actor) -> QuerySet[LeadRule]:
        return leads.visible_lead_rules(actor)

    @operation(
        _("Add lead rule"), NewLeadRuleForm, on_row=False, note=_("It applies to messages from now on.")
    )
    def create(self, actor: Actor, **terms: Any) -> None:
        leads.add_lead_rule(**terms, actor=actor)

    @operation(_("Edit"), LeadRuleForm)
    def edit(self, actor: Actor, rule: LeadRule, **terms: Any) -> None:
        leads.change_lead_rule(rule, **terms, actor=actor)

    @operation(_("Delete"), dangerous=True, note=_("The leads that it marked stay marked."))
    def delete(self, actor: Actor, rule: LeadRule) -> None:
        leads.delete_lead_rule(rule, actor=actor)
