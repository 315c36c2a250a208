"""How indexing time and memory grow with the number of documents."""

import random
import re
import resource
import time
from collections.abc import Iterator
from pathlib import Path

from django.core.files.base import ContentFile

from apps.common.tenancy import enter_tenant
from apps.jobs.runner import drain
from apps.sources.documents import put_file
from apps.sources.models import Chunk, Document
from apps.tenants.lifecycle import create_tenant
from eval.question_sets import DEMO_ARTICLES

DOCUMENTS = 100
_WARM_UP = 10


def run(data: Path | None, limit: int | None) -> None:
    few = limit or DOCUMENTS
    _index("warm-up", _WARM_UP)
    (short, small), (long, large) = _index("few", few), _index("many", 10 * few)
    print(f"Ten times the documents: {long / short:.1f} times the time, {large / small:.2f} times the memory")


def _index(name: str, count: int) -> tuple[float, float]:
    """Seconds from the first upload to the last `ready`, and this process's peak memory so far."""
    with enter_tenant(create_tenant(f"scale-{name}-{random.getrandbits(24):x}")):
        started = time.perf_counter()
        for number, text in zip(range(count), _articles(), strict=False):
            put_file(ContentFile(text.encode(), f"{number}.md"))
        drain()
        seconds = time.perf_counter() - started
        ready, chunks = Document.objects.filter(status="ready").count(), Chunk.objects.count()
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{ready:,} of {count:,} documents ready, {chunks:,} chunks: {seconds:.1f} s, peak {megabytes:.0f} MB"
    )
    return seconds, megabytes


def _articles() -> Iterator[str]:
    """The demo's sentences, dealt anew, with part numbers so that the vocabulary keeps growing."""
    texts = " ".join(path.read_text(encoding="utf-8") for path in sorted(DEMO_ARTICLES.glob("*.md")))
    sentences = re.findall(r"[A-Z][^.|#\n]{30,200}\.", texts)
    chance = random.Random(0)
    while True:
        yield "\n\n".join(
            f"## Part P-{chance.randrange(10**6)}\n\n{' '.join(chance.sample(sentences, 5))}"
            for _ in range(3)
        )
