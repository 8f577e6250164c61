"""Answering sub-questions one by one, and the whole question from their answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hoplab.corpus.trace import Answer
from hoplab.corpus.types import Passage
from hoplab.methods.base import read
from hoplab.methods.baselines.evidence import Evidence
from hoplab.methods.hiq.operators import Finding
from hoplab.methods.hiq.rules import Rules
from hoplab.models.profiles import Profile
from hoplab.models.reader import load_reader


@dataclass
class Transcript:
    """The question, then each sub-question with its answer."""

    question: str
    evidence: Evidence
    profile: Profile
    findings: list[Finding] = field(default_factory=list)

    def __str__(self) -> str:
        turns = [
            f"Follow-up: {f.question}\nAnswer: {f.guess if f.answered else 'unknown'}" for f in self.findings
        ]
        return "\n".join([f"Question: {self.question}", *turns])

    @property
    def history(self) -> list[Finding]:
        """In the form that Hi-Q's planner takes."""
        return [Finding(self.question), *self.findings]

    def known(self) -> list[Passage]:
        """The answers so far, as something to read."""
        return [Passage("", f"{f.question} {f.guess}.") for f in self.findings if f.answered]

    def ask(self, question: str, beside: Sequence[Passage] = ()) -> Finding:
        """Search and read: what stands in a corpus for the search engine."""
        hits, guess, answered = self.evidence.search(question), "", False
        if hits:
            reader = load_reader(self.profile.reader, self.profile.device)
            reading = reader.read(question, [*beside, *(hit.passage for hit in hits)])
            guess, answered = reading.text, not reading.abstained
        self.evidence.note(f"answer: {guess}" if answered else f"no answer; the best guess: {guess}")
        self.findings.append(Finding(question, hits, guess, answered))
        return self.findings[-1]

    def combine(self, question: str, first: Finding, second: Finding) -> Finding:
        """By rule: decide a comparison, or take the last answer of a chain."""
        guess = Rules().synthesise(question, first, second, self.history[:1]) or second.guess
        return Finding(question, (), guess, first.answered and second.answered)

    def close(self, final: Finding | None = None) -> Answer:
        """The answer that was found. With none, the reader tries the question on the answers and passages."""
        if not self.evidence.hops:  # whatever the planner says, it has looked nothing up
            final = self.ask(self.question)
        found = self.evidence.retrieval(self.question)
        if final:
            return Answer(found.hits, found.trace, guess=final.guess, answered=final.answered)
        return read(self.profile, self.question, found, [*self.known(), *found.passages])
