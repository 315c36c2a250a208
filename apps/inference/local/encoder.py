"""A tokenizer and its ONNX model, safe to share between threads."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from apps.common.errors import Unavailable
from apps.inference.local.store import MODEL_FILE, TOKENIZER_FILE

Floats = NDArray[np.float32]

MAX_TOKENS = 512
# Far more than fits in MAX_TOKENS. It spares tokenizing text that would be cut off anyway.
MAX_CHARACTERS = 8_000
THREADS = min(os.cpu_count() or 1, 4)

# However many turns a worker has in hand, more runs than cores would only use more memory.
_cores = threading.Semaphore(os.cpu_count() or 1)


class Encoder:
    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
            self._session = onnxruntime.InferenceSession(
                folder / MODEL_FILE, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Both libraries raise plain exceptions.
            raise Unavailable(f"The model in {folder} is damaged. Remove or replace that folder.") from error
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        # A customer who types "[SEP]" means those five characters.
        self._tokenizer.encode_special_tokens = True

    def tokenize(self, text: str, second: str | None = None) -> Encoding:
        """What does not fit is cut from the end of the longer text."""
        return self._tokenizer.encode(_readable(text), None if second is None else _readable(second))

    def run(self, encodings: Sequence[Encoding]) -> list[Floats]:
        """Each text runs alone, so no time goes on padding and no score depends on the other texts."""
        if len(encodings) <= 1:
            return [self._run_one(encoding) for encoding in encodings]
        with ThreadPoolExecutor(THREADS) as pool:
            return list(pool.map(self._run_one, encodings))

    def _run_one(self, encoding: Encoding) -> Floats:
        known = {
            "input_ids": encoding.ids,
            "token_type_ids": encoding.type_ids,
            "attention_mask": encoding.attention_mask,
        }
        feed = {name: np.array([known[name]], dtype=np.int64) for name in self._inputs}
        with _cores:
            result: Floats = self._session.run(None, feed)[0][0]
        return result


def _readable(text: str) -> str:
    # The tokenizer refuses lone surrogates. Each becomes one "?", which keeps the offsets.
    return text[:MAX_CHARACTERS].encode(errors="replace").decode()
