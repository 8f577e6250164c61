"""FLARE (Jiang et al., 2023): draft the next sentence, and search only if the model is unsure of it."""

import re
from dataclasses import dataclass

from hoplab.corpus.trace import Answer
from hoplab.errors import HoplabError
from hoplab.index.core import Index
from hoplab.methods.base import read
from hoplab.methods.baselines.base import share
from hoplab.methods.baselines.evidence import Evidence
from hoplab.methods.baselines.thoughts import Thinker, think
from hoplab.models.profiles import Profile
from hoplab.models.replies import Odds


@dataclass(frozen=True)
class FLARE(Thinker):
    sure: float = share(0.8)  # the paper's theta: a draft stands if every token is likelier than this
    mask: float = share(0.4)  # its beta: a word with a token no likelier than this is left out of the query

    def answer(self, index: Index, question: str, k: int, profile: Profile) -> Answer:
        evidence, written = Evidence(self, index, k), list[str]()
        draft, fresh = None, evidence.search(question)
        for _ in range(self.limit(profile) - 1):
            shown = self.shown(profile, evidence, [hit.passage for hit in fresh])
            sentence = draft or think(profile, question, shown, written)
            if sentence.concludes:
                break
            written.append(sentence.text)
            evidence.note(f"wrote: {sentence.text}")
            draft = think(profile, question, [], written)  # a look ahead, with no passages
            if draft.concludes:
                break
            if self.is_sure(draft.pieces):
                evidence.note(f"sure of the draft: {draft.text}")
            else:
                evidence.note(f"unsure of the draft: {draft.text}")
                fresh = evidence.search(masked(draft.pieces, self.mask) or question)
                draft = None
        found = evidence.retrieval(question)
        return read(profile, question, found, found.passages)

    def is_sure(self, pieces: Odds) -> bool:
        if not pieces:
            raise HoplabError("FLARE needs token probabilities, and this model gives none. Try ircot.")
        return min(odds for _, odds in pieces) > self.sure


def masked(pieces: Odds, mask: float) -> str:
    """A draft without its doubtful words: a guessed name would send the search after the guess."""
    odds = [odds for text, odds in pieces for _ in text]  # for each letter
    words = re.finditer(r"\w+(?:['’-]\w+)*", "".join(text for text, _ in pieces))
    return " ".join(word[0] for word in words if min(odds[word.start() : word.end()]) > mask)
