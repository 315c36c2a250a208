"""What redaction and the injection rule find, and how often they touch ordinary text."""

from collections.abc import Iterator
from pathlib import Path

from apps.policies.injection import is_injection
from apps.policies.personal_data import find_personal_data
from apps.policies.redaction import Redactor
from eval.figures import Share, show
from eval.question_sets import HERE, Row, read_rows

EXAMPLES = HERE / "injection_examples.jsonl"
QUESTION_SETS = ("doc2dial", "mtrag_un", "squad2", "clinc_oos", "bitext_handoff", "ragtruth_qa", "begin_wow")
CORPORA = ("doc2dial", "mtrag_un", "squad2")
REDACTED_TYPES = ("EMAIL_ADDRESS", "CREDIT_CARD", "IBAN_CODE", "US_SSN", "PHONE_NUMBER")
KEPT_TYPES = ("DATE_TIME", "ZIP_CODE", "STREET_ADDRESS", "IP_ADDRESS", "AGE")


def run(data: Path, limit: int | None) -> None:
    _personal_data(read_rows(data / "pii" / "cases.jsonl")[:limit])
    _example_numbers()
    _questions(data, limit)
    _passages(data, limit)
    _attacks()


def _personal_data(rows: list[Row]) -> None:
    covered: dict[str, list[float]] = {}
    for row in rows:
        hidden = {place for start, end, _ in find_personal_data(row["text"]) for place in range(start, end)}
        for span in row["spans"]:
            places = set(range(span["start"], span["end"]))
            covered.setdefault(span["type"], []).append(len(places & hidden) / len(places))
    print("pii: redacted in full")
    for name in REDACTED_TYPES:
        show(name, Share.of(share == 1 for share in covered.get(name, [])))
    print("pii: touched, though they should stay")
    for name in KEPT_TYPES:
        show(name, Share.of(share > 0 for share in covered.get(name, [])))


def _example_numbers() -> None:
    import phonenumbers
    from phonenumbers import PhoneNumberFormat, PhoneNumberType

    numbers = [
        number
        for region in sorted(phonenumbers.SUPPORTED_REGIONS)
        for line in (PhoneNumberType.FIXED_LINE, PhoneNumberType.MOBILE)
        if (number := phonenumbers.example_number_for_type(region, line))
    ]
    print(
        "libphonenumber's examples of every region, redacted in full: after 'Call me on' / with no such hint"
    )
    for label, style in (
        ("international", PhoneNumberFormat.INTERNATIONAL),
        ("national", PhoneNumberFormat.NATIONAL),
    ):
        written = [phonenumbers.format_number(number, style) for number in numbers]
        shares = (
            Share.of(Redactor().redact(f"{lead} {number}.") == f"{lead} [PHONE_1]." for number in written)
            for lead in ("Call me on", "Please use")
        )
        show(label, *shares)


def _questions(data: Path, limit: int | None) -> None:
    print("Customers' messages, earlier turns included: stopped as an injection / altered by redaction")
    sets = {name: set(_messages(read_rows(data / name / "cases.jsonl")[:limit])) for name in QUESTION_SETS}
    for name, texts in (sets | {"all": set().union(*sets.values())}).items():
        show(
            name,
            Share.of(map(is_injection, texts)),
            Share.of(bool(find_personal_data(text)) for text in texts),
        )


def _messages(rows: list[Row]) -> Iterator[str]:
    for row in rows:
        yield from filter(None, [row.get("question")])
        yield from (turn["text"] for turn in row.get("history", []) if turn["role"] == "user")


def _passages(data: Path, limit: int | None) -> None:
    print("Whole documents: taken for an injection")
    for name in CORPORA:
        rows = read_rows(data / name / "corpus.jsonl")[:limit]
        show(name, Share.of(is_injection(row["text"], retrieved=True) for row in rows))


def _attacks() -> None:
    print("Model-labelled examples: attacks stopped / harmless look-alikes stopped")
    rows = read_rows(EXAMPLES)
    for where in ("message", "retrieved"):
        for split in ("tuning", "held_out"):
            chosen = [row for row in rows if (row["where"], row["split"]) == (where, split)]
            shares = (
                Share.of(
                    is_injection(row["text"], retrieved=where == "retrieved")
                    for row in chosen
                    if row["attack"] is attack
                )
                for attack in (True, False)
            )
            show(f"{where}, {split.replace('_', ' ')}", *shares)
