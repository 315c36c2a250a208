"""Surveys the files under an S3 prefix. boto3 signs and parses, and the fetcher makes the requests."""

import io
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cache, cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any

from django.conf import settings

from apps.common.errors import InvalidInput, TooLarge
from apps.common.outbound import AddressRefused
from apps.secrets.references import SecretUnavailable, resolve
from apps.sources.documents import check_file_size
from apps.sources.models.sync import SyncItem, SyncRun
from apps.sources.readers import SUFFIXES
from apps.sources.sync.bounds import is_left_out
from apps.sources.sync.fetching import Answer, Fetcher, NoAnswer
from apps.sources.sync.frontier import EXCLUDED, Outcome, admit, reach_limit, settle
from apps.sources.sync.holding import SyncFailed, cut_short, holding, own_documents, tally, wait

DEFAULT_REGION = "us-east-1"
CREDENTIAL_FORM = "The credential must be ACCESS_KEY_ID:SECRET, or ACCESS_KEY_ID:SECRET:TOKEN."

_MAX_LISTING_BYTES = 10 * 1024 * 1024
_MAX_LISTINGS = 10_000
_ATTEMPTS = 3
_RETRY_SECONDS = 0.3


def access_keys(credential: str) -> list[str]:
    parts = credential.split(":")
    if len(parts) not in (2, 3) or not all(parts) or not credential.isascii():
        raise InvalidInput(CREDENTIAL_FORM)
    return parts


