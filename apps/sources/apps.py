from django.apps import AppConfig


class SourcesConfig(AppConfig):
    name = "apps.sources"

    def ready(self) -> None:
        from apps.sources import documents, search  # noqa: F401 - they register jobs and calls
        from apps.sources.spaces.registry import create_default_space
        from apps.tenants.lifecycle import new_tenant_steps

        new_tenant_steps.append(create_default_space)
