"""Loopback stand-ins, which the vendors' real SDKs talk to."""

import re
import zlib
from collections import defaultdict
from urllib.parse import parse_qs, urlsplit

import numpy as np
from qdrant_client import QdrantClient, models

from tests.loopback import Reply

KEY = "store-key-4f1c9"


class Vendor:
    server = None
    instead = None
    """If set, it is called with each request first, and a reply from it is the answer."""

    def respond(self, request):
        return (self.instead and self.instead(request)) or self.answer(request)


class Embedder(Vendor):
    """An OpenAI-compatible server. The model `words-N` counts a text's words into N dimensions."""

    def answer(self, request):
        dimension = int(request.json["model"].rpartition("-")[2])
        return embeddings([counted(text, dimension) for text in request.json["input"]])

    def texts(self):
        return [text for request in self.server.requests for text in request.json["input"]]


def counted(text, dimension):
    places = [zlib.crc32(word.encode()) % dimension for word in re.findall(r"\w+", text.lower())]
    return (np.bincount(places, minlength=dimension) + 0.01).tolist()


def embeddings(vectors):
    data = [{"index": number, "embedding": vector} for number, vector in enumerate(vectors)]
    return Reply({"data": data, "usage": {"prompt_tokens": 7, "total_tokens": 7}})


class Store(Vendor):
    def answer(self, request):
        if request.headers["Api-Key"] != KEY:
            return Reply(f"{request.headers['Api-Key']} is not a valid key".encode(), 401)
        address = urlsplit(request.path)
        return self.serve(request, address.path.strip("/").split("/"), parse_qs(address.query))


class Pinecone(Store):
    """One index, written from the SDK's source and the vendor's documented limits."""

    def __init__(self, dimension):
        self.dimension, self.namespaces = dimension, defaultdict(dict)

    def names(self):
        return [name for name, records in self.namespaces.items() if records]

    def serve(self, request, path, query):
        assert request.headers["X-Pinecone-Api-Version"]
        body = request.json if request.body else {}
        name = body.get("namespace") or query.get("namespace", [path[-1]])[0]
        records = self.namespaces[name]
        match path:
            case ["describe_index_stats"]:
                return Reply({"dimension": self.dimension, "namespaces": {}, "totalVectorCount": 0})
            case ["vectors", "upsert"] if len(request.body) > 2_000_000 or len(body["vectors"]) > 1000:
                return Reply({"message": "The request is too large."}, 400)
            case ["vectors", "upsert"]:
                records.update({record["id"]: record for record in body["vectors"]})
                return Reply({"upsertedCount": len(body["vectors"])})
            case ["query"]:
                return Reply({"matches": self._matches(records, body), "namespace": name})
            case ["vectors", "list"]:
                later = sorted(each for each in records if each > query.get("paginationToken", [""])[0])
                page = later[: int(query["limit"][0])]
                more = {"pagination": {"next": page[-1]}} if page != later else {}
                return Reply({"vectors": [{"id": each} for each in page], "namespace": name, **more})
            case ["vectors", "fetch"]:
                return Reply({"vectors": {each: records[each] for each in query["ids"]}, "namespace": name})
            case ["vectors", "delete"] | ["namespaces", _] if records:
                for each in body.get("ids") or list(records):
                    records.pop(each, None)
                return Reply({})
        return Reply({"code": 5, "message": "Namespace not found"}, 404)

    def _matches(self, records, body):
        [(field, condition)] = body["filter"].items()
        matches = [
            {"id": name, "score": float(np.dot(record["values"], body["vector"]))}
            for name, record in records.items()
            if set(record["metadata"][field]) & set(condition["$in"])
        ]
        return sorted(matches, key=lambda match: -match["score"])[: body["topK"]]


class Qdrant(Store):
    """The REST routes that Tenet uses, in front of the client's own in-memory engine."""

    def __init__(self):
        self.engine = QdrantClient(":memory:")

    def names(self):
        return [collection.name for collection in self.engine.get_collections().collections]

    def serve(self, request, path, query):
        _, name, *rest = path
        if rest not in ([], ["exists"]) and name not in self.names():
            return Reply({"status": {"error": f"Collection {name} doesn't exist"}}, 404)
        result = self._result(request.method, name, rest, request.json if request.body else {})
        return Reply({"result": result, "status": "ok", "time": 0})

    def _result(self, method, name, rest, body):
        engine, done = self.engine, {"operation_id": 1, "status": "completed"}
        match method, rest:
            case "GET", ["exists"]:
                return {"exists": engine.collection_exists(name)}
            case "PUT", []:
                return engine.create_collection(name, models.VectorParams(**body["vectors"]))
            case "DELETE", []:
                return engine.delete_collection(name)
            case "PUT", ["points"]:
                engine.upsert(name, models.PointsList(**body).points)
            case "POST", ["points", "delete"]:
                engine.delete(name, models.PointIdsList(**body))
            case "POST", ["points", "query"]:
                [found] = engine.query_batch_points(name, [models.QueryRequest(**body)])
                return found.model_dump(mode="json")
            case "POST", ["points", "scroll"]:
                records, offset = engine.scroll(name, limit=body["limit"], offset=body.get("offset"))
                return {
                    "points": [each.model_dump(mode="json") for each in records],
                    "next_page_offset": offset,
                }
        return done
