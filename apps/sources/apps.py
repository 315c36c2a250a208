from django.apps import AppConfig


class SourcesConfig(AppConfig):
    name = "apps.sources"

    def ready(self) -> None:
        from apps.inference.providers import before_deleting_provider
        from apps.inference.routes import route_listeners
        from apps.jobs.daily import DAILY
        from apps.sources import archives, documents, search  # noqa: F401 - they register jobs and calls
        from apps.sources.enrichment import jobs as enrichment
        from apps.sources.spaces import rebuilding  # noqa: F401 - registers its job
        from apps.sources.spaces.registry import check_provider_unused, create_default_space
        from apps.sources.spaces.removal import drop_outside_indexes
        from apps.tenants.lifecycle import last_tenant_steps, new_tenant_steps

        new_tenant_steps.append(create_default_space)
        last_tenant_steps.append(drop_outside_indexes)
        before_deleting_provider.append(check_provider_unused)
        route_listeners.append(enrichment.route_was_set)
        DAILY.append(enrichment.CATCH_UP)
