from django.apps import AppConfig


class OutcomesConfig(AppConfig):
    name = "apps.outcomes"

    def ready(self) -> None:
        from apps.conversations.listeners import handoff_listeners, message_listeners, turn_listeners
        from apps.outcomes import listening

        message_listeners.append(listening.on_message)
        turn_listeners.append(listening.on_turn)
        handoff_listeners.append(listening.on_handoff)
