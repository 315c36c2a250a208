"""Many files at once. One that is refused shows as failed, and the rest go on."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.core.files import File

from apps.common.errors import InvalidInput, TooLarge
from apps.common.validation import clean_scopes
from apps.sources.documents import check_file, put_failure, put_file
from apps.sources.models import Document
from apps.tenants.access import Actor


def put_files(
    files: "Sequence[File[Any]]", *, folder: str = "", scopes: Sequence[str], actor: Actor
) -> list[Document]:
    """`folder` goes before each name, so that files of one name in two folders are two documents."""
    scopes = clean_scopes(scopes)
    name, count = Counter(file.name for file in files).most_common(1)[0]
    if count > 1:
        raise InvalidInput(f"Two of the files are named {name!r}, so one would replace the other.")
    by_path = {f"{folder}{file.name}": file for file in files}
    refusals = {path: cause for path, file in by_path.items() if (cause := _refusal(file))}
    in_use = Document.objects.filter(external_id__in=refusals).exclude(status=Document.Status.FAILED)
    if kept := in_use.values_list("external_id", flat=True).first():
        raise InvalidInput(f"{refusals[kept]} It would replace a document in use, so it was not added.")
    return [
        put_failure(path, file.name or path, refusals[path], scopes=scopes, actor=actor)
        if path in refusals
        else put_file(file, external_id=path, scopes=scopes, actor=actor)
        for path, file in by_path.items()
    ]


def _refusal(file: "File[Any]") -> str:
    try:
        check_file(file)
    except (InvalidInput, TooLarge) as error:
        return str(error)
    return ""
