from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.paginator import InfinitePaginator

from apps.conversations.inbound import visible_conversations
from apps.conversations.models import Conversation
from apps.conversations.search import MAX_SEARCH_CHARACTERS, matching
from apps.desk.console.pane import pane_of
from apps.tenants.access import Actor, Permission
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import tenant_site


@admin.register(Conversation, site=tenant_site)
class ConversationPage(Page):
    permission = Permission.READ_CONVERSATIONS
    menu = Menu(_("Support"), 120, "forum")
    empty = _("Conversations appear here once customers write.")
    change_form_template = "desk/conversation.html"
    fields = ["created_at"]
    list_display = ["summary", "customer", "surface", "mode", "message_count", "updated_at"]
    list_filter = ["mode"]
    list_select_related = ["customer"]
    search_fields = ["subject"]  # Only turns the box on.
    search_help_text = _("Search messages and customers")
    # Counting the rows, or sorting them by another column, would read every one.
    paginator = InfinitePaginator
    sortable_by = ()
    show_facets = admin.ShowFacets.NEVER

    def rows(self, actor: Actor) -> QuerySet[Conversation]:
        return visible_conversations(actor)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Conversation], search_term: str
    ) -> tuple[QuerySet[Conversation], bool]:
        return queryset.filter(matching(search_term.replace("\x00", "")[:MAX_SEARCH_CHARACTERS])), False

    def details(self, request: HttpRequest, row: Conversation) -> dict[str, Any]:
        return pane_of(request, row, whole=True)

    @admin.display(description=_("subject"))
    def summary(self, conversation: Conversation) -> str:
        return str(conversation)
