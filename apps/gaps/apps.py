from django.apps import AppConfig


class GapsConfig(AppConfig):
    name = "apps.gaps"

    def ready(self) -> None:
        from apps.conversations.listeners import turn_listeners
        from apps.gaps import closing, grouping  # noqa: F401 - registers the retry job

        turn_listeners.append(grouping.note_turn)
