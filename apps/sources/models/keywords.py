from django.db import models

from apps.sources.models.documents import Chunk


class Posting(models.Model):
    """One term in one chunk, with what BM25 needs to score it."""

    pk = models.CompositePrimaryKey("chunk_id", "term")
    chunk = models.ForeignKey(Chunk, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    term = models.TextField(db_collation="C")
    frequency = models.IntegerField()
    length = models.IntegerField(help_text="Terms in the chunk.")
    weight = models.FloatField(
        help_text="Orders a term's postings, best first, so that a search can stop early."
    )

    class Meta:
        indexes = [
            models.Index(
                fields=["term", "-weight"], include=["chunk", "frequency", "length"], name="posting_best"
            )
        ]

    def __str__(self) -> str:
        return f"{self.term} in {self.chunk_id}"


class Term(models.Model):
    """How many chunks hold a term. The row for the empty term counts all chunks, and all their terms."""

    term = models.TextField(primary_key=True, db_collation="C")
    chunks = models.IntegerField()
    occurrences = models.BigIntegerField()

    def __str__(self) -> str:
        return self.term
