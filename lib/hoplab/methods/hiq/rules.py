"""Hi-Q's operators with no language model: they split, check and combine by English grammar."""

import re
from dataclasses import dataclass

from hoplab.corpus.text import terms
from hoplab.methods.hiq.grammar import lexicon
from hoplab.methods.hiq.grammar.bridges import bridges, plainly
from hoplab.methods.hiq.grammar.pairs import pair
from hoplab.methods.hiq.grammar.words import Sentence, parse
from hoplab.methods.hiq.operators import SLOT, Finding, History, Split, doubt_in_either

# Capitalised words with small ones between, which may be one name or two: "Letters from the Sea".
MAYBE_A_NAME = re.compile(r"(?=\b([A-Z]\w{0,30}(?: (?!and |or |is |was )[a-z]{1,4}){1,3} [A-Z]\w{0,30}))")


def sentence_in_context(question: str, history: History) -> Sentence:
    """Parse a question, knowing the names in the answers before it and in the passages retrieved for it."""
    asked = [at for at, finding in enumerate(history) if finding.question == question]
    earlier, hits = (history[: asked[-1]], history[asked[-1]].hits) if asked else (history, ())
    answers = [finding.guess for finding in earlier[1:]]
    titles = [re.sub(r" \([^()]*\)$", "", hit.passage.title) for hit in hits]
    quoted = [name for name in MAYBE_A_NAME.findall(question, 1) if any(name in h.passage.text for h in hits)]
    return parse(question, [*answers, *titles, *quoted])


@dataclass(frozen=True)
class Rules:
    """The planner of the `laptop` profile."""

    def resolve(self, question: str, given: Finding | None, history: History) -> str:
        """Write the prerequisite's answer into the question. With no answer, all we can say is "it"."""
        filled = question.replace(SLOT, _one_person(given) if given and given.guess else "it")
        return plainly(sentence_in_context(filled, history)) or filled

    def candidates(self, question: str, history: History) -> list[Split]:
        """Every split that the grammar allows: a comparison first, then bridges from the inside out."""
        sentence = sentence_in_context(question, history)
        comparison = pair(sentence)
        return [comparison.split] if comparison else bridges(sentence)

    def expand(self, question: str, history: History) -> Split | None:
        return next(iter(self.candidates(question, history)), None)

    def verify(self, question: str, split: Split, history: History) -> str:
        """Check that the halves hold the question's names and content words, in an order that can work."""
        whole, halves = sentence_in_context(question, history), f"{split.first} {split.second}"
        if SLOT in split.first:
            return "The first half needs an answer that nothing gives it."
        if question in (split.first, split.second):
            return "One half repeats the whole question."
        if lost := [name for name in whole.tagged("name") if name.lower() not in halves.lower()]:
            return f"The split drops or cuts the name {lost[0]}."
        named = parse(split.first).tagged("name") + parse(split.second).tagged("name")
        asked = set(terms(question))
        if added := [name for name in named if not set(terms(name.replace(SLOT, ""))) <= asked]:
            return f"The split adds the name {added[0]}."
        if len(_negations(question)) > len(_negations(halves)):
            return "The split drops a negation."
        if SLOT not in split.second:
            return "" if pair(whole) else "The second half does not use the answer to the first."
        if lost := [word for word in _constraints(whole) if not set(terms(word)) <= set(terms(halves))]:
            return f"The split drops the word {lost[0]}."
        return _fault_in_dependent(whole, parse(split.second))

    def repair(self, question: str, split: Split, objection: str, history: History) -> Split | None:
        """The next split that the grammar allows and that passes."""
        others = (other for other in self.candidates(question, history) if other != split)
        return next((other for other in others if not self.verify(question, other, history)), None)

    def synthesise(self, question: str, first: Finding, second: Finding, history: History) -> str | None:
        """Decide a comparison. Across a bridge, take the second answer unless the direct one is safer."""
        if comparison := pair(sentence_in_context(question, history)):
            return comparison.decide(first.guess, second.guess) if first.guess and second.guess else None
        direct = [finding.doubt for finding in history if finding.question == question and finding.guess]
        if direct and direct[-1] < doubt_in_either(first, second):
            return None
        return second.guess or None


def _one_person(given: Finding) -> str:
    """Asked for a father, a reader may copy "Tom Reed and Ada Marsh". By custom the mother stands second."""
    couple = given.guess.split(" and ")
    relative = re.match(r"Who is the (father|mother|parent) of", given.question)
    return couple[relative[1] == "mother"] if relative and len(couple) == 2 else given.guess


def _negations(text: str) -> list[str]:
    return re.findall(r"\b(?:not|never|except)\b|n't\b", text)


def _constraints(sentence: Sentence) -> list[str]:
    """The content words, without those that a split may put differently: birthplace, grandson, person."""
    reworded = "|".join([*lexicon.EVENTS, *lexicon.KIN, *lexicon.ANY_PLACE, "person|man|woman|individual"])
    content = " ".join(sentence.tagged("noun", "past", "verb", "ing"))
    return re.sub(rf"\b(?:{reworded})\b", "", content).split()


def _fault_in_dependent(whole: Sentence, second: Sentence) -> str:
    """What shows that the cut fell in the wrong place."""
    asking = ("who", "whose", "where", "how")
    if whole.tagged(*asking) and not second.tagged(*asking):
        return "The first half took the question word."
    if second.tagged("do") and not second.tagged("verb", "have", "past"):
        return "The first half took the main verb."
    for phrase in second.find("name (?: that | where | whose )"):
        if phrase[0].startswith(SLOT):
            return "The cut leaves behind a clause that belongs to the first half."
    return ""
