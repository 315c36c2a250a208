"""What changed between two versions, line by line."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

# difflib can take minutes on a long text with many repeated lines.
from rapidfuzz.distance import Levenshtein

Change = Literal["same", "removed", "added"]
Piece = tuple[str, bool]
"""Some text, and whether it is what differs within its line."""

_WORD = re.compile(r"\w+ ?|\W")


@dataclass(frozen=True)
class Line:
    change: Change
    pieces: tuple[Piece, ...]

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.pieces)


def compare(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, list[Line]]:
    """Only the parts that differ, each in full."""
    return {
        part: list(_compare_lines(_lines(old.get(part, "")), _lines(text)))
        for part, text in new.items()
        if text != old.get(part, "")
    }


def _lines(text: str) -> list[str]:
    return text.split("\n") if text else []


def _compare_lines(old: list[str], new: list[str]) -> Iterator[Line]:
    for same, group in groupby(Levenshtein.opcodes(old, new), lambda step: step.tag == "equal"):
        steps = list(group)
        before = old[steps[0].src_start : steps[-1].src_end]
        after = new[steps[0].dest_start : steps[-1].dest_end]
        if same or not (before and after):
            change: Change = "same" if same else "removed" if before else "added"
            yield from (Line(change, ((text, False),)) for text in before or after)
        else:
            yield from _compare_words(_WORD.findall("\n".join(before)), _WORD.findall("\n".join(after)))


def _compare_words(old: list[str], new: list[str]) -> Iterator[Line]:
    steps = Levenshtein.opcodes(old, new).as_list()
    yield from _in_lines("removed", [("".join(old[i:j]), kind != "equal") for kind, i, j, _, _ in steps])
    yield from _in_lines("added", [("".join(new[i:j]), kind != "equal") for kind, _, _, i, j in steps])


def _in_lines(change: Change, pieces: list[Piece]) -> Iterator[Line]:
    lines: list[list[Piece]] = [[]]
    for text, differs in pieces:
        first, *others = text.split("\n")
        lines[-1].append((first, differs))
        lines += [[(other, differs)] for other in others]
    return (Line(change, tuple(piece for piece in line if piece[0])) for line in lines)
