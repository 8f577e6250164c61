"""Make one ranking out of the rankings that a tree's nodes retrieved."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from hoplab.corpus.trace import Hit, Hop
from hoplab.index.core import Index
from hoplab.methods.base import first_distinct


def by_embedding(index: Index, searches: Sequence[Hop], k: int) -> tuple[Hit, ...]:
    """The paper's rule: a passage keeps its best similarity to a query that retrieved it."""
    scored = []
    for search in searches:
        vector = index.encode_query(search.query)
        scored += [_scored(hit, search, float(index.vectors[hit.row] @ vector)) for hit in search.hits]
    return _best(scored, k)


def by_rank(index: Index, searches: Sequence[Hop], k: int) -> tuple[Hit, ...]:
    """A passage keeps its best rank. This suits a retriever that knows more than the embeddings do."""
    return _best([_scored(hit, s, 1 / rank) for s in searches for rank, hit in enumerate(s.hits, 1)], k)


def _scored(hit: Hit, search: Hop, score: float) -> Hit:
    return replace(hit, score=score, why="; ".join(filter(None, [f"found for: {search.query}", hit.why])))


def _best(hits: list[Hit], k: int) -> tuple[Hit, ...]:
    return first_distinct(sorted(hits, key=lambda hit: -hit.score), k)


POOLS: dict[str, Callable[[Index, Sequence[Hop], int], tuple[Hit, ...]]] = {
    "embedding": by_embedding,
    "rank": by_rank,
}
