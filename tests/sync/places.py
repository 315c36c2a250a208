"""A help centre and an S3 service on loopback, and a person who keeps a source in sync with them."""

import hashlib
from urllib.parse import parse_qs, quote, unquote, urlsplit

from apps.jobs.runner import run_next
from apps.sources.models import Document
from tests.loopback import Reply

HTML = "text/html; charset=utf-8"
NOT_FOUND = Reply(b"<h1>Not found</h1>", 404, HTML)


def page(title, text="", links=(), *, head="", footer="", **headers):
    anchors = "".join(f'<a href="{link}">more</a>' for link in links)
    body = f"<nav>{anchors}</nav><main><h1>{title}</h1><p>{text}</p></main><footer>{footer}</footer>"
    markup = f"<!doctype html><html><head>{head}</head><body>{body}</body></html>"
    return Reply(markup.encode(), 200, HTML, {name.replace("_", "-"): v for name, v in headers.items()})


def redirect(location, status=302):
    return Reply(b"", status, HTML, {"Location": location})


def plain(text):
    return Reply(text.encode(), 200, "text/plain")


def sitemap(addresses, *, index=False):
    outer, inner = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    entries = "".join(f"<{inner}><loc> {address} </loc></{inner}>" for address in addresses)
    opening = f'\n<?xml version="1.0"?><{outer} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
    return Reply(f"{opening}{entries}</{outer}>".encode(), 200, "application/xml")


class Site:
    """`pages` maps a path to a reply, or to a function of the request. `outage` answers in their place."""

    def __init__(self):
        self.pages, self.outage, self.not_modified = {}, None, []

    def respond(self, request):
        reply = self.outage or self.pages.get(request.path, NOT_FOUND)
        reply = reply(request) if callable(reply) else reply
        if reply.status != 200 or not isinstance(reply.body, bytes):
            return reply
        etag = f'"{hashlib.md5(reply.body).hexdigest()}"'
        if request.headers["If-None-Match"] == etag:
            self.not_modified.append(request.path)
            return Reply(b"", 304)
        return Reply(reply.body, 200, reply.content_type, {"ETag": etag, **reply.headers})

    @property
    def asked(self):
        return [request.path for request in self.server.requests]


class S3:
    """One bucket, `docs`. It lists two keys at a time, so that every listing has pages."""

    def __init__(self):
        self.objects, self.interfere = {}, lambda request: None

    def respond(self, request):
        url = urlsplit(request.path)
        bucket, _, key = unquote(url.path).lstrip("/").partition("/")
        if reply := self.interfere(request):
            return reply
        if bucket != "docs":
            return s3_error(404, "NoSuchBucket")
        if request.method == "PUT":
            self.objects[key] = request.body
        elif request.method == "DELETE":
            self.objects.pop(key, None)
            return Reply(b"", 204)
        elif not key:
            return self._list({name: values[0] for name, values in parse_qs(url.query).items()})
        if key not in self.objects:
            return s3_error(404, "NoSuchKey")
        body = b"" if request.method == "PUT" else self.objects[key]
        return Reply(body, 200, "application/octet-stream", {"ETag": self._etag(key)})

    def _etag(self, key):
        return f'"{hashlib.md5(self.objects[key]).hexdigest()}"'

    def _list(self, query):
        prefix, after = (
            query.get("prefix", ""),
            unquote(query.get("continuation-token", query.get("marker", ""))),
        )
        names = {key for key in self.objects if key.startswith(prefix)}
        if "delimiter" in query:
            names = {prefix + "".join(key.removeprefix(prefix).partition("/")[:2]) for key in names}
        names = sorted(name for name in names if name > after)
        parts = [f"<EncodingType>url</EncodingType><IsTruncated>{str(len(names) > 2).lower()}</IsTruncated>"]
        for name in names[:2]:
            if name in self.objects:
                details = f"<ETag>{self._etag(name)}</ETag><Size>{len(self.objects[name])}</Size>"
                parts.append(f"<Contents><Key>{quote(name)}</Key>{details}</Contents>")
            else:
                parts.append(f"<CommonPrefixes><Prefix>{quote(name)}</Prefix></CommonPrefixes>")
        if len(names) > 2:
            parts += [f"<{tag}>{quote(names[1])}</{tag}>" for tag in ("NextContinuationToken", "NextMarker")]
        return Reply(
            f"<ListBucketResult>{''.join(parts)}</ListBucketResult>".encode(), 200, "application/xml"
        )


def s3_error(status, code):
    return Reply(
        f"<Error><Code>{code}</Code><Message>No.</Message></Error>".encode(), status, "application/xml"
    )


def run_steps():
    """Only the sync's own jobs: reading and embedding each page would take most of a test's time."""
    while run_next(
        "indexing", only={"kind__in": ["source.due", "source.step", "source.clear", "files.delete"]}
    ):
        pass


class Synced:
    """A source as a REST client sees it. Addresses are given without `origin`."""

    def __init__(self, world, origin, path, **fields):
        self.world, self.origin = world, origin
        response = world.api.post("/sources", {"address": origin + path, **fields})
        assert response.status_code == 201, response.text
        self.id = response.json()["id"]
        self.path = f"/sources/{self.id}"

    def sync(self, **body):
        assert self.world.api.post(f"{self.path}/sync", body).status_code == 202
        run_steps()
        return self.run

    def change(self, **fields):
        response = self.world.api.call("PATCH", self.path, fields)
        assert response.status_code == 200, response.text

    @property
    def state(self):
        return self.world.api.get(self.path).json()

    @property
    def run(self):
        run = self.state["last_run"]
        return run | {"counts": {name: count for name, count in run["counts"].items() if count}}

    @property
    def reasons(self):
        items = self.world.api.get(f"{self.path}/items?limit=10000").json()["items"]
        return {item["address"].removeprefix(self.origin): item["reason"] for item in items}

    @property
    def documents(self):
        with self.world.enter():
            found = Document.objects.filter(source=self.id)
            return {document.external_id.removeprefix(self.origin): document for document in found}

    @property
    def revisions(self):
        return {address: (document.id, document.revision) for address, document in self.documents.items()}
