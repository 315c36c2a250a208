from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from apps.sources import links
from apps.sources.admin.forms import LinkForm
from apps.sources.models import Link
from apps.tenants.access import Actor, Permission
from apps.tenants.console.operations import operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import tenant_site

CHANGE = Permission.CHANGE_KNOWLEDGE


@admin.register(Link, site=tenant_site)
class LinkPage(Page):
    permission = Permission.READ_KNOWLEDGE
    menu = Menu(_("Knowledge"), 240, "link", _("allowed links"))
    empty = _("The agent gives only links that are listed here. Those in your documents are added for you.")
    list_display = fields = readonly_fields = ["url", "label", "origin", "audience"]
    search_fields = ["url", "label"]

    def rows(self, actor: Actor) -> QuerySet[Link]:
        return links.visible_links(actor)

    @admin.display(description=_("found in"))
    def origin(self, link: Link) -> str:
        return str(link.document or _("Your own entry"))

    @admin.display(description=_("scopes"))
    def audience(self, link: Link) -> str:
        return ", ".join((link.document or link).scopes) or str(_("Everyone"))

    @operation(
        _("Add a link"),
        LinkForm,
        on_row=False,
        permission=CHANGE,
        note=_("A model may give it in a reply. Links in your documents are allowed without being added."),
    )
    def add(self, actor: Actor, **fields: Any) -> None:
        links.add_link(**fields, actor=actor)

    @operation(_("Delete"), permission=CHANGE, dangerous=True, offered=lambda link: not link.document_id)
    def delete(self, actor: Actor, link: Link) -> None:
        links.delete_link(link, actor=actor)
