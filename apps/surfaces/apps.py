from django.apps import AppConfig

CHATS = [
    "telegram",
    "slack",
    "discord",
    "teams",
]


class SurfacesConfig(AppConfig):
    name = "apps.surfaces"

    def ready(self) -> None:
        from apps.conversations import listeners
        from apps.conversations.rollout import quiet_readers, rollout_readers
        from apps.conversations.surfaces import SENDERS
        from apps.jobs.daily import DAILY
        from apps.surfaces import configuration, rollouts
        from apps.surfaces.bridge import offering, receiving, showing
        from apps.surfaces.grpc import progress
        from apps.surfaces.kinds import WIDGET
        from apps.surfaces.widget import live
        from apps.tenants.lifecycle import new_tenant_steps

        SENDERS[progress.SURFACE] = progress.SENDER
        listeners.turn_listeners.append(progress.on_turn)
        SENDERS[WIDGET] = live.SENDER
        listeners.message_listeners.append(live.on_message)
        listeners.turn_listeners.append(live.on_turn)
        listeners.handoff_listeners.append(live.on_handoff)
        rollout_readers.append(rollouts.read_rollout)
        listeners.whereabouts_readers.append(showing.room_of)
        quiet_readers.append(rollouts.read_quiet)
        DAILY.append(receiving.FORGET_OLD)
        offering.offer_all(self.name, CHATS)
        new_tenant_steps.append(configuration.create_first_surfaces)
