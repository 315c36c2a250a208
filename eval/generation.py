"""Real questions through the whole turn, with a real and very weak model as writer and judge."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from django.test import override_settings

from apps.conversations.generation import writer
from apps.conversations.inbound import ask
from apps.conversations.models import Turn
from apps.inference.models import Provider
from apps.inference.providers import add_provider, change_provider
from apps.inference.routes import set_route
from apps.jobs.runner import drain
from apps.tenants.access import SYSTEM
from eval.figures import Share, show
from eval.ollama import running_ollama
from eval.question_sets import Case, public_set

TENANT = "dmv"
QUESTIONS = 100
TRANSCRIPT = Path("generation.jsonl")
# It measures what is sent, not how fast a CPU runs the model, and this model cannot follow a long prompt.
_SETTINGS = {"TENET_TURN_SECONDS": 600, "TENET_SOURCE_CHARACTERS": 2000}
_CALL_SECONDS = 90
_DRAFT_TOKENS = 250  # It often repeats itself until it is stopped.


def run(data: Path, limit: int | None) -> None:
    questions = public_set(data, "doc2dial", None)
    cases = [case for case in questions.cases if case.tenant == TENANT][: limit or QUESTIONS]
    turns = []
    shorter_drafts = patch.object(writer, "MAX_TOKENS", _DRAFT_TOKENS)
    with running_ollama() as (url, model), override_settings(**_SETTINGS), shorter_drafts:
        _share(url)
        with TRANSCRIPT.open("w", encoding="utf-8") as transcript:
            for turn in replace(questions, cases=cases).ask(lambda case: _take_turn(case, model)):
                turns.append(turn)
                print(json.dumps(turn, ensure_ascii=False), file=transcript, flush=True)
    print(f"doc2dial ({TENANT}) with {model}: what became of each question. Read them in {TRANSCRIPT}.")
    for fate in sorted({turn["fate"] for turn in turns}):
        show(fate, Share.of(turn["fate"] == fate for turn in turns))
    drafts = Counter(draft["fate"] for turn in turns for draft in turn["drafts"])
    print(f"  Drafts, repairs included: {dict(drafts)}")


def _share(url: str) -> None:
    if provider := Provider.objects.filter(name="ollama").first():
        change_provider(provider, base_url=url, actor=SYSTEM)
    else:
        add_provider("ollama", "ollama", base_url=url, options={"context_tokens": 8192}, actor=SYSTEM)


def _take_turn(case: Case, model: str) -> dict[str, Any]:
    set_route("answer", [f"ollama/{model}"], timeout_seconds=_CALL_SECONDS, retries=0, actor=SYSTEM)
    asked = ask(case.question, surface="eval", history=case.history, actor=SYSTEM)
    drain("turns")
    turn = Turn.objects.get(id=asked.id)
    drafts = _drafts(turn.stages)
    return {
        "question": case.question,
        "fate": _fate(turn, drafts),
        "reply": turn.reply and turn.reply.text,
        "citations": turn.reply and turn.reply.citations,
        "gold": case.answers,
        "drafts": drafts,
    }


def _drafts(stages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    drafts = []
    for stage, after in zip(stages, [*stages[1:], {}], strict=True):
        if stage.get("by") == "model":
            check = after if after.get("stage") == "verify" else {}
            fate = "unreadable" if "error" in stage else stage["action"]
            if fate == "answer":
                fate = "sent" if check.get("supported") else "judge failed" if "error" in check else "stopped"
            claims = [(claim["text"], claim["reason"]) for claim in check.get("claims", ())]
            drafts.append({"fate": fate, "claims": claims, "error": stage.get("error") or check.get("error")})
    return drafts


def _fate(turn: Turn, drafts: list[dict[str, Any]]) -> str:
    if drafts and drafts[-1]["fate"] == "sent":
        return "model's draft sent" if len(drafts) == 1 else "model's draft sent after repair"
    return "local answer sent" if turn.result == Turn.Result.ANSWERED else turn.result.replace("_", " ")
