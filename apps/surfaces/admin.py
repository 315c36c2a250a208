from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, JsonResponse
from django.utils import translation
from django.utils.translation import gettext_lazy as _

from apps.common.errors import InvalidInput
from apps.conversations.language import best_language, shipped_languages
from apps.surfaces import configuration, forms
from apps.surfaces.bridge import sending, showing
from apps.surfaces.bridge.forms import NewSurfaceForm, SettingsForm
from apps.surfaces.bridge.registry import ADAPTERS
from apps.surfaces.bridge.status import State, state_of, with_a_failed_send
from apps.surfaces.credentials import usable_references
from apps.surfaces.kinds import KINDS, WIDGET
from apps.surfaces.models import Surface
from apps.surfaces.widget.appearance import appearance
from apps.surfaces.widget.embedding import script_tag
from apps.surfaces.widget.settings import SIGNING_SECRET, WidgetSettings
from apps.tenants.access import Actor, Permission
from apps.tenants.console.badges import badge
from apps.tenants.console.operations import Shown, operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.screens import screen
from apps.tenants.console.sites import actor_of, tenant_site

_STATE_COLOURS: dict[str, str] = {
    State.WORKING: "success",
    State.CONNECTING: "info",
    State.FAILING: "warning",
    State.STOPPED: "danger",
}


def _is_widget(surface: Surface) -> bool:
    return surface.kind == WIDGET


def _is_platform(surface: Surface) -> bool:
    return surface.kind in ADAPTERS


def _has_secret(surface: Surface) -> bool:
    return SIGNING_SECRET in surface.secrets


def _shown_once(secret: str) -> Shown:
    note = _("Copy it to your site's server now: it is not shown again. Never put it in a page.")
    return Shown(note, {_("Signing secret"): secret})


class _SettingsForm(forms.WidgetSettingsForm):
    """The widget's title is `name` among its settings, as the surface's own name is on its row."""

    def __init__(self, *, initial: dict[str, Any], **options: Any) -> None:
        super().__init__(initial=WidgetSettings.model_validate(initial["settings"]).model_dump(), **options)


