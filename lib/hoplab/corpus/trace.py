"""What a method returns: its result, and a trace of how it got there, as plain data.

The same trace feeds the plots, the widgets, the command line's explanation and the cost figures.
"""

from dataclasses import dataclass, field

from hoplab.corpus.types import Passage

NO_ANSWER = "The passages do not answer this question."


@dataclass(frozen=True)
class Hit:
    """A retrieved passage, its row in the index, its score, and the link that led to it."""

    row: int
    passage: Passage
    score: float
    why: str = ""


@dataclass(frozen=True)
class Hop:
    """One search."""

    query: str
    hits: tuple[Hit, ...]  # what the hop took
    scored: int = 0  # how many passages it compared with the query; in a chain's later hops, how many chains
    candidates: tuple[tuple[int, float], ...] = ()  # the best (row, score) pairs that it chose among
    frontier: tuple[str, ...] = ()  # the entities that it followed
    visited: tuple[tuple[int, ...], ...] = ()  # the DAG nodes that it kept at each level, coarsest first
    details: dict[str, float] = field(default_factory=dict)  # the method's own numbers, such as beta
    notes: tuple[str, ...] = ()  # anything unusual: a fallback, a query longer than the window


@dataclass(frozen=True)
class Call:
    """One call of a language model. A cached call keeps the tokens and seconds that it first took."""

    operator: str
    model: str
    prompt: str
    reply: str
    tokens_in: int
    tokens_out: int
    seconds: float = 0.0
    cached: bool = False
    parse_failures: int = 0
    left_out: tuple[str, ...] = ()  # text that did not fit the model's window


@dataclass(frozen=True)
class Node:
    """One question of a decomposition tree."""

    question: str
    query: str  # the question with its references resolved
    hits: tuple[Hit, ...]
    verdict: str  # "stop", "expand" or "fail"
    answer: str | None
    reason: str = ""  # why that verdict, in words
    guess: str = ""  # what the reader said here, believed or not
    doubt: float = 0.0  # the estimated probability that these passages do not answer the question
    calls: tuple[Call, ...] = ()
    children: tuple["Node", ...] = ()


@dataclass(frozen=True)
class Trace:
    """A method fills in `hops` and `tree`; `retrieve` and `ask` add the rest."""

    hops: tuple[Hop, ...] = ()
    tree: Node | None = None
    calls: tuple[Call, ...] = ()
    method: str = ""
    question: str = ""
    seconds: float = 0.0


@dataclass(frozen=True)
class Retrieval:
    """Distinct passages, best first."""

    hits: tuple[Hit, ...]
    trace: Trace = Trace()

    @property
    def passages(self) -> list[Passage]:
        return [hit.passage for hit in self.hits]


@dataclass(frozen=True, kw_only=True)
class Answer(Retrieval):
    """A short answer and its evidence. `guess` is the best answer found; `answered` says it is believed."""

    guess: str
    answered: bool = True

    @property
    def text(self) -> str:
        return self.guess if self.answered else NO_ANSWER
