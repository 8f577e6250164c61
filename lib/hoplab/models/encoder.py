"""An encoder turns a text into a unit vector, so that the dot product of two says how alike they are."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial

import numpy as np

from hoplab.corpus.text import well_formed
from hoplab.errors import HoplabError
from hoplab.files import fingerprint
from hoplab.models import hub
from hoplab.models.cluster import Cluster
from hoplab.models.embedders import Embedder, choose_embedder
from hoplab.models.recipes import parse_name
from hoplab.models.slices import cached, slices
from hoplab.models.windows import count_tokens, windows

SLICE = 256  # texts encoded between two writes to the cache: the most that an interruption can lose


def load_encoder(name: str, device: str = "auto") -> "Encoder":
    """The encoder of that name. Nothing is downloaded or loaded until it is used."""
    return _load(str(name), device, hub.local_checksum(parse_name(str(name)).model))


@lru_cache(maxsize=8)
def _load(name: str, device: str, checksum: str | None) -> "Encoder":
    """The checksum is here so that a folder whose files have changed is loaded afresh."""
    return Encoder(name, device)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each vector scaled to length 1. A zero vector, which has no direction, stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return (vectors / np.maximum(lengths, 1e-12)).astype(np.float32, copy=False)


class Encoder:
    """What every model needs around it: prefixes, windows and the cache. Threads may share one."""

    def __init__(self, name: str, device: str = "auto") -> None:
        self.name = name
        self._options = parse_name(name)
        self._device = device

    def __repr__(self) -> str:
        return f"Encoder({self.name!r})"

    @cached_property
    def _embedder(self) -> Embedder:
        return choose_embedder(self._options, self._device)

    @cached_property
    def space(self) -> str:
        """Encoders with the same space make vectors that can be compared, even at different precisions."""
        recipe = self._embedder.recipe
        return fingerprint(self._embedder.weights, recipe.query_prefix, recipe.passage_prefix, recipe.window)

    @cached_property
    def identity(self) -> str:
        """Everything that affects a vector: weights, prefixes, window and precision."""
        return f"{self.space}-{self._embedder.precision}"

    @property
    def window(self) -> int:
        """How many tokens the model reads at once, its prefix and special tokens included."""
        return self._embedder.recipe.window

    @property
    def matryoshka(self) -> bool:
        """Whether the model was trained to keep its meaning in the first numbers of a vector."""
        return self._embedder.recipe.matryoshka

    def count_tokens(self, text: str) -> int:
        """The tokens of the text alone, with no prefix or special tokens."""
        return count_tokens(self._embedder.tokenizer, text)

    def shorten(self, vectors: np.ndarray, width: int) -> np.ndarray:
        """The first `width` numbers of each full vector, as a unit vector, made as the model's makers ask."""
        if not 0 < width <= vectors.shape[-1]:
            raise HoplabError(f"A width must lie between 1 and {vectors.shape[-1]}, and {width} does not.")
        start = vectors[..., :width]
        if self._embedder.recipe.layer_norm:  # it also rescales, which `unit` would undo
            start = start - vectors.mean(axis=-1, keepdims=True)
        return unit(start)

    def encode(
        self, texts: Sequence[str], kind: str = "passage", truncate: bool = False, cluster: str | None = None
    ) -> np.ndarray:
        """One unit vector for each text. `kind` is `passage` or `query`, which many models tell apart.

        A text past the window is encoded window by window and averaged. `truncate` keeps only its start.
        Given the address of a `cluster`, its workers encode whatever this machine's cache lacks.
        """
        if isinstance(texts, str):
            raise HoplabError("encode takes a list of texts. For one text, write encode([text])[0].")
        if kind not in ("passage", "query"):
            raise HoplabError(f"There is no kind of text {kind!r}. Choose passage or query.")
        rows: dict[str, int] = {}
        order = [rows.setdefault(text, len(rows)) for text in texts]
        distinct = [well_formed(text) for text in rows] or [""]  # with no texts, the width is still needed
        vectors, done = np.empty((0, 0), np.float32), 0
        spread = Cluster(cluster, self._device) if cluster else None
        for some in slices("Encoding", distinct, SLICE * (spread.workers if spread else 1)):
            found = self._encode_slice(some, kind, truncate, spread)
            if not done:
                vectors = np.empty((len(distinct), found.shape[1]), np.float32)
            vectors[done : done + len(some)] = found
            done += len(some)
        return vectors if len(order) == len(distinct) else vectors[order]

    def _encode_slice(
        self, texts: list[str], kind: str, truncate: bool, cluster: Cluster | None
    ) -> np.ndarray:
        run = partial(self._compute_on, cluster) if cluster else self._compute
        if kind not in self._embedder.cached_kinds:
            return run(texts, kind, truncate)

        def compute(missing: list[str]) -> list[bytes]:
            return [vector.tobytes() for vector in run(missing, kind, truncate).astype("<f4")]

        stored = cached("vectors", f"{self.identity} {kind} {truncate}", texts, compute)
        return np.stack([np.frombuffer(vector, "<f4") for vector in stored])

    def _compute_on(self, cluster: Cluster, texts: list[str], kind: str, truncate: bool) -> np.ndarray:
        work = partial(_compute_there, self.name, self._device, self.identity, kind, truncate)
        size = -(-len(texts) // (4 * cluster.workers))  # a few lots each, so that the quick help the slow
        lots = (texts[start : start + size] for start in range(0, len(texts), size))
        return np.concatenate(list(cluster.map(work, lots)))

    def _compute(self, texts: list[str], kind: str, truncate: bool) -> np.ndarray:
        embedder = self._embedder
        prefix = embedder.recipe.query_prefix if kind == "query" else embedder.recipe.passage_prefix
        if embedder.overflow == "read" or (truncate and embedder.overflow == "cut"):
            return unit(embedder.embed(texts, prefix))
        room = max(1, self.window - len(embedder.tokenizer.encode(prefix)))
        pieces = [windows(embedder.tokenizer, text, room)[: 1 if truncate else None] for text in texts]
        vectors = unit(embedder.embed([piece for some in pieces for piece in some], prefix))
        if len(vectors) == len(texts):
            return vectors
        return _pool(vectors, pieces)


def _compute_there(
    name: str, device: str, identity: str, kind: str, truncate: bool, texts: list[str]
) -> np.ndarray:
    """A worker's share of the texts. Vectors from two different encoders must never mix."""
    encoder = load_encoder(name, device)
    if encoder.identity != identity:
        raise HoplabError(f"its {name!r} has other weights or another precision than this machine's.")
    return encoder._compute(texts, kind, truncate)


def _pool(vectors: np.ndarray, pieces: list[list[str]]) -> np.ndarray:
    """For each text, the mean of its windows' vectors, weighted by their lengths."""
    groups = np.split(vectors, np.cumsum([len(some) for some in pieces])[:-1])
    return np.stack(
        [
            group[0] if len(some) == 1 else unit(np.average(group, axis=0, weights=[len(p) for p in some]))
            for group, some in zip(groups, pieces, strict=True)
        ]
    )
