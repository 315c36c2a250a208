from django.apps import AppConfig
from django.db.models.signals import post_delete


class TenantsConfig(AppConfig):
    name = "apps.tenants"

    def ready(self) -> None:
        from django_tenants.signals import tenant_delete_callback

        from apps.tenants.login import passwords  # noqa: F401 - registers its job

        # It listens to every model, which would make Django load each row that it deletes.
        post_delete.disconnect(tenant_delete_callback)
