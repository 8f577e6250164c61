"""Think-on-Graph (Sun et al., 2024): a beam search from the question's entities, until the facts suffice.

The paper walks Freebase or Wikidata. Here the graph is made of a corpus's facts, which lead back to passages.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hoplab.corpus.trace import Answer, Hit, Hop
from hoplab.corpus.types import Passage
from hoplab.index.core import Index
from hoplab.index.flat import top
from hoplab.methods.base import first_distinct, read
from hoplab.methods.baselines.base import System, pick, ranked, share
from hoplab.methods.baselines.beam import Path, beam_search
from hoplab.methods.baselines.facts import Facts, facts_of
from hoplab.models.profiles import Profile
from hoplab.models.reader import load_reader

RELATIONS = (
    "Choose the relations of this entity that are the most likely to lead towards the question's answer."
)
ENTITIES = "Choose the facts whose entities are the most likely to lead towards the question's answer."
OFFERED = 30  # relations, or facts, in one prompt


@dataclass(frozen=True)
class ThinkOnGraph(System):
    """A path runs entity, fact, entity, fact, entity, and so on."""

    width: int = 3
    depth: int = 3
    sure: float = share(0.8)  # the facts suffice once the reader is this confident of an answer

    STAND_IN = "co-occurrence facts, pruned by cosine"

    def prepare(self, index: Index) -> None:
        _ = facts_of(index, "triples").vectors

    def answer(self, index: Index, question: str, k: int, profile: Profile) -> Answer:
        facts, reader = facts_of(index, "triples"), load_reader(profile.reader, profile.device)
        cosines = facts.vectors @ index.encode_query(question)
        prune = self.by_model if facts.chat else self.by_cosine
        starts = [Path((entity,), 1.0) for entity in facts.named_in(question)[: self.width]]
        hops: list[Hop] = []
        gathered: dict[int, Hit] = {}

        for beam in beam_search(starts, lambda p: prune(facts, question, cosines, p), self.width, self.depth):
            new = {path.steps[-2]: facts.source(path.steps[-2], path.score) for path in beam}
            gathered = gathered | new
            frontier = tuple(dict.fromkeys(facts.spell(path.steps[-3] for path in beam)))
            hops.append(Hop(question, first_distinct(new.values(), self.width), frontier=frontier))
            reading = reader.read(question, [Passage("", facts.say(fact)) for fact in gathered])
            if not reading.abstained and reading.confidence >= self.sure:
                found = ranked(index, question, gathered.values(), hops, k)
                return Answer(found.hits, found.trace, guess=reading.text)
        found = ranked(index, question, gathered.values(), hops, k)
        return read(profile, question, found, found.passages)

    def by_model(self, facts: Facts, question: str, cosines: np.ndarray, path: Path) -> Iterator[Path]:
        """Prune the entity's relations, and then the entities behind each. The two scores multiply."""
        assert facts.chat
        behind: dict[str, list[int]] = {}
        for fact in around(facts, cosines, path, 10 * OFFERED):
            behind.setdefault(facts.relations[fact], []).append(fact)
        relations, (entity,) = list(behind)[:OFFERED], facts.spell(path.steps[-1:])
        offered = [f"{entity}: {relation}" for relation in relations]
        chosen = pick(facts.chat, "relations", RELATIONS, question, offered) if relations else []
        for rank, place in enumerate(chosen[: self.width], 1):
            options = behind[relations[place]][:OFFERED]
            texts = [facts.say(fact) for fact in options]
            kept = pick(facts.chat, "entities", ENTITIES, question, texts) if len(options) > 1 else [0]
            for second_rank, option in enumerate(kept[: self.width], 1):
                end = beyond(facts, path, options[option])
                yield Path((*path.steps, options[option], end), 1 / rank / second_rank)

    def by_cosine(self, facts: Facts, question: str, cosines: np.ndarray, path: Path) -> Iterator[Path]:
        """The stand-in has no relations to prune. It takes the facts that are most like the question."""
        for fact in around(facts, cosines, path, self.width):
            yield Path((*path.steps, fact, beyond(facts, path, fact)), cosines[fact])


def around(facts: Facts, cosines: np.ndarray, path: Path, count: int) -> np.ndarray:
    """The facts about a path's last entity that it has not used, the most like the question first."""
    fresh = np.setdiff1d(facts.about[path.steps[-1]], path.steps[1::2])
    return fresh[top(cosines[fresh], count)]


def beyond(facts: Facts, path: Path, fact: int) -> int:
    """A triple's other end. Of a sentence's new names, the rarest that leads to another passage."""
    new = np.setdiff1d(facts.names[fact], path.steps[::2])
    return min(
        new, key=lambda entity: (facts.spread[entity] == 1, facts.spread[entity]), default=path.steps[-1]
    )
