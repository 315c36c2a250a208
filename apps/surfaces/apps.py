from django.apps import AppConfig


class SurfacesConfig(AppConfig):
    name = "apps.surfaces"

    def ready(self) -> None:
        from apps.conversations.surfaces import SENDERS
        from apps.surfaces.widget import embedding, live
        from apps.tenants.lifecycle import new_tenant_steps

        SENDERS[embedding.KIND] = live.SENDER
        new_tenant_steps.append(embedding.create_default_widget)
