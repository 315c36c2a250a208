from django.apps import AppConfig


class SurfacesConfig(AppConfig):
    name = "apps.surfaces"

    def ready(self) -> None:
        from apps.conversations.rollout import rollout_readers
        from apps.conversations.surfaces import SENDERS
        from apps.surfaces import configuration
        from apps.surfaces.kinds import WIDGET
        from apps.surfaces.widget import live
        from apps.tenants.lifecycle import new_tenant_steps

        SENDERS[WIDGET] = live.SENDER
        rollout_readers.append(configuration.read_rollout)
        new_tenant_steps.append(configuration.create_first_surfaces)
