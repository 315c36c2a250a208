from apps.tenants.access import SYSTEM
from apps.tenants.invitations import invite
from apps.tenants.models import Role
from tests.belongings import HOSTILE


def furnish(world):
    invited = invite(world.tenant, "invited@example.com", Role.AGENT, scopes=[HOSTILE], actor=SYSTEM)
    return {"invitation_id": str(invited.invitation.id)}
