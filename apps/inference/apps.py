from django.apps import AppConfig


class InferenceConfig(AppConfig):
    name = "apps.inference"

    def ready(self) -> None:
        from apps.inference.traces import RETENTION
        from apps.jobs.daily import DAILY

        DAILY.append(RETENTION)
