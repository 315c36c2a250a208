"""The tenant's policy at the turn's three edges: the message, the passages and the reply."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from apps.conversations.citations import CitedDocument, compose
from apps.conversations.decisions import AskToClarify, Block, Decision, HandOff, SendAnswer
from apps.conversations.models import Handoff
from apps.conversations.questions import Question
from apps.conversations.stages import Stages
from apps.policies.injection import is_injection
from apps.policies.policy import Action, Policy, Screening
from apps.sources.ranking import searchable_text
from apps.sources.values import Passage, Utterance


def screen_question(question: Question, policy: Policy, stages: Stages) -> Question | Decision:
    with stages.run("screen") as record:
        whole = policy.screen_input(" ".join(question.parts))  # A phrase may be split between messages.
        record.update(action=whole.action, rules=whole.rules)
        if stopped := _stopped(whole):
            return stopped
        earlier = [(said.role, policy.screen_input(said.text)) for said in question.history]
        history = tuple(Utterance(role, said.text) for role, said in earlier if not said.action.stops)
        return replace(
            question, parts=(whole.text,) if whole.rules and whole.text else question.parts, history=history
        )


def without_injections(passages: Sequence[Passage]) -> list[Passage]:
    """Drops a passage that addresses the model, and the surroundings of one that adjoins such text."""
    clean = [
        found for found in passages if not _addresses_the_model(searchable_text(found.title, found.piece))
    ]
    return [
        replace(found, before="", after="")
        if _addresses_the_model(found.before + found.piece.text + found.after)
        else found
        for found in clean
    ]


@lru_cache(maxsize=1024)  # The same few passages answer most questions.
def _addresses_the_model(text: str) -> bool:
    return is_injection(text, retrieved=True)


def moderate(decision: Decision, policy: Policy, stages: Stages) -> Decision:
    """Output rules read all that the customer would: the reply, and its citations' quotes and titles."""
    if not policy.output_rules or not isinstance(decision, SendAnswer | AskToClarify):
        return decision
    with stages.run("moderate") as record:
        matched = [found for found in map(policy.screen_output, _shown_texts(decision)) if found.rules]
        record["rules"] = sorted({name for found in matched for name in found.rules})
        verdicts = [stopped for found in matched if (stopped := _stopped(found))]
    if verdicts:
        return next((verdict for verdict in verdicts if isinstance(verdict, Block)), verdicts[0])
    return replace(decision, redact=lambda text: policy.screen_output(text).text) if matched else decision


def _shown_texts(decision: SendAnswer | AskToClarify) -> list[str]:
    if isinstance(decision, AskToClarify):
        return [name for _, name in decision.options]
    text, citations = compose(
        decision.verified, decision.excerpts, defaultdict(lambda: CitedDocument("", ()))
    )
    return [text, *(words for cited in citations for words in (cited.quote, cited.title))]


def _stopped(screening: Screening) -> Decision | None:
    verdicts: dict[Action, Decision] = {
        Action.BLOCK: Block(),
        Action.HAND_OFF: HandOff(Handoff.Reason.POLICY),
    }
    return verdicts.get(screening.action)
