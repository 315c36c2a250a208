from apps.policies.guidance import add_principle, change_guidance
from apps.policies.rules import add_rule
from apps.tenants.access import SYSTEM
from tests.belongings import HOSTILE


def furnish(world):
    change_guidance(tone=HOSTILE, escalation=HOSTILE, denied_keys=[HOSTILE], actor=SYSTEM)
    return {
        "rule_id": str(add_rule(name=HOSTILE, pattern=f"{HOSTILE} twice", actor=SYSTEM).id),
        "principle_number": str(add_principle(HOSTILE, actor=SYSTEM).number),
    }
