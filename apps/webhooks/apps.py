from django.apps import AppConfig


class WebhooksConfig(AppConfig):
    name = "apps.webhooks"

    def ready(self) -> None:
        from apps.jobs.daily import DAILY
        from apps.tenants.events import event_listeners
        from apps.webhooks import endpoints, sending

        event_listeners.append(sending.on_event)
        DAILY.append(endpoints.PRUNE)
