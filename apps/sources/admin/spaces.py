from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

from apps.inference.local.catalogue import embedder_presets
from apps.sources.models import EmbeddingSpace
from apps.sources.spaces import registry
from apps.sources.spaces.filling import progress_of
from apps.sources.stores import KINDS
from apps.tenants.access import Actor, Permission
from apps.tenants.console.forms import ConsoleForm
from apps.tenants.console.operations import operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import tenant_site


class SpaceForm(ConsoleForm):
    model = forms.CharField(label=_("Model"), required=False)
    store = forms.ChoiceField(
        label=_("Store"),
        required=False,
        choices=[("", _("Keep the current one")), *((name, kind.label) for name, kind in KINDS.items())],
    )
    url = forms.CharField(
        label=_("Address"),
        required=False,
        help_text=_("A Qdrant server, or the host of a Pinecone index. With none, Qdrant runs inside Tenet."),
    )
    credential = forms.CharField(
        label=_("Credential"),
        required=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        help_text=_("That server's key, which is stored encrypted, or a reference to it."),
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.fields["model"].help_text = _(
            "One that runs inside Tenet (%s), or provider/model. Leave it empty to keep the current one."
        ) % ", ".join(embedder_presets())


@admin.register(EmbeddingSpace, site=tenant_site)
class SpacePage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(_("Knowledge"), 280, "scatter_plot", _("embeddings"))
    list_before_template = "sources/spaces.html"
    list_display = ["model", "dimensions", "kept_in", "status", "progress"]
    fields = [*list_display, "url", "credential", "created_at"]

    def rows(self, actor: Actor) -> QuerySet[EmbeddingSpace]:
        return registry.visible_spaces(actor)

    def list_details(self, request: HttpRequest) -> dict[str, Any]:
        return {"is_changing": self.get_queryset(request).count() > 1}

    @admin.display(description=_("dimension"))
    def dimensions(self, space: EmbeddingSpace) -> int | None:
        return space.dimension or None

    @admin.display(description=_("store"))
    def kept_in(self, space: EmbeddingSpace) -> str:
        return KINDS[space.store].label

    @admin.display(description=_("progress"))
    def progress(self, space: EmbeddingSpace) -> str:
        return render_to_string(
            "sources/space_progress.html", {"space": space, "progress": progress_of(space)}
        )

    @operation(
        _("Change model or store"),
        SpaceForm,
        on_row=False,
        note=_("The new index is built beside the current one, which serves until it is complete."),
    )
    def change(self, actor: Actor, model: str, store: str, **server: Any) -> None:
        registry.change_space(model=model or None, store=store or None, **server, actor=actor)

    @operation(
        _("Discard"),
        dangerous=True,
        offered=registry.can_cancel,
        note=_("A build is thrown away. If a removal is failing, its index is left on that server."),
    )
    def cancel(self, actor: Actor, space: EmbeddingSpace) -> None:
        registry.cancel_space(space, actor=actor)
