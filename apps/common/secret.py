from collections.abc import Callable
from typing import NoReturn, final


@final
class Secret:
    """A resolved credential. It prints as stars, and cannot be copied or serialised."""

    __slots__ = ("_reveal",)

    def __init__(self, value: str) -> None:
        # In a closure, so that nothing which walks an object's attributes finds it.
        self._reveal: Callable[[], str] = lambda: value

    def reveal(self) -> str:
        return self._reveal()

    def scrub(self, text: str) -> str:
        """`text` without the credential, which vendors' errors sometimes repeat."""
        return text.replace(self.reveal(), "***") if self.reveal() else text

    def __repr__(self) -> str:
        return "Secret(***)"

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise TypeError("A secret cannot be copied or serialised.")
