from dataclasses import asdict

from django.utils import timezone

from apps.inference.contract import Usage
from apps.inference.models import DailyUsage, Trace
from apps.inference.providers import add_provider
from apps.inference.routes import set_route
from apps.tenants.access import SYSTEM
from tests.belongings import HOSTILE


def furnish(world):
    provider = add_provider(
        "own",
        "openai-compatible",
        base_url="http://127.0.0.1:1",
        prices={HOSTILE: {"input": 1}},
        actor=SYSTEM,
    )
    set_route("judge", [f"own/{HOSTILE}"], actor=SYSTEM)
    texts = dict.fromkeys(["model", "error", "reply"], HOSTILE)
    trace = Trace.objects.create(
        feature="chat", usage=asdict(Usage()), messages=[{"content": HOSTILE}], metadata={HOSTILE: 1}, **texts
    )
    counts = dict.fromkeys(
        ["requests", "failures", "cache_hits", "input_tokens", "output_tokens", "usd", "unpriced"], 1
    )
    DailyUsage.objects.create(day=timezone.now(), feature="chat", model=HOSTILE, **counts)
    return {"provider_id": str(provider.id), "feature": "judge", "trace_id": str(trace.id)}
