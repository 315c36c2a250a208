"""How much reading one file may cost."""

from dataclasses import dataclass

from apps.common.errors import TooLarge


@dataclass(frozen=True)
class Limits:
    pages: int
    characters: int
    unpacked_bytes: int
    archive_files: int
    file_bytes: int
    json_depth: int
    seconds: float
    megabytes: int

    def check_characters(self, count: int) -> None:
        if count > self.characters:
            raise TooLarge(
                f"The file has more text than the limit of {self.characters:,} characters. Split it up."
            )

    def check_unpacked(self, size: int) -> None:
        if size > self.unpacked_bytes:
            raise TooLarge(f"The file unpacks to {size:,} bytes, and the limit is {self.unpacked_bytes:,}.")
