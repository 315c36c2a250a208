from collections.abc import Iterator

from django.utils.translation import gettext as _

from apps.common.tenancy import current_tenant
from apps.conversations.listeners import Whereabouts
from apps.conversations.models import Conversation
from apps.tenants.console.sites import console_url


def data_of_customer(conversation: Conversation) -> Iterator[Whereabouts]:
    """Among a conversation's details, since that is where a customer asks for it."""
    page = f"{console_url(current_tenant())}customers/{conversation.customer_id}/"
    yield Whereabouts(_("Customer data"), _("Export or erase"), page)
