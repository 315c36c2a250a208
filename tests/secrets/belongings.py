from apps.secrets.store import keep_credential
from apps.tenants.access import SYSTEM
from tests.belongings import HOSTILE


def furnish(world):
    return {
        "secret_id": keep_credential("a-pasted-key", label=HOSTILE, actor=SYSTEM).removeprefix("store://")
    }
