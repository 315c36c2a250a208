from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class PromptsConfig(AppConfig):
    name = "apps.prompts"

    def ready(self) -> None:
        autodiscover_modules("prompts")  # Where apps declare their built-in prompts.
