"""A customer's question that staff published as an approved answer's. It has since reached other turns."""

import json
from typing import Any

from django.db.models import TextField
from django.db.models.functions import Cast

from apps.conversations.models import Draft, Message, Turn
from apps.evals.models import CaseResult
from apps.inference.models import Trace
from apps.inference.traces import map_strings
from apps.operations.customers.clues import Clues, in_batches
from apps.operations.customers.words import OwnWords, is_telling

ERASED = "[erased]"
# As a citation's title, an option to choose from, and a source that a model was shown.
_COLUMNS = (
    (Message.objects.filter(role=Message.Role.ASSISTANT), ("citations", "text")),
    (Draft.objects.all(), ("citations", "text")),
    (Turn.objects.all(), ("stages",)),
    (CaseResult.objects.all(), ("measured", "turns")),
    (Trace.objects.all(), ("messages", "reply")),
)


class PublishedQuestions:
    """Only those that nobody else has asked, so that no other customer's own words are struck out."""

    def __init__(self, clues: Clues, words: OwnWords) -> None:
        own = [question for question in clues.published if is_telling(question) and words.stand_in(question)]
        self._forms = {form for question in own for form in (question, _in_json(question))}

    def struck_from(self, value: Any) -> Any:
        return map_strings(value, self._strike) if self._forms else value

    def strike_from_tables(self) -> None:
        """It reads whole tables, but only for the rare customer whose question was published."""
        for form in {*self._forms, *map(_in_json, self._forms)}:
            for rows, columns in _COLUMNS:
                for column in columns:
                    holding = rows.alias(whole=Cast(column, TextField())).filter(whole__contains=form)
                    for row in (row for batch in in_batches(holding, column) for row in batch):
                        rows.filter(pk=row["pk"]).update(**{column: self.struck_from(row[column])})

    def _strike(self, text: str) -> str:
        for form in self._forms:
            text = text.replace(form, ERASED)
        return text


def _in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
