"""What the widget needs before it can draw itself. It is the same for every visitor who has one language."""

from typing import Any

from django.conf import settings
from django.utils import translation

from apps.surfaces.widget.colors import palette
from apps.surfaces.widget.settings import WidgetSettings
from apps.surfaces.widget.texts import TEXTS


def appearance(chosen: WidgetSettings, *, tenant_name: str, language: str) -> dict[str, Any]:
    with translation.override(language):
        texts = {name: str(text) for name, text in TEXTS.items()}
    return {
        "name": chosen.name or tenant_name,
        "greeting": chosen.greeting or texts["greeting"],
        "suggestions": chosen.suggestions,
        "colors": palette(chosen.color),
        "position": chosen.position,
        "language": language,
        "texts": texts,
        "max_characters": settings.TENET_MAX_MESSAGE_CHARACTERS,
    }
