from django.apps import AppConfig


class OperationsConfig(AppConfig):
    name = "apps.operations"

    def ready(self) -> None:
        from apps.conversations.listeners import whereabouts_readers
        from apps.jobs.daily import DAILY
        from apps.operations.customers.linking import data_of_customer
        from apps.operations.retention import sweeping

        DAILY.extend(sweeping.JOBS)
        whereabouts_readers.append(data_of_customer)