@admin.register(Surface, site=tenant_site)
class SurfacePage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(_("Settings"), 800, "chat_bubble")
    list_display = ["name", "kind_label", "rollout", "state"]
    fields = ["name"]
    change_form_template = "surfaces/surface.html"
    list_before_template = "surfaces/list_top.html"

    class Media:
        css = {"all": ["surfaces/surface.css"]}

    def rows(self, actor: Actor) -> QuerySet[Surface]:
        surfaces = configuration.visible_surfaces(actor).select_related("health")
        return surfaces.annotate(has_failed_sends=with_a_failed_send())

    def list_details(self, request: HttpRequest) -> dict[str, Any]:
        return {"platforms": showing.platforms()}

    def details(self, request: HttpRequest, row: Surface) -> dict[str, Any]:
        rollouts = [(each.value, each.label, meaning) for each, meaning in forms.ROLLOUT_MEANINGS.items()]
        if _is_platform(row):
            shown = showing.page_of(row, actor_of(request))
            vars(row)["shown_state"] = shown["status"].state
            settling = [self.button_for(each, row) for each in (self.retry_sends, self.discard_sends)]
            own = {"title": row.name, "rollouts": rollouts, "state_badge": self.state(row)}
            return {**shown, **own, "send_buttons": settling}
        if not _is_widget(row):
            return {"title": row.name, "rollouts": rollouts}
        return {
            "title": row.name,
            "rollouts": rollouts,
            "script_tag": script_tag(row),
            "settings_form": _SettingsForm(initial=vars(row)),
            "has_secret": _has_secret(row),
            "secrets_in_use": len(usable_references(row, SIGNING_SECRET)),
            "languages": [translation.get_language_info(code) for code in shipped_languages()],
        }

    @admin.display(description=_("kind"), ordering="kind")
    def kind_label(self, surface: Surface) -> object:
        return KINDS[surface.kind].label

    @badge(_("state"), _STATE_COLOURS)
    def state(self, surface: Surface) -> tuple[str, object]:
        if not _is_platform(surface):
            return "", _("On") if surface.enabled else State.OFF.label
        state = vars(surface).get("shown_state") or state_of(
            surface, surface.health, has_failed_sends=vars(surface)["has_failed_sends"]
        )
        return state, state.label

    @operation(_("Add widget"), forms.NewWidgetForm, on_row=False)
    def create(self, actor: Actor, **fields: Any) -> Surface:
        return configuration.create_surface(WIDGET, **fields, actor=actor)

    @operation(_("Connect"), NewSurfaceForm, on_row=False, offered=lambda surface: False)
    def connect(self, actor: Actor, **fields: Any) -> Surface:
        return configuration.create_surface(**fields, actor=actor)

    @operation(_("Change settings"), SettingsForm, offered=_is_platform)
    def edit(self, actor: Actor, surface: Surface, **fields: Any) -> Surface:
        return configuration.change_surface(surface, **fields, actor=actor)

    @operation(
        _("Reconnect"), at_once=True, offered=lambda surface: _is_platform(surface) and surface.enabled
    )
    def reconnect(self, actor: Actor, surface: Surface) -> Surface:
        configuration.reconnect_surface(surface, actor=actor)
        return surface

    # These two are under the list of failed sends.
    @operation(_("Send them again"), at_once=True, offered=lambda surface: False)
    def retry_sends(self, actor: Actor, surface: Surface) -> Surface:
        sending.retry_failed_sends(surface, actor=actor)
        return surface

    @operation(
        _("Discard them"),
        note=_("The desk goes on showing these replies as not delivered."),
        offered=lambda surface: False,
    )
    def discard_sends(self, actor: Actor, surface: Surface) -> Surface:
        sending.discard_failed_sends(surface, actor=actor)
        return surface

    @operation(_("Rename"), forms.NameForm)
    def rename(self, actor: Actor, surface: Surface, name: str) -> Surface:
        return configuration.change_surface(surface, name=name, actor=actor)

    # The surface's page has these two forms in it, so they need no button.
    @operation(_("Change rollout"), forms.RolloutForm, offered=lambda surface: False)
    def roll_out(self, actor: Actor, surface: Surface, rollout: str) -> Surface:
        return configuration.change_surface(surface, rollout=rollout, actor=actor)

    @operation(_("Save settings"), _SettingsForm, offered=lambda surface: False)
    def configure(self, actor: Actor, surface: Surface, **settings: Any) -> Surface:
        return configuration.change_surface(surface, settings=settings, actor=actor)

    @operation(
        _("Make signing secret"),
        note=_("Your site's server signs who a visitor is with it, and which scopes they have."),
        offered=lambda surface: _is_widget(surface) and not _has_secret(surface),
    )
    def make_secret(self, actor: Actor, surface: Surface) -> Shown:
        return _shown_once(configuration.rotate_signing_secret(surface, keep_previous=True, actor=actor))

    @operation(_("Rotate signing secret"), forms.RotationForm, offered=_has_secret)
    def rotate_secret(self, actor: Actor, surface: Surface, keep_previous: bool) -> Shown:
        return _shown_once(
            configuration.rotate_signing_secret(surface, keep_previous=keep_previous, actor=actor)
        )

    @operation(
        _("Turn off"),
        note=_("Customers can no longer write here, and replies no longer reach them."),
        offered=lambda surface: not configuration.is_built_in(surface) and surface.enabled,
    )
    def turn_off(self, actor: Actor, surface: Surface) -> Surface:
        return configuration.change_surface(surface, enabled=False, actor=actor)

    @operation(_("Turn on"), at_once=True, offered=lambda surface: not surface.enabled)
    def turn_on(self, actor: Actor, surface: Surface) -> Surface:
        return configuration.change_surface(surface, enabled=True, actor=actor)

    @operation(
        _("Delete"),
        dangerous=True,
        note=_("Customers can no longer write here. Staff keep its conversations, but cannot reply."),
        offered=lambda surface: not configuration.is_built_in(surface),
    )
    def delete(self, actor: Actor, surface: Surface) -> None:
        configuration.delete_surface(surface, actor=actor)


@screen(tenant_site, "surfaces/preview/", Permission.MANAGE_TENANT)
def widget_preview(request: HttpRequest) -> JsonResponse:
    """How the widget would look with the settings that are in the form, or what is wrong with them."""
    form = forms.WidgetSettingsForm(data=request.POST)
    if not form.is_valid():
        return JsonResponse({"detail": " ".join(f"{f.label}: {f.errors[0]}" for f in form if f.errors)})
    try:
        chosen = WidgetSettings.model_validate(KINDS[WIDGET].clean_settings(form.cleaned_data))
    except InvalidInput as error:
        return JsonResponse({"detail": str(error)})
    language = best_language([request.POST.get("language", "")])
    return JsonResponse(appearance(chosen, tenant_name=vars(request)["tenant"].name, language=language))