class Bucket:
    def __init__(self, run: SyncRun, fetcher: Fetcher) -> None:
        self._run, self._fetcher = run, fetcher
        self._name, _, self._prefix = run.source.address.removeprefix("s3://").partition("/")
        self._download: Path | None = None
        self._is_download = False

    def survey_next(self) -> bool:
        """Read one page of the listing, and say whether there is another."""
        run = self._run
        token = run.progress.get("token")
        try:
            onward = {"ContinuationToken": token} if token else {}
            page = self._call("list_objects_v2", Prefix=self._prefix, **onward)
            if "IsTruncated" not in page:
                raise NoAnswer("The answer is not an S3 listing.")
        except (InvalidInput, TooLarge) as error:
            with holding(run):
                return self._retry_or_stop(error)
        with holding(run):
            self._take([entry for entry in page.get("Contents", []) if entry.get("Key", "/")[-1:] not in "/"])
            following = page.get("NextContinuationToken")
            run.progress |= {"token": following, "attempts": 0}
            if page["IsTruncated"] and (
                following in (None, "", token) or tally(run, "listings", 1) >= _MAX_LISTINGS
            ):
                cut_short(run, "The listing was cut short: it gave no way to reach its end.")
            return page["IsTruncated"] and not run.cause

    def open(self, item: SyncItem) -> AbstractContextManager[IO[bytes]]:
        self._call("get_object", Key=item.address.split("/", 3)[3])
        if self._download is None:
            raise NoAnswer("S3 did not send the file.")
        return self._download.open("rb")

    def _retry_or_stop(self, error: Exception) -> bool:
        run = self._run
        if isinstance(error, NoAnswer) and tally(run, "attempts", 1) < _ATTEMPTS:
            wait(run, _RETRY_SECONDS * tally(run, "attempts"))
            return True
        if not run.progress.get("token"):
            raise SyncFailed(f"The bucket could not be listed. {error}")
        cut_short(run, f"The listing was cut short. {error}")
        return False

    def _take(self, entries: list[dict[str, Any]]) -> None:
        run = self._run
        listed = {f"s3://{self._name}/{entry['Key']}".replace("\0", "\ufffd"): entry for entry in entries}
        admit(run, listed, objection=self._objection)
        known = own_documents(run.source).filter(external_id__in=listed).exclude(digest="")
        addresses = set(known.values_list("external_id", flat=True))
        for item in run.items.filter(outcome=Outcome.WAITING).order_by("address"):
            entry, name = listed[item.address], PurePosixPath(item.address).name[-200:]
            item.found = {
                "name": name,
                "fingerprint": f"{entry.get('ETag') or entry.get('LastModified') or run.id}",
            }
            if tally(run, "pages", 1) > settings.TENET_MAX_CRAWL_PAGES:
                reach_limit(run)
                settle(item, Outcome.SKIPPED, "The page limit was reached first.")
            elif refusal := _size_refusal(name, entry.get("Size", 1)):
                settle(item, Outcome.FAILED, refusal, due=True)
            elif item.address in addresses and item.found == item.kept:
                settle(item, Outcome.UNCHANGED)
            else:
                settle(item, Outcome.CHANGED if item.address in addresses else Outcome.ADDED, due=True)

    def _objection(self, address: str) -> str:
        path = PurePosixPath(address.removeprefix(self._run.source.address))
        if not address.startswith(self._run.source.address) or (path.name and self._prefix[-1:] not in "/"):
            return "It is outside the prefix."
        if is_left_out(self._run.source, address):
            return EXCLUDED
        if any(part.startswith((".", "~$")) for part in path.parts):
            return "It is hidden."
        return (
            ""
            if PurePosixPath(address).suffix.lower() in SUFFIXES
            else "Tenet does not read this kind of file."
        )

    def _call(self, operation: str, **parameters: str) -> dict[str, Any]:
        from botocore.exceptions import BotoCoreError, ClientError
        from botocore.parsers import ResponseParserError

        client, self._download = self._client, None
        self._is_download = operation == "get_object"
        try:
            return dict(getattr(client, operation)(Bucket=self._name, **parameters))
        except AddressRefused as error:
            raise SyncFailed(str(error)) from None
        except ClientError as error:
            # Only the code: the message may repeat the access key.
            status = error.response["ResponseMetadata"]["HTTPStatusCode"]
            code = "".join(filter(str.isalnum, error.response.get("Error", {}).get("Code") or ""))[:60]
            kind = NoAnswer if status >= 500 or status == 429 else InvalidInput
            raise kind(f"S3 answered {status} {code.removeprefix(str(status))}".strip() + ".") from None
        except (BotoCoreError, ResponseParserError, ValueError, RuntimeError):
            raise NoAnswer("S3's answer is damaged or cut short.") from None

    @cached_property
    def _client(self) -> Any:
        from botocore import UNSIGNED
        from botocore.config import Config
        from botocore.configprovider import BOTOCORE_DEFAUT_SESSION_VARIABLES as VARIABLES
        from botocore.session import Session

        source = self._run.source
        try:
            keys = access_keys(resolve(source.credential).reveal()) if source.credential else []
        except (SecretUnavailable, InvalidInput) as error:
            raise SyncFailed(str(error)) from None
        # The machine's AWS variables and files are the operator's, so this session reads none of them.
        values = {name: os.devnull if name.endswith("_file") else row[2] for name, row in VARIABLES.items()}
        config = Config(
            signature_version="s3v4" if keys else UNSIGNED,
            retries={"total_max_attempts": 1},
            ignore_configured_endpoint_urls=True,
            response_checksum_validation="when_required",
            s3={"addressing_style": "path" if source.endpoint else "auto"},
        )
        session = Session({name: (None, None, value, None) for name, value in values.items()})
        session.register_component("data_loader", _api_descriptions())
        client = session.create_client(
            "s3",
            region_name=source.region or DEFAULT_REGION,
            endpoint_url=source.endpoint or None,
            config=config,
            **dict(
                zip(("aws_access_key_id", "aws_secret_access_key", "aws_session_token"), keys, strict=False)
            ),
        )
        client.meta.events.register("before-send", self._send)
        return client

    def _send(self, request: Any, **_: Any) -> Any:
        from botocore.awsrequest import AWSResponse

        def is_file(answer: Answer) -> bool:
            return self._is_download and answer.status == 200

        answer = self._fetcher.get(
            request.url,
            lambda answer: settings.TENET_MAX_UPLOAD_BYTES if is_file(answer) else _MAX_LISTING_BYTES,
            headers={name: v.decode() if isinstance(v, bytes) else v for name, v in request.headers.items()},
            follow=lambda location: False,
        )
        self._download = answer.body if is_file(answer) else None
        body = _Body(b"" if is_file(answer) else answer.body.read_bytes())
        return AWSResponse(request.url, answer.status, dict(answer.headers), body)


class _Body(io.BytesIO):
    def stream(self) -> Iterator[bytes]:
        yield self.getvalue()


@cache
def _api_descriptions() -> Any:
    """Shared, since each session would otherwise parse megabytes of JSON."""
    from botocore.loaders import Loader

    return Loader()


def _size_refusal(name: str, size: int) -> str:
    try:
        check_file_size(name, size)
    except (InvalidInput, TooLarge) as error:
        return str(error)
    return ""
