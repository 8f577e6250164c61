"""PropRAG (Wang and Han, 2025): a beam search over chains of propositions, between two rounds of PageRank."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hoplab.corpus.trace import Hop, Retrieval
from hoplab.index.core import Index
from hoplab.index.flat import top
from hoplab.methods.baselines.base import System, best_hits, ranked, share
from hoplab.methods.baselines.beam import Path, beam_search
from hoplab.methods.baselines.facts import Facts, facts_of
from hoplab.methods.baselines.graph import min_max, pagerank, passage_graph
from hoplab.models.encoder import unit

FIRST_FACTS, FIRST_SEEDS = 20, 40  # the nearest propositions, and those of their entities that seed round one
BEST_CHAINS, LAST_SEEDS = 5, 5  # the chains, and those of their entities that seed round two
JUMPS = 3  # the best starts, to which a chain may jump without a shared entity
SHORTLIST = 10  # the ways to extend one chain that enter the beam's contest


@dataclass(frozen=True)
class PropRAG(System):
    region: int = 50  # the passages that the first round keeps
    width: int = 4
    length: int = 3  # of a chain, at most
    wide_damping: float = share(0.75)
    close_damping: float = share(0.45)
    passage_weight: float = share(0.05)
    synonyms: float = share(1.0)  # the cosine at which two names are linked; 1 links none

    STAND_IN = "sentences as propositions"

    def prepare(self, index: Index) -> None:
        facts = facts_of(index, "propositions")
        _ = facts.vectors, passage_graph(facts, self.synonyms)

    def __call__(self, index: Index, question: str, k: int) -> Retrieval:
        facts, query, n = facts_of(index, "propositions"), index.encode_query(question), len(index)
        graph, cosines = passage_graph(facts, self.synonyms), facts.vectors @ query
        passages = self.passage_weight * min_max(index.vectors @ query)

        nearest = [Path((fact,), cosines[fact]) for fact in top(cosines, FIRST_FACTS)]
        first = best_entities(facts, nearest, FIRST_SEEDS) > 0
        if not first.any():
            return ranked(index, question, (), (), k)
        rows = top(
            pagerank(graph, np.concatenate([passages, first]), self.wide_damping)[:n], max(self.region, k)
        )

        region = facts.of(rows)
        starts = [Path((fact,), cosines[fact]) for fact in region[top(cosines[region], self.width)]]
        chains = sorted([*starts, *self.chains(facts, region, starts, query)], key=lambda chain: -chain.score)
        entities = best_entities(facts, chains[:BEST_CHAINS], LAST_SEEDS)
        entities = np.maximum(entities, best_entities(facts, starts, LAST_SEEDS))

        nodes, mass = np.concatenate([rows, n + facts.entities_in(region)]), np.zeros(graph.shape[0])
        seeds = np.concatenate([passages, entities])[nodes] + 1e-9
        mass[nodes] = pagerank(graph[nodes][:, nodes], seeds, self.close_damping)
        hits = best_hits(index, mass[:n], k, "PageRank")
        notes = tuple(f"chain: {' → '.join(map(facts.say, chain.steps))}" for chain in chains[:2])
        seeded = facts.spell(top(entities, int(np.count_nonzero(entities))))
        return ranked(index, question, hits, [Hop(question, hits, n, frontier=seeded, notes=notes)], k)

    def chains(self, facts: Facts, region: np.ndarray, starts: list[Path], query: np.ndarray) -> list[Path]:
        """A chain goes on to a proposition that shares an entity with its last, or jumps to a start."""
        jumps, met = np.isin(region, [start.steps[0] for start in starts[:JUMPS]]), set()
        naming = facts.matrix[region]

        def extend(chain: Path) -> Iterator[Path]:
            linked = naming[:, facts.names[chain.steps[-1]]].sum(axis=1) > 0
            following = np.setdiff1d(region[linked | jumps], chain.steps)
            scores = unit(facts.vectors[list(chain.steps)].sum(axis=0) + facts.vectors[following]) @ query
            for place in top(scores, SHORTLIST):
                steps, score = (*chain.steps, int(following[place])), scores[place]
                if frozenset(steps) not in met:
                    met.add(frozenset(steps))
                    if facts.chat:  # the paper's second look, at the chain as one text
                        score = facts.index.encoder.encode([" ".join(map(facts.say, steps))])[0] @ query
                    yield Path(steps, score)

        return [chain for beam in beam_search(starts, extend, self.width, self.length - 1) for chain in beam]


def best_entities(facts: Facts, chains: list[Path], count: int) -> np.ndarray:
    """A weight for every entity, which is 0 for all but the best. One that joins two links earns twice."""
    scores = np.zeros(len(facts.vocabulary))
    for chain in chains:
        np.add.at(scores, facts.names.gather(np.array(chain.steps))[1], max(chain.score, 1e-6))
    scores /= facts.spread
    weights, best = np.zeros(len(scores)), top(scores, count)
    weights[best] = scores[best] / (scores.max(initial=0) or 1)
    return weights
