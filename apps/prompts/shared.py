"""The platform's prompts, as a tenant may read them."""

from dataclasses import dataclass

from django.db.models import F

from apps.common.tenancy import outside_tenants, tenant_or_none
from apps.prompts.models import Prompt, PromptVersion


@dataclass(frozen=True)
class SharedPrompt:
    prompt: Prompt
    published: PromptVersion
    overridden: bool


def shared_prompts() -> dict[str, SharedPrompt]:
    """By name. Outside a tenant there are none."""
    if tenant_or_none() is None:
        return {}
    own = set(Prompt.objects.exclude(published=None).values_list("name", flat=True))
    with outside_tenants():
        published = PromptVersion.objects.filter(number=F("prompt__published")).select_related("prompt")
        return {
            version.prompt.name: SharedPrompt(version.prompt, version, version.prompt.name in own)
            for version in published.order_by("prompt__name")
        }
