"""The screen that explains a turn, and the playground."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from apps.common.errors import TenetError
from apps.common.lookup import find
from apps.common.tenancy import tenant_or_none
from apps.conversations.inbound import post_message, wait_for
from apps.conversations.models import Turn
from apps.conversations.questions import question_of
from apps.explanations.explain import explain, visible_turns
from apps.explanations.playground import playground_turns, try_question, versions_to_try
from apps.prompts.admin import version_links
from apps.prompts.models import PromptVersion
from apps.tenants.access import Actor, Permission
from apps.tenants.console.forms import ConsoleForm, ListField, LongText
from apps.tenants.console.pages import Menu
from apps.tenants.console.screens import screen
from apps.tenants.console.sites import actor_of, may, tenant_site

_RECENT = 8


class QuestionForm(ConsoleForm):
    question = LongText(label=_("Question"), widget=forms.Textarea({"rows": 2, "dir": "auto"}))
    scopes = ListField(
        label=_("Scopes"), help_text=_("Ask as a customer who holds these. Empty is a visitor.")
    )
    prompt = forms.ChoiceField(label=_("Prompt"), required=False)

    def __init__(self, versions: Iterable[PromptVersion], **options: Any) -> None:
        super().__init__(**options)
        choices = [(_choice(each), _label(each)) for each in versions]
        if choices:
            vars(self)["fields"]["prompt"].choices = [("", _("As published")), *choices]
        else:
            del self.fields["prompt"]

    def prompt_versions(self) -> dict[str, int]:
        name, _colon, number = self.cleaned_data.get("prompt", "").partition(":")
        return {name: int(number)} if name else {}


@screen(tenant_site, "turns/<str:turn_id>/", Permission.READ_CONVERSATIONS)
def explain_turn(request: HttpRequest, turn_id: str) -> HttpResponse:
    turn = find(visible_turns(actor_of(request)), turn_id)
    context = {"title": _("Why it said that"), **_shown(request, turn)}
    return TemplateResponse(request, "explanations/turn.html", context)


@screen(tenant_site, "playground/", Permission.ASK, Menu(_("Support"), 140, "science", _("Playground")))
def playground(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    shown = find(playground_turns(actor), request.GET["turn"]) if "turn" in request.GET else None
    repeated = find(visible_turns(actor), request.GET["again"]) if "again" in request.GET else None
    initial = _asked_in(repeated, again=True) or _asked_in(shown, again=False) or request.GET.dict()
    form = QuestionForm(versions_to_try(actor), data=request.POST or None, initial=initial)
    if form.is_valid():
        try:
            turn = _ask(form, shown if "follow_up" in request.POST else None, repeated, actor)
        except TenetError as error:
            form.add_error(None, str(error))
        else:
            return redirect(f"{reverse('admin:playground')}?turn={wait_for(turn).id}")
    context = {
        "form": form,
        "repeated": repeated,
        "recent": playground_turns(actor).defer("stages").order_by("-created_at")[:_RECENT],
        **(_shown(request, shown) if shown else {}),
    }
    return TemplateResponse(request, "explanations/playground.html", context)


def _ask(form: QuestionForm, followed: Turn | None, repeated: Turn | None, actor: Actor) -> Turn:
    question = form.cleaned_data["question"]
    if followed:
        return post_message(followed.conversation, question, actor=actor)
    return try_question(
        question,
        history=question_of(repeated).history if repeated else (),
        scopes=form.cleaned_data["scopes"],
        prompt_versions=form.prompt_versions(),
        actor=actor,
    )


def _asked_in(turn: Turn | None, *, again: bool) -> dict[str, Any]:
    if turn is None:
        return {}
    versions = turn.conversation.prompt_versions
    return {
        "question": " ".join(question_of(turn).parts) if again else "",
        "scopes": turn.conversation.scopes,
        "prompt": next((f"{name}:{number}" for name, number in versions.items()), ""),
    }


def _shown(request: HttpRequest, turn: Turn) -> dict[str, Any]:
    return {
        "turn": turn,
        "why": explain(turn, actor=actor_of(request)),
        "earlier": question_of(turn).history,
        "may_try": may(request, Permission.ASK),
        "may_open_traces": may(request, Permission.MANAGE_TENANT),
    }


def _try_in_playground(request: HttpRequest, version: PromptVersion) -> tuple[object, str] | None:
    if tenant_or_none() and versions_to_try(actor_of(request)).filter(id=version.id).exists():
        return _("Try in the playground"), reverse("admin:playground", query={"prompt": _choice(version)})
    return None


def _choice(version: PromptVersion) -> str:
    return f"{version.prompt.name}:{version.number}"


def _label(version: PromptVersion) -> str:
    state = _("published") if version.number == version.prompt.published else _("not published")
    return f"{version} ({state}) {version.note[:60]}"


version_links.append(_try_in_playground)
