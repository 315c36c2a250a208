from django.apps import AppConfig


class VerificationConfig(AppConfig):
    name = "apps.verification"

    def ready(self) -> None:
        from apps.verification import api  # noqa: F401 - registers its worker call
