"""MatRAG's loop: descend the hierarchy, take a passage for each entity, follow the new entities."""

from dataclasses import dataclass, replace

import numpy as np

from hoplab.corpus.trace import Hit, Hop, Retrieval, Trace
from hoplab.index.core import Index
from hoplab.index.dag import Dag, Query, dag_of, descend, passages_under, within
from hoplab.index.entities import entity_table
from hoplab.index.flat import dot_rows, top
from hoplab.index.hierarchy import distinct
from hoplab.methods.matrag.entities import entities_of, naming, overlaps, why
from hoplab.methods.matrag.released import as_passages, chunk_dag, chunk_index, funnel
from hoplab.methods.matrag.settings import Settings
from hoplab.methods.matrag.steps import (
    anchor_weight,
    blend,
    combine,
    hop_size,
    next_frontier,
    typical_distance,
)

BUDGET = 10  # the paper's K: the passages that all hops take together
CANDIDATES = 20  # how many of a hop's best the trace keeps
FEW = 200  # a hop may always score this many passages, whatever share of the corpus they are
FLAT = "too few passages were left in the clusters, so all were searched"


@dataclass(frozen=True)
class Reach:
    """Where a hop's search led."""

    rows: np.ndarray  # the passages to choose among
    scored: int  # how many were compared with the query, by vector or by sketch
    visited: tuple[np.ndarray, ...] = ()  # the nodes kept on each level
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class MatRAG(Settings):
    """A retriever. Its fields are described in `Settings` and `Layout`."""

    def __call__(self, index: Index, question: str, k: int) -> Retrieval:
        if not self.chunks:
            return self.loop(index, self.dag(index), question, k)
        units, owners = chunk_index(index)
        found = self.loop(units, self.dag(index), question, self.budget or max(k, BUDGET))
        return as_passages(found, index, owners, k)

    def prepare(self, index: Index) -> None:
        """Build the entities and the hierarchy ahead of the first question."""
        entity_table(chunk_index(index)[0] if self.chunks else index)
        self.dag(index)

    def dag(self, index: Index) -> Dag | None:
        """The hierarchy that these settings search."""
        if not self.hierarchy:
            return None
        return chunk_dag(index, self.layout) if self.chunks else dag_of(index, self.layout)

    def loop(self, index: Index, dag: Dag | None, question: str, k: int) -> Retrieval:
        """Hop until k passages are retrieved or the budget is spent."""
        budget = self.budget or max(k, BUDGET)
        asked = index.encode_query(question)
        frontier = set(index.extractor.extract([question])[0])
        seen = set(frontier)
        hits: list[Hit] = []
        hops: list[Hop] = []
        while len(hits) < min(k, budget, len(index)) and (frontier or self.persist):
            text = "\n\n".join([question, *(hit.passage.full_text for hit in hits)])
            cumulative, notes = self.cumulative_query(index, asked, text, hits)
            query = Query(np.stack([asked, cumulative]), self.weights(len(hits), budget))
            size = min(hop_size(budget, len(hits), len(frontier)), self.max_hop or k, k - len(hits))
            followed = {"frontier": frontier, "seen": seen, "later": seen if hits else set()}[self.overlap]

            hop = self.hop(index, self.reach(index, dag, query, followed, hits), query, followed, size)
            hops.append(replace(hop, query=text, notes=notes + hop.notes))
            if not hop.hits:
                break
            hits += hop.hits
            frontier = next_frontier(entities_of(index, [hit.row for hit in hop.hits]), seen)
            seen |= frontier
        if not hops:
            hops.append(Hop(question, (), notes=("the question names no entity, so the loop never starts",)))
        return Retrieval(tuple(hits), Trace(tuple(hops)))

    def cumulative_query(
        self, index: Index, asked: np.ndarray, text: str, hits: list[Hit]
    ) -> tuple[np.ndarray, tuple[str, ...]]:
        """The vector of the question and everything retrieved, with a note if the encoder saw only part."""
        if not hits:
            return asked, ()
        if self.pull is not None:
            return combine(asked, index.vectors[[hit.row for hit in hits]], self.pull), ()
        tokens, window = index.encoder.count_tokens(text), index.encoder.window
        notes = (f"the query has {tokens} tokens, and the encoder read {window}",) if tokens > window else ()
        return index.encoder.encode([text], "query", truncate=True)[0], notes

    def weights(self, retrieved: int, budget: int) -> tuple[float, float]:
        """The weights of the question's cosine and of the cumulative query's."""
        beta = anchor_weight(retrieved, budget) if isinstance(self.beta, str) else self.beta
        return 1.0 if self.beta == "additive" else beta, 1 - beta

    def reach(
        self, index: Index, dag: Dag | None, query: Query, followed: set[str], hits: list[Hit]
    ) -> Reach:
        """The passages that the hierarchy leads to, less those retrieved already."""
        if dag is None:
            reach = Reach(np.arange(len(index)), len(index))
        elif self.stacked:
            reach = self.descent(index, dag, query, followed)
        else:
            kept, rows, flat = funnel(dag, index.vectors, query, self.beams, self.pool or 1)
            reach = Reach(rows, len(index) if flat else len(rows), tuple(kept), (FLAT,) if flat else ())
        taken = [hit.row for hit in hits]
        if self.persist and np.isin(reach.rows, taken).all():
            reach = Reach(np.arange(len(index)), len(index), reach.visited, (FLAT,))
        return replace(reach, rows=reach.rows[~np.isin(reach.rows, taken)])

    def descent(self, index: Index, dag: Dag, query: Query, followed: set[str]) -> Reach:
        """The passages in the clusters where the descent ends, and those linked to the followed entities."""
        limit = max(int(self.share * len(index)), FEW) if self.share else 2 * len(index)
        linked = naming(index, followed, min(self.linked, limit // 2))
        *upper, clusters = descend(dag, query, self.beams)
        clusters = within(dag.levels[-1], clusters, limit - len(linked))
        rows = distinct(np.append(passages_under(dag, clusters, query, self.shortlist), linked))
        scored = distinct(np.append(dag.levels[-1].below(clusters), linked))
        return Reach(rows, len(scored), (*upper, clusters))

    def hop(self, index: Index, reach: Reach, query: Query, followed: set[str], size: int) -> Hop:
        """Score the passages reached by similarity and by entity overlap, and take the best `size`."""
        rows, similarity = reach.rows, dot_rows(index.vectors, reach.rows, query.at())
        if self.pool:
            pool = top(similarity, max(self.pool, size))
            rows, similarity = rows[pool], similarity[pool]
        if self.rescale:
            similarity = similarity / index.view(distance_of)
        scores = blend(similarity, overlaps(index, rows, followed, self.subject), self.alpha)
        best = [(int(rows[i]), float(scores[i])) for i in top(scores, max(size, CANDIDATES))]
        return Hop(
            query="",
            hits=tuple(index.hit(row, score, why(index, row, followed)) for row, score in best[:size]),
            scored=reach.scored,
            candidates=tuple(best),
            frontier=tuple(sorted(followed)),
            visited=tuple(tuple(nodes.tolist()) for nodes in reach.visited),
            details={"beta": query.weights[0], "alpha": self.alpha, "size": size},
            notes=reach.notes if best else ("every passage in the cluster was retrieved already",),
        )


def distance_of(index: Index) -> float:
    """The typical distance between the index's passages, from a sample of them."""
    return typical_distance(index.vectors[:: 1 + len(index) // 2000])
