from django.apps import AppConfig


class BudgetsConfig(AppConfig):
    name = "apps.budgets"

    def ready(self) -> None:
        from apps.budgets import ledger, spending  # noqa: F401 - registers their jobs
        from apps.jobs.daily import DAILY

        DAILY.append(ledger.PRUNE)
