"""How much the verifier takes on at once."""

from apps.common.errors import TooLarge

MAX_ANSWER_CHARACTERS = 16_000
MAX_CLAIMS = 100
MAX_CLAIM_CHARACTERS = 1_000
MAX_QUOTES = 50
MAX_SOURCES = 1_000
MAX_SOURCE_CHARACTERS = 200_000
MAX_SOURCE_SENTENCES = 5_000
MAX_SECONDS = 40


def check_limit(amount: float, limit: int, what: str) -> None:
    if amount > limit:
        raise TooLarge(f"Verification is limited to {limit:,} {what}.")
