import base64
import struct

from tests.inference.vendors.fakes.chat_completions import OpenAIEmbeddings
from tests.inference.vendors.fakes.script import Vendor, vector_of
from tests.loopback import Reply


class Voyage(Vendor, OpenAIEmbeddings):
    kind = "voyage"
    model = "voyage-4-nano"  # One that the SDK's own client would download.
    prefix = "/v1"
    batch_limit = 128

    def embeddings(self, request, vector=vector_of):
        assert (request.json["encoding_format"], request.json["truncation"]) == ("base64", False)

        def packed(text):
            numbers = vector(text)
            return base64.b64encode(struct.pack(f"<{len(numbers)}f", *numbers)).decode()

        return super().embeddings(request, packed)

    def reply(self, request, script):
        return Reply(self.embeddings(request))

    def error(self, message):
        return {"detail": message}


class Cohere(Vendor):
    kind = "cohere"

    def reply(self, request, script):
        """The longer a text, the better. As with the vendor, the best comes first."""
        assert request.path == "/v2/rerank"
        results = [
            {"index": at, "relevance_score": len(text) / 100}
            for at, text in enumerate(request.json["documents"])
        ]
        return Reply({"id": "r1", "results": sorted(results, key=lambda result: -result["relevance_score"])})

    def error(self, message):
        return {"message": message}
