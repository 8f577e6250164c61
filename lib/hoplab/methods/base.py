"""The two shapes that a method can have, and the two steps that most of them end with.

A method is a frozen dataclass whose fields are its settings.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, runtime_checkable

from hoplab.corpus.trace import Answer, Hit, Retrieval
from hoplab.corpus.types import Passage
from hoplab.index.core import Index
from hoplab.models.profiles import Profile

Retriever = Callable[[Index, str, int], Retrieval]
"""Given an index, a question and k, find at most k distinct passages."""


@runtime_checkable
class Answerer(Protocol):
    """A method that reads while it retrieves, and so needs the profile's reader and planner."""

    def answer(self, index: Index, question: str, k: int, profile: Profile) -> Answer: ...


def first_distinct(hits: Iterable[Hit], k: int) -> tuple[Hit, ...]:
    """The first k different passages, each as it first appears."""
    seen: dict[int, Hit] = {}
    for hit in hits:
        seen.setdefault(hit.row, hit)
        if len(seen) == k:
            break
    return tuple(seen.values())


def read(profile: Profile, question: str, found: Retrieval, context: Sequence[Passage]) -> Answer:
    """The reader's answer from `context`, which may hold summaries and facts as well as passages."""
    from hoplab.models.reader import load_reader

    if not context:  # the reader would answer from memory
        return Answer(found.hits, found.trace, guess="", answered=False)
    reading = load_reader(profile.reader, profile.device).read(question, context)
    return Answer(found.hits, found.trace, guess=reading.text, answered=not reading.abstained)
