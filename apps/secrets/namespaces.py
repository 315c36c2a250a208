"""How a reference is written, and which ones a tenant may use."""

import os
import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from apps.common.errors import InvalidInput
from apps.common.folders import home_folder


class Scheme(StrEnum):
    ENV = "env"
    FILE = "file"
    AWS = "aws-sm"
    STORE = "store"


_MAX_CHARACTERS = 1_000
_FORMS = {
    Scheme.ENV: (r"[A-Za-z_][A-Za-z0-9_]*", "env://NAME, with letters, digits and underscores"),
    Scheme.FILE: (r".+", "file://PATH"),
    Scheme.AWS: (r"[A-Za-z0-9/_+=.@:!-]+(#.+)?", "aws-sm://NAME or aws-sm://NAME#json-key"),
    Scheme.STORE: (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "store://ID, as the list of secrets has it"),
}
_LIKE_A_REFERENCE = re.compile(
    r"""["'`<]?(?: [a-z][\w+.-]*\ ?:// | (?:env|file|aws[-_]?sm|store)\ ?(?::|//) )
    | \$\{\w+\}$ | (?-i:\$[A-Z]+(?:_[A-Z0-9]+)+)$""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Reference:
    scheme: Scheme
    target: str

    def __str__(self) -> str:
        return f"{self.scheme}://{self.target}"


def is_meant_as_reference(text: str) -> bool:
    """Mistyped ones too, which would otherwise be stored and sent to a vendor as a key."""
    return _LIKE_A_REFERENCE.match(text) is not None


def parse_reference(text: str) -> Reference:
    scheme, separator, target = text.partition("://")
    if not separator or scheme not in _FORMS:
        raise InvalidInput(
            "That looks like a reference, but not one that Tenet knows. "
            "Write env://NAME, file://PATH or aws-sm://NAME, or paste the key itself."
        )
    pattern, form = _FORMS[Scheme(scheme)]
    if len(target) > _MAX_CHARACTERS or not target.isprintable() or not re.fullmatch(pattern, target):
        raise InvalidInput(f"The reference is not well formed. Write {form}.")
    return Reference(Scheme(scheme), target)


@dataclass(frozen=True)
class Namespace:
    slug: str | None
    """`None` is the platform, which may name anything."""

    def check(self, reference: Reference) -> None:
        if self.slug is None:
            return
        # A slug never has two hyphens in a row, nor one at its end, so no prefix begins another.
        variables = f"TENET_SECRET_{self.slug.upper().replace('-', '_')}__"
        match reference.scheme:
            case Scheme.ENV if not reference.target.startswith(variables):
                raise _outside(f"env://{variables}NAME")
            case Scheme.AWS if not reference.target.startswith(f"tenet/{self.slug}/"):
                raise _outside(f"aws-sm://tenet/{self.slug}/NAME")
            case Scheme.FILE:
                self.path_of(reference)

    def path_of(self, reference: Reference) -> Path:
        """With every link followed. A relative path starts from the namespace's folder."""
        folder = Path(os.path.realpath(home_folder() / "secrets"), self.slug or "")
        path = Path(os.path.realpath(folder / reference.target))
        if self.slug and (".." in Path(reference.target).parts or folder not in path.parents):
            raise _outside(f"file://NAME, for a file in secrets/{self.slug}/ under TENET_HOME")
        return path


def _outside(form: str) -> InvalidInput:
    return InvalidInput(
        f"The reference is outside this tenant's namespace. Write {form}, or paste the key itself."
    )
