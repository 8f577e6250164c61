"""IRCoT (Trivedi et al., 2023): each sentence of the model's reasoning is the next query."""

from dataclasses import dataclass

from hoplab.corpus.trace import Answer
from hoplab.index.core import Index
from hoplab.methods.base import read
from hoplab.methods.baselines.evidence import Evidence
from hoplab.methods.baselines.thoughts import Thinker, think
from hoplab.models.profiles import Profile


@dataclass(frozen=True)
class IRCoT(Thinker):
    collected: int = 15  # passages, in all

    def answer(self, index: Index, question: str, k: int, profile: Profile) -> Answer:
        evidence, reasoning = Evidence(self, index, k), list[str]()
        evidence.search(question)
        for _ in range(self.limit(profile)):
            shown = self.shown(profile, evidence, evidence.passages(self.collected))
            thought = think(profile, question, shown, reasoning)
            if thought.concludes:
                break
            reasoning.append(thought.text)
            evidence.search(thought.text)
        return read(profile, question, evidence.retrieval(question), evidence.passages(self.collected))
