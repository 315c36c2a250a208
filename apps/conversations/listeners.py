"""How higher apps follow conversations. Each runs in the change's transaction, under the conversation's lock.

None hears of a trial.
"""

from collections.abc import Callable

from apps.conversations.models import Message, Turn

message_listeners: list[Callable[[Message], None]] = []
turn_listeners: list[Callable[[Turn], None]] = []
"""Called once a turn has its result."""
