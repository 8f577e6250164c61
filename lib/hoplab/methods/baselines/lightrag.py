"""LightRAG (Guo et al., 2024): specific keywords search the entities, and themes search the relations."""

from dataclasses import dataclass

import numpy as np

from hoplab.corpus.text import STOP_WORDS, words
from hoplab.corpus.trace import Answer, Hop, Retrieval
from hoplab.corpus.types import Passage
from hoplab.index.core import Index
from hoplab.index.flat import top
from hoplab.methods.base import read
from hoplab.methods.baselines.base import System, best_hits, one_of, ranked
from hoplab.methods.baselines.facts import Facts, facts_of
from hoplab.methods.baselines.summaries import within
from hoplab.models.profiles import Profile
from hoplab.models.shapes import Shape

KEYWORDS = """Find the question's keywords. Reply with one JSON object.
"specific": the particular people, places and things in it. "themes": the broad ideas that it asks about.

Question: Who taught the sculptor Orla Venn?
{"specific": ["Orla Venn"], "themes": ["teaching", "sculpture"]}"""


class Keywords(Shape):
    specific: list[str]
    themes: list[str]


@dataclass(frozen=True)
class LightRAG(System):
    """Each match votes for the passages that it came from, with a weight of 1 / its rank."""

    mode: str = one_of("hybrid", "local", "global", "mix")  # mix is hybrid and a dense search
    order: str = one_of("votes", "similarity")  # similarity: to the question, among passages with any vote
    matches: int = 40  # for each search
    budget: int = 2000  # tokens of facts that the reader gets beside the passages

    STAND_IN = "co-occurrence facts, keywords by rule"

    def prepare(self, index: Index) -> None:
        _ = facts_of(index, "descriptions").vectors

    def __call__(self, index: Index, question: str, k: int) -> Retrieval:
        return self.search(index, question, k)[0]

    def answer(self, index: Index, question: str, k: int, profile: Profile) -> Answer:
        found, stated = self.search(index, question, k)
        return read(profile, question, found, [*found.passages, *(Passage("", text) for text in stated)])

    def search(self, index: Index, question: str, k: int) -> tuple[Retrieval, list[str]]:
        facts = facts_of(index, "descriptions")
        specific, themes = keywords(facts, question)
        votes, hops, stated = np.zeros(len(index)), [], np.zeros(len(facts))
        for mode, text, match in (("local", specific, self.entities), ("global", themes, self.relations)):
            if text and self.mode in (mode, "hybrid", "mix"):
                entities, relations = match(facts, facts.vectors @ index.encode_query(text))
                cast = np.bincount(facts.rows, relations, len(index)).astype(float)
                voters = np.flatnonzero(entities)
                owners, rows = facts.holders.gather(voters)
                np.add.at(cast, rows, (entities / facts.spread)[voters][owners])
                votes, stated = votes + cast, stated + relations
                frontier = facts.spell(top(entities, min(5, len(voters))))
                hops.append(
                    Hop(text, best_hits(index, cast, k, mode), frontier=frontier, notes=(f"{mode}: {text}",))
                )
        if self.mode == "mix":
            votes += self.by_rank(index.vectors @ index.encode_query(question))
        if self.order == "similarity":
            votes = (votes > 0) * (1 + index.vectors @ index.encode_query(question))
        best = top(stated, min(self.matches, int(np.count_nonzero(stated))))
        found = ranked(
            index, question, best_hits(index, votes, k, "cited by entities and relations"), hops, k
        )
        return found, within(self.budget, map(facts.say, best))

    def entities(self, facts: Facts, cosines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights of the matching entities, and of the relations that they bring in."""
        entities = self.by_rank(cosines[facts.descriptions])
        return entities, facts.matrix @ (entities / np.diff(facts.about.starts))

    def relations(self, facts: Facts, cosines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights of the entities that the matching relations bring in, and of those relations."""
        ends = np.diff(facts.names.starts)
        relations = self.by_rank(np.where(ends > 1, cosines, -np.inf)) * (ends > 1)
        return facts.matrix.T @ (relations / np.maximum(ends, 1)), relations

    def by_rank(self, scores: np.ndarray) -> np.ndarray:
        weights, best = np.zeros(len(scores)), top(scores, self.matches)
        weights[best] = 1 / np.arange(1, len(best) + 1)
        return weights


def keywords(facts: Facts, question: str) -> tuple[str, str]:
    """The specific keywords and the themes. The stand-in takes the question's names, and its other words."""
    if facts.chat:
        reply = facts.chat.ask("keywords", KEYWORDS, f"Question: {question}", Keywords, 100)
        return (", ".join(reply.specific), ", ".join(reply.themes)) if reply else ("", "")
    names = ", ".join(facts.index.extractor.extract([question])[0])
    return names, " ".join(word for word in words(question) if word not in STOP_WORDS.union(words(names)))
