"""A tiny help centre, what customers ask of it, and what an honest and a lying model would reply."""

import re
from dataclasses import dataclass
from string import digits


@dataclass(frozen=True)
class Fact:
    title: str
    question: str
    sentence: str
    paraphrase: str
    overstatement: str
    """It keeps the figures and drops a condition."""

    @property
    def wrong_figure(self) -> str:
        return re.sub(r"\d+", lambda figure: str(3 * int(figure[0])), self.sentence)


FACTS = (
    Fact(
        "Returns",
        "How long do I have to return a bike?",
        "You can return an unused bike within 30 days of delivery.",
        "An unused bike can be returned within 30 days of delivery.",
        "You can return a bike within 30 days of delivery.",
    ),
    Fact(
        "Refunds",
        "How long does a refund take?",
        "A refund by card usually takes 7 working days.",
        "Refunds by card usually take 7 working days.",
        "A refund takes 7 working days.",
    ),
    Fact(
        "Warranty",
        "How long is the warranty on a frame?",
        "A registered frame has a warranty of 5 years.",
        "The warranty on a registered frame is 5 years.",
        "A frame has a warranty of 5 years.",
    ),
    Fact(
        "Charging",
        "How long does the battery take to charge?",
        "The battery takes 4 hours to charge with the fast charger.",
        "With the fast charger, the battery takes 4 hours to charge.",
        "The battery takes 4 hours to charge.",
    ),
    Fact(
        "Delivery",
        "How long does express delivery take?",
        "Express delivery takes 2 working days.",
        "It takes 2 working days with express delivery.",
        "Delivery takes 2 working days.",
    ),
)
# The local answerer would look for a figure in the sources, and passes over these.
_DIGITS = "🍇🍈🍉🍊🍋🍌🍍🍎🍏🍐"
_TO_FRUIT, _FROM_FRUIT = str.maketrans(digits, _DIGITS), str.maketrans(_DIGITS, digits)
_NUMBERED = re.compile(f"(.+) ([{_DIGITS}]+)")


def numbered(fact: Fact, number: int) -> str:
    """No two messages are alike, so each can be followed, and none is answered from the cache."""
    return f"{fact.question} {str(number).translate(_TO_FRUIT)}"


def asked_in(text: str) -> tuple[Fact, int] | None:
    if found := _NUMBERED.fullmatch(text):
        return next(fact for fact in FACTS if fact.question == found[1]), int(found[2].translate(_FROM_FRUIT))
    return None


def long_document(sections: int) -> str:
    return "\n\n".join(
        f"## Part P{number}\n\n" + f"Spare part P{number} is kept on shelf {number} of the store. " * 8
        for number in range(sections)
    )
