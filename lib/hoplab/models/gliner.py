"""GLiNER, the tagger that MatRAG uses: it finds the names of any kinds that it is given in words."""

import json
import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from hoplab.corpus.text import normalise_name, well_formed
from hoplab.errors import HoplabError
from hoplab.files import fingerprint
from hoplab.models import hub
from hoplab.models.devices import choose_device
from hoplab.models.slices import cached, slices

# The settings in MatRAG's released code.
LABELS = ("person", "location", "organization", "event", "product", "work of art")
THRESHOLD = 0.4

OVERLAP = 64  # words that two windows share: several times the 12 of the longest name
SLICE = 64  # texts tagged between two writes to the cache


@dataclass(frozen=True)
class Window:
    """Characters `start` to `end` of a text. Its names count only if they begin within `owns`."""

    start: int
    end: int
    owns: range


def overlapping_windows(words: Sequence[tuple[int, int]], size: int) -> Iterator[Window]:
    """Windows of at most `size` words, given each word's start and end.

    An edge can cut a name in two. So windows overlap, and each answers only for its own half of an overlap,
    where it sees every name whole.
    """
    margin = min(OVERLAP, size // 2) // 2
    for first in range(0, len(words), size - 2 * margin):
        stop = min(first + size, len(words))
        last = stop == len(words)
        since = words[first + margin][0] if first else 0
        until = words[-1][1] if last else words[stop - margin][0]
        yield Window(words[first][0], words[stop - 1][1], range(since, until))
        if last:
            return


class Gliner:
    """An entity extractor. The weights load only when a text is not in the cache. Threads may share one."""

    def __init__(
        self, name: str, device: str = "auto", labels: Sequence[str] = LABELS, threshold: float = THRESHOLD
    ) -> None:
        self.name = name
        self.labels, self.threshold = list(labels), threshold
        self._device = device
        self._lock = threading.Lock()

    @cached_property
    def identity(self) -> str:
        """Everything that affects which names are found."""
        return fingerprint(hub.checksum(self._folder), self.labels, self.threshold, OVERLAP)

    def extract(self, texts: Sequence[str]) -> list[list[str]]:
        """For each text, its distinct names in order of appearance, normalised."""
        found = []
        for some in slices("Finding names", [well_formed(text) for text in texts], SLICE):
            for stored in cached("entities", self.identity, some, self._tag):
                found.append(list(dict.fromkeys(filter(None, map(normalise_name, json.loads(stored))))))
        return found

    def _tag(self, texts: list[str]) -> list[bytes]:
        """For each text, its names as they are written, in JSON."""
        names: list[list[str]] = [[] for _ in texts]
        with self._lock:
            jobs = [(row, window) for row, text in enumerate(texts) for window in self._windows(text)]
            pieces = [texts[row][window.start : window.end] for row, window in jobs]
            tagged = self._model.inference(pieces, self.labels, threshold=self.threshold) if jobs else []
        for (row, window), entities in zip(jobs, tagged, strict=True):
            in_order = sorted(entities, key=lambda entity: entity["start"])
            names[row] += [e["text"] for e in in_order if window.start + e["start"] in window.owns]
        return [json.dumps(some).encode() for some in names]

    def _windows(self, text: str) -> list[Window]:
        """GLiNER counts each mark as a word. Its backbone may also have a limit, which is in tokens."""
        processor = self._model.data_processor
        tokenizer = processor.transformer_tokenizer
        room = tokenizer.model_max_length - len(tokenizer.tokenize(" . ".join(self.labels))) - 4
        words = [(start, end) for _, start, end in processor.words_splitter(text)]
        size = self._model.config.max_len
        while True:
            found = list(overlapping_windows(words, size))
            pieces = (text[window.start : window.end] for window in found)
            if size == 1 or all(len(tokenizer.tokenize(piece, verbose=False)) <= room for piece in pieces):
                return found
            size //= 2

    @cached_property
    def _folder(self) -> Path:
        folder = hub.find(self.name, also="gliner_config.json")
        if not (folder / "gliner_config.json").is_file():
            raise HoplabError(
                f"{self.name!r} is not a GLiNER model. For entities choose `rules`, or a model such as "
                "urchade/gliner_medium-v2.1."
            )
        return folder

    @cached_property
    def _model(self) -> Any:
        config = hub.read_json(self._folder / "gliner_config.json")
        backbone = config.get("encoder_config")
        if not (backbone and (self._folder / "tokenizer_config.json").is_file()):
            # Older models borrow their backbone's tokenizer and settings, though not its weights.
            backbone = hub.read_json(hub.find(config["model_name"], weights=False) / "config.json")
        if "auto_map" in backbone:
            raise HoplabError(f"{self.name!r} would run code of its own. Choose another GLiNER model.")
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # gliner imports ONNX Runtime, if it is there
        from gliner import GLiNER

        device = choose_device(self._device)
        with hub.loading(self._folder):
            return GLiNER.from_pretrained(
                str(self._folder), local_files_only=True, map_location=device
            ).eval()
