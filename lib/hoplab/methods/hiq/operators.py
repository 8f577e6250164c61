"""What Hi-Q asks of a planner. Rules of grammar (`rules.py`) or a chat model (`chat.py`) can do it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from hoplab.corpus.trace import Hit

SLOT = "#1"  # in a dependent question, stands for the prerequisite's answer


@dataclass(frozen=True)
class Finding:
    """A question that was asked, the passages retrieved for it, and the best answer so far."""

    question: str
    hits: tuple[Hit, ...] = ()
    guess: str = ""  # empty if there is not even a guess
    answered: bool = False  # whether the guess is believed
    doubt: float = 0.0  # the estimated probability that the passages do not answer the question


History = Sequence[Finding]
"""All that the tree has found, oldest first. The first entry holds the user's question, and during
`expand`, `verify` and `repair` the last entry holds the question that is being split."""


def doubt_in_either(first: Finding, second: Finding) -> float:
    """An answer that rests on two others is right only if both are."""
    return 1 - (1 - first.doubt) * (1 - second.doubt)


@dataclass(frozen=True)
class Split:
    """A prerequisite and a dependent question. `second` holds SLOT where it needs the answer to `first`.

    The two halves of a comparison need no SLOT: synthesis puts their answers together.
    """

    first: str
    second: str


class Operators(Protocol):
    """The steps of Hi-Q other than retrieving and reading. Calls of a model are logged with `record`."""

    def resolve(self, question: str, given: Finding | None, history: History) -> str:
        """Rewrite `question` to stand alone. `given` is its prerequisite, whose guess SLOT stands for."""

    def expand(self, question: str, history: History) -> Split | None:
        """Split `question` in two, or return None if it has no such split."""

    def verify(self, question: str, split: Split, history: History) -> str:
        """An objection in words if `split` adds, drops or reorders a constraint; otherwise ""."""

    def repair(self, question: str, split: Split, objection: str, history: History) -> Split | None:
        """Another split that meets the objection, or None."""

    def synthesise(self, question: str, first: Finding, second: Finding, history: History) -> str | None:
        """The short answer to `question` that follows from its halves, or None if none follows."""


def load_operators(name: str, device: str = "auto") -> Operators:
    """The operators of a planner: "rules", or the name of a chat model."""
    if name == "rules":
        from hoplab.methods.hiq.rules import Rules

        return Rules()
    from hoplab.methods.hiq.chat import ChatOperators

    return ChatOperators(name, device)
