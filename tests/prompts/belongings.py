from apps.prompts import changes
from apps.prompts.content import Content
from apps.tenants.access import SYSTEM
from tests.belongings import HOSTILE


def furnish(world):
    first = Content(system=HOSTILE, output_schema={"title": HOSTILE})
    prompt = changes.create_prompt("furnished-prompt", first, description=HOSTILE, actor=SYSTEM)
    changes.add_version(
        prompt, Content(system=f"Now {HOSTILE}", template=HOSTILE), note=HOSTILE, actor=SYSTEM
    )
    changes.publish(prompt, 1, actor=SYSTEM)
    changes.set_label(prompt, "staging", 2, actor=SYSTEM)
    return {"prompt_name": prompt.name, "version_number": "2", "prompt_label": "staging"}
