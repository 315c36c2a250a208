"""Finding conversations by what was said in them and by who the customer is."""

from uuid import UUID

from django.db.models import Exists, OuterRef, Q

from apps.common.validation import check_text
from apps.conversations.models import Customer, Message

MAX_SEARCH_CHARACTERS = 200
_MAX_WORDS = 6
_FEW = 2_000
_SHORTEST_INDEXED = 3


def matching(search: str, *, through: str = "") -> Q:
    """Conversations that hold every word, or have that id. `through` is the path to them from other rows."""
    words = check_text(search, "search", limit=MAX_SEARCH_CHARACTERS, required=False).split()
    try:
        return Q(**{f"{through}id": UUID(search.strip())}) | _holding(search.strip(), through)
    except ValueError:
        return Q(*(_holding(word, through) for word in words[:_MAX_WORDS]))


def _holding(word: str, through: str) -> Q:
    """A rare word is looked up in the index. A common one is soon met by walking the list, newest first."""
    messages = Message.objects.filter(text__icontains=word).order_by()
    customers = Customer.objects.filter(
        Q(name__icontains=word) | Q(email__icontains=word) | Q(external_id__icontains=word)
    )
    said = Q(Exists(messages.filter(conversation=OuterRef(f"{through}id"))))
    named = Q(Exists(customers.filter(id=OuterRef(f"{through}customer_id"))))
    if len(word) < _SHORTEST_INDEXED:
        return said | named
    said_in = list(messages.values_list("conversation_id", flat=True)[:_FEW])
    named_in = list(
        customers.filter(conversations__isnull=False).values_list("conversations", flat=True)[:_FEW]
    )

    def among(ids: list[UUID], otherwise: Q) -> Q:
        return Q(**{f"{through}id__in": ids}) if len(ids) < _FEW else otherwise

    return among(said_in, said) | among(named_in, named)
