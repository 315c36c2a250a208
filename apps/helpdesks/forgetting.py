"""The help desk keeps a ticket whose conversation Tenet has deleted, and Tenet must not read it back in."""

from collections.abc import Collection
from uuid import UUID

from apps.helpdesks.markers import ends_in_one
from apps.helpdesks.models import ForgottenTicket, Ticket
from apps.helpdesks.values import Author, RemoteTicket
from apps.surfaces.models import Surface


def forget_tickets_of(conversation_ids: Collection[UUID]) -> None:
    """Call it in the transaction that deletes them. A ticket that Tenet opened is never adopted anyway."""
    own = Ticket.objects.filter(conversation__in=conversation_ids, handoff=None)
    ForgottenTicket.objects.bulk_create(
        [ForgottenTicket(**ticket) for ticket in own.values("surface_id", "remote_id", "seen")],
        update_conflicts=True,
        unique_fields=["surface", "remote_id"],
        update_fields=["seen", "forgotten_at"],
    )


def forgotten_comments(surface: Surface, remote: RemoteTicket) -> set[str]:
    """The ids of those that had been read, or written, when the ticket's conversation was deleted."""
    ticket = ForgottenTicket.objects.filter(surface=surface, remote_id=remote.id).first()
    if ticket is None:
        return set()
    # Help desks give whole seconds, and a comment of that same second may be the customer's next.
    until = ticket.forgotten_at.replace(microsecond=0)
    earlier = (each for each in remote.comments if each.written_at and each.written_at < until)
    tenets = (each for each in remote.comments if each.author is Author.STAFF and ends_in_one(each.text))
    return {*ticket.seen, *(each.id for each in (*earlier, *tenets))}
