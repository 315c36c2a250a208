from django.apps import AppConfig


class SourcesConfig(AppConfig):
    name = "apps.sources"

    def ready(self) -> None:
        from apps.sources import documents, search, spaces  # noqa: F401 - they register jobs and calls
        from apps.tenants.lifecycle import new_tenant_steps

        new_tenant_steps.append(spaces.create_default_space)
