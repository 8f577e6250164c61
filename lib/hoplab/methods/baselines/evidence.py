"""What the iterative planners share: a log of searches, and one ranking made from them all."""

from dataclasses import dataclass, field, replace

from hoplab.corpus.trace import Hit, Hop, Retrieval, Trace
from hoplab.corpus.types import Passage
from hoplab.index.core import Index
from hoplab.methods import registry
from hoplab.methods.base import Retriever
from hoplab.methods.baselines.base import FELL_BACK, System, one_of
from hoplab.methods.hiq.pooling import POOLS, by_rank


@dataclass(frozen=True)
class Planner(System):
    """All four search alike, so that they differ only in how they choose the next query."""

    retriever: str | Retriever = "dense"
    passages: int = 5  # from each search
    pool: str = one_of("embedding", "rank")  # how the searches become one ranking, as in Hi-Q

    def prepare(self, index: Index) -> None:
        registry.prepare(registry.resolve(self.retriever), index)


@dataclass
class Evidence:
    """The searches made for one question."""

    planner: Planner
    index: Index
    k: int
    hops: list[Hop] = field(default_factory=list)  # each with the passages that the model was shown
    rankings: list[Hop] = field(default_factory=list)  # each with at least k, for pooling

    def search(self, query: str) -> tuple[Hit, ...]:
        retriever, count = registry.resolve_retriever(self.planner.retriever), self.planner.passages
        found = retriever(self.index, query, max(self.k, count))
        self.rankings.append(Hop(query, found.hits))
        self.hops.append(
            Hop(query, found.hits[:count], max((hop.scored for hop in found.trace.hops), default=0))
        )
        return found.hits[:count]

    def note(self, text: str) -> None:
        """Say in the trace what followed the latest search."""
        self.hops[-1] = replace(self.hops[-1], notes=(*self.hops[-1].notes, text))

    def passages(self, most: int) -> list[Passage]:
        """What has been collected: every search's best passage, then every search's second, and so on."""
        return [hit.passage for hit in by_rank(self.index, self.hops, most)]

    def lead(self) -> list[Passage]:
        """The latest search's best passage that led no earlier search, if there is one."""
        leads, lead = list[Passage](), list[Passage]()
        for hop in self.hops:
            lead = [hit.passage for hit in hop.hits if hit.passage not in leads][:1]
            leads += lead
        return lead

    def retrieval(self, question: str) -> Retrieval:
        if all(hop.query == question for hop in self.hops):
            self.note(f"{FELL_BACK}: nothing but the question was searched for")
        return Retrieval(POOLS[self.planner.pool](self.index, self.rankings, self.k), Trace(tuple(self.hops)))
