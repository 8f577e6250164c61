"""A cross-encoder reads a query and a passage together, which is slower than comparing vectors, and finer."""

import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from hoplab.corpus.text import well_formed
from hoplab.errors import HoplabError
from hoplab.models import bert, hub
from hoplab.models.devices import choose_device
from hoplab.models.recipes import parse_name, window_of
from hoplab.models.windows import count_tokens, tokenizer_of, windows

Pair = tuple[str, str]


def load_reranker(name: str, device: str = "auto") -> "Reranker":
    """The reranker of that name. Nothing is downloaded or loaded until it is used."""
    return _load(str(name), device, hub.local_checksum(parse_name(str(name)).model))


@lru_cache(maxsize=4)
def _load(name: str, device: str, checksum: str | None) -> "Reranker":
    return Reranker(name, device)


class Reranker:
    """Threads may share one."""

    def __init__(self, name: str, device: str = "auto") -> None:
        self.name = name
        self._options = parse_name(name)
        self._device = device
        self._lock = threading.Lock()

    @cached_property
    def window(self) -> int:
        """How many tokens the model reads at once, the query and the passage together."""
        return window_of(self._folder, self._options.window)

    def count_tokens(self, text: str) -> int:
        return count_tokens(self._tokenizer, text)

    def score(self, pairs: Sequence[Pair]) -> np.ndarray:
        """A logit for each (query, passage). A pair past the window scores as the best of its windows."""
        pieces = [self._fit(well_formed(query), well_formed(passage)) for query, passage in pairs]
        distinct = list(dict.fromkeys(piece for some in pieces for piece in some))
        if not distinct:
            return np.zeros(0, np.float32)
        logits = self._score_fast(distinct) if self._is_fast else self._score_full(distinct)
        scores = dict(zip(distinct, logits, strict=True))
        return np.array([max(scores[piece] for piece in some) for some in pieces], np.float32)

    def _fit(self, query: str, passage: str) -> list[Pair]:
        """Pairs that fit. The query keeps what it needs, up to half the window or all that is spare."""
        room = self.window - self._tokenizer.num_special_tokens_to_add(is_pair=True)
        asked, given = self.count_tokens(query), self.count_tokens(passage)
        if asked + given <= room:
            return [(query, passage)]
        share = min(asked, max(room // 2, room - given))
        queries = windows(self._tokenizer, query, share)
        return list(product(queries, windows(self._tokenizer, passage, room - share)))

    def _score_fast(self, pairs: list[Pair]) -> np.ndarray:
        encoded = [self._tokenizer.encode(query, passage) for query, passage in pairs]
        first = self._fast.run([(tokens.ids, tokens.type_ids) for tokens in encoded], lambda s: s[0])
        head = self._fast.head  # two small layers on the state of the first token
        pooled = np.tanh(
            np.einsum("ni,oi->no", first, head["pooler.dense.weight"]) + head["pooler.dense.bias"]
        )
        return np.einsum("ni,i->n", pooled, head["classifier.weight"][0]) + head["classifier.bias"][0]

    def _score_full(self, pairs: list[Pair]) -> np.ndarray:
        with self._lock:  # transformers' tokenizers cannot be shared by threads
            return self._full.predict(pairs, activation_fn=lambda logits: logits, show_progress_bar=False)

    @cached_property
    def _folder(self) -> Path:
        folder = hub.find(self._options.model)
        config = hub.read_json(folder / "config.json")
        classifies = any("SequenceClassification" in name for name in config.get("architectures") or [])
        if not classifies or len(config.get("id2label", ())) != 1:
            raise HoplabError(
                f"{self.name!r} is not a cross-encoder that gives one score for a pair of texts. "
                "Name one, such as cross-encoder/ms-marco-MiniLM-L6-v2."
            )
        return folder

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return tokenizer_of(self._folder)

    @cached_property
    def _is_fast(self) -> bool:
        on_cpu = choose_device(self._device) == "cpu"
        return on_cpu and not self._options.fp32 and bert.is_convertible(self._folder)

    @cached_property
    def _fast(self) -> bert.FastBert:
        return bert.FastBert(self._folder)

    @cached_property
    def _full(self) -> Any:
        from sentence_transformers import CrossEncoder

        folder, device = self._folder, choose_device(self._device)
        with hub.loading(folder):
            return CrossEncoder(str(folder), device=device, max_length=self.window, local_files_only=True)
