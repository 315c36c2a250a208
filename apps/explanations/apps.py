from django.apps import AppConfig


class ExplanationsConfig(AppConfig):
    name = "apps.explanations"

    def ready(self) -> None:
        from apps.explanations.playground import PRUNE
        from apps.jobs.daily import DAILY

        DAILY.append(PRUNE)
