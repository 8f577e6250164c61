"""The retriever: search for chains, rank their passages, and say what led to each."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from hoplab.corpus.trace import Hit, Hop, Retrieval, Trace
from hoplab.errors import HoplabError
from hoplab.index.core import Index
from hoplab.index.flat import flat_search, top
from hoplab.index.links import links
from hoplab.methods.chain.clues import FLAT_LIMIT, Clues
from hoplab.methods.chain.features import FIRST, LATER, Feature
from hoplab.methods.chain.rerank import REREAD, reread, shortlist
from hoplab.methods.chain.search import Chains, Path, Scorer, beam_search, best_paths, rank_passages
from hoplab.methods.chain.steps import NO_BRIDGE
from hoplab.methods.chain.weights import SHIPPED, Weights


@dataclass(frozen=True)
class Chain:
    """Find the set of passages that together covers the question and hangs together by shared names."""

    width: int = 5  # chains that grow at each step
    length: int = 4  # passages in the longest chain
    breadth: int = 80  # steps scored for each chain
    patience: float = 3.0  # stop growing once the longest chains score this far below the best
    rerank: int = 0  # passages that a cross-encoder reads again
    weights: Weights = SHIPPED
    extra: tuple[Feature, ...] = ()  # your own features of later steps, weighted under their functions' names

    def __post_init__(self) -> None:
        if min(self.width, self.length, self.breadth, self.rerank + 1) < 1:
            raise HoplabError("A chain's width, length and breadth are at least 1, and rerank at least 0.")

    def __call__(self, index: Index, question: str, k: int) -> Retrieval:
        vector = index.encode_query(question)
        clues = Clues(index, question, vector)
        levels = self.search(clues)
        paths = best_paths(levels, max(30, k))
        ranking = rank_passages(paths)
        if self.rerank:
            chosen = self._reranked(clues, paths)
            better = rank_passages(chosen)
            ranking, paths = better | {row: 0.0 for row in ranking if row not in better}, chosen + paths
        hits = [index.hit(row, p, explain(clues, row, paths)) for row, p in islice(ranking.items(), k)]
        if len(hits) < min(k, len(index)):
            hits += _nearest_others(index, vector, hits, k)
        return Retrieval(tuple(hits), Trace(tuple(_hop(clues, chains) for chains in levels)))

    def search(self, clues: Clues) -> list[Chains]:
        """The chains of each length, for as long as longer ones stand a chance."""
        levels, best = [], -np.inf
        for chains in beam_search(clues, self.scorer, self.width, self.length, self.breadth):
            if not len(chains.scores):
                break
            levels.append(chains)
            best = max(best, longest := chains.scores.max())
            if longest < best - self.patience:
                break
        return levels

    def _reranked(self, clues: Clues, paths: list[Path]) -> list[Path]:
        chosen = shortlist(paths, self.rerank)
        scores = reread(clues, chosen) @ [self.weights.reread.get(name, 0) for name in REREAD]
        return [chosen[i]._replace(score=scores[i]) for i in top(scores, len(chosen))]

    @cached_property
    def later(self) -> dict[str, Feature]:
        return LATER | {feature.__name__: feature for feature in self.extra}

    @cached_property
    def scorer(self) -> Scorer:
        unknown = (self.weights.first.keys() - FIRST.keys()) | (self.weights.later.keys() - self.later.keys())
        if unknown:
            raise HoplabError(
                f"There is a weight for {min(unknown)!r}, but no such feature. Pass it in `extra`."
            )
        weights = [self.weights.first.get(name, 0) for name in FIRST]
        weights += [self.weights.later.get(name, 0) for name in self.later]
        return Scorer(list(FIRST.values()), list(self.later.values()), np.array(weights, np.float32))

    @property
    def fitted_on(self) -> tuple[str, ...]:
        return self.weights.fitted_on

    def with_weights(self, file: str) -> "Chain":
        return replace(self, weights=Weights.load(file))

    def prepare(self, index: Index) -> None:
        _ = index.vectors, links(index)
        if len(index) > FLAT_LIMIT:
            from hoplab.index.dag import dag_of

            dag_of(index)


CHAIN = Chain()
CHAIN_RERANK = Chain(rerank=20)


def explain(clues: Clues, row: int, paths: list[Path]) -> str:
    """How the best chain that holds a passage came to it, and which words of the question it adds."""
    path = next(path for path in paths if row in path.rows)
    n, reasons = path.rows.index(row), []
    if path.bridges[n] != NO_BRIDGE:
        before = clues.index.passages[path.rows[n - 1]].citation
        reasons.append(f'shares "{clues.links.vocabulary.strings[path.bridges[n]]}" with {before}')
    *earlier, held = clues.holds(np.array(path.rows[: n + 1])).tolist()
    added = [word for i, word in enumerate(clues.words) if held[i] and not any(e[i] for e in earlier)]
    repeated = [word for i, word in enumerate(clues.words) if held[i]]
    if repeated:
        reasons.append(f'covers "{" ".join(added)}"' if added else f'also has "{" ".join(repeated)}"')
    return "; ".join(reasons) or "near the question in meaning"


def _hop(clues: Clues, chains: Chains) -> Hop:
    """One level of the search: the passage that its best chain ends on, and the runners-up."""
    best = top(chains.scores, 8)
    candidates = tuple(zip(chains.rows[best, -1].tolist(), chains.scores[best].tolist(), strict=True))
    bridge = chains.bridges[best[0], -1]
    frontier = () if bridge == NO_BRIDGE else (clues.links.vocabulary.strings[bridge],)
    flat = chains.rows.shape[1] == 1 and len(clues.index) <= FLAT_LIMIT
    scored = len(clues.index) if flat else len(chains.scores)
    return Hop(clues.question, (clues.index.hit(*candidates[0]),), scored, candidates, frontier)


def _nearest_others(index: Index, vector: np.ndarray, hits: list[Hit], k: int) -> list[Hit]:
    """For a k beyond the passages that chains reached."""
    taken, (rows, _) = {hit.row for hit in hits}, flat_search(index, vector, k)
    others = [row for row in rows if row not in taken][: k - len(hits)]
    return [index.hit(row, 0, "near the question in meaning") for row in others]
