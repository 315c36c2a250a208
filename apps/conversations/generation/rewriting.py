from apps.budgets.features import Feature
from apps.common.errors import TenetError
from apps.conversations import prompts
from apps.conversations.generation import formats
from apps.conversations.generation.calling import TurnModels, conversation_of
from apps.conversations.questions import Inquiry

_SECONDS = 10
_MAX_CHARACTERS = 500


def standalone_question(inquiry: Inquiry, models: TurnModels) -> str | None:
    """A follow-up as a question of its own. It guides the search, and is never shown or taken as evidence."""
    if not inquiry.history:
        return None
    with models.stages.run("rewrite") as record:
        try:
            result = models.call(
                Feature.REWRITE,
                prompts.REWRITE,
                conversation_of(inquiry),
                schema=formats.REWRITE,
                max_tokens=400,
                at_most_seconds=_SECONDS,
            )
        except TenetError as error:
            record["error"] = str(error)
            return None
        question: str = result.output["question"].strip()[:_MAX_CHARACTERS]
        record["question"] = question
    return question or None
