"""Hi-Q's settings, and the recursion that grows its tree: `Search.solve`."""

from dataclasses import dataclass, field, replace
from typing import Any

from hoplab.corpus.trace import Answer, Hit, Hop, Node, Trace
from hoplab.errors import HoplabError
from hoplab.index.core import Index
from hoplab.methods import registry
from hoplab.methods.base import Retriever
from hoplab.methods.hiq.operators import Finding, Operators, Split, doubt_in_either, load_operators
from hoplab.methods.hiq.pooling import POOLS
from hoplab.methods.hiq.trigger import TRIGGERS, Calibration, estimator, shipped
from hoplab.models.calls import recording
from hoplab.models.profiles import Profile
from hoplab.models.reader import Reader, load_reader

OPERATORS = ("resolve", "expand", "verify", "repair", "synthesise")
DEEPEST = 8  # 511 nodes


@dataclass(frozen=True)
class HiQ:
    """Answer a question as it stands if its evidence allows, and otherwise split it in two and recurse."""

    retriever: str | Retriever = "dense"
    passages: int = 5  # how many the reader gets at each node
    max_depth: int = 4  # how many splits may stand above a node
    trigger: str = "auto"  # "abstention", "calibrated" or "router"; "auto" is calibrated if the reader is
    needless_split_cost: float = 1.0  # the paper's c_R. At 0, every question that can be split is
    wrong_stop_cost: float = 4.0  # the paper's c_U
    refuse_above: float = 0.8  # an answer with more doubt than this is not believed
    static: bool = False  # split before retrieving, and read only what cannot be split
    ordered: bool = True  # solve the prerequisite first, and pass its answer on
    verify: bool = True  # check each split, and repair it once
    pool: str = "embedding"  # how the nodes' passages become one ranking: see pooling.py
    planner: str | Operators | None = None  # None is the profile's
    models: dict[str, str | Operators] | None = field(default=None, hash=False)  # for single operators
    calibration: Calibration | None = None  # None is the shipped one
    label: str = ""  # what tables call it, if not by its settings

    def __post_init__(self) -> None:
        costs = (self.needless_split_cost, self.wrong_stop_cost)
        for allowed, rule in (
            (self.trigger in TRIGGERS, f"trigger must be one of {', '.join(TRIGGERS)}"),
            (self.pool in POOLS, f"pool must be one of {', '.join(POOLS)}"),
            (set(self.models or ()) <= set(OPERATORS), f"models must have keys among {', '.join(OPERATORS)}"),
            (0 <= self.max_depth <= DEEPEST, f"max_depth must be from 0 to {DEEPEST}"),
            (self.passages >= 1, "passages must be at least 1"),
            (min(costs) >= 0 and sum(costs) > 0, "costs must not be negative, nor both zero"),
            (0 <= self.refuse_above <= 1, "refuse_above must be from 0 to 1"),
        ):
            if not allowed:
                raise HoplabError(f"Hi-Q's {rule}.")

    @property
    def threshold(self) -> float:
        """Expanding has the lower expected cost once the doubt reaches c_R / (c_R + c_U)."""
        return self.needless_split_cost / (self.needless_split_cost + self.wrong_stop_cost)

    @property
    def fitted_on(self) -> list[str]:
        """The ids of the questions that the trigger or the retriever has seen, which no test may use."""
        retriever = registry.resolve(self.retriever)
        return [*(self.calibration or shipped()).fitted_on, *getattr(retriever, "fitted_on", ())]

    def prepare(self, index: Index) -> None:
        """Build the retriever's parts of the index ahead of the first question."""
        registry.prepare(registry.resolve(self.retriever), index)

    def answer(self, index: Index, question: str, k: int, profile: Profile) -> Answer:
        search = Search(self, index, k, profile, load_reader(profile.reader, profile.device))
        found, tree = search.solve(question)
        hits = POOLS[self.pool](index, search.retrieved, k)
        return Answer(hits, Trace(tuple(search.hops), tree), guess=found.guess, answered=found.answered)


@dataclass
class Search:
    """One run of Hi-Q. The whole tree shares `history`, which grows in place."""

    settings: HiQ
    index: Index
    k: int
    profile: Profile
    reader: Reader
    history: list[Finding] = field(default_factory=list)
    hops: list[Hop] = field(default_factory=list)
    retrieved: list[Hop] = field(default_factory=list)  # each node's query and ranking, for pooling

    def solve(self, question: str, given: Finding | None = None, depth: int = 0) -> tuple[Finding, Node]:
        """Resolve, retrieve and read; then stop, fail, or expand and synthesise."""
        with recording() as calls:
            query = self.operator("resolve")(question, given, self.history) if depth else question
            own = self.skip(query) if self.settings.static else self.read(query)
            split, reason = self.plan(own, depth)
            if self.settings.static and not split:
                own = self.read(query)
        node = Node(question, query, own.hits, "stop", own.guess, reason, own.guess, own.doubt, tuple(calls))
        if not split and own.answered:
            return own, node
        if not split:
            return own, replace(node, verdict="fail", answer=None, reason=f"{reason} No answer is believed.")

        if self.settings.ordered:
            first, left = self.solve(split.first, None, depth + 1)
            second, right = self.solve(split.second, first, depth + 1)
        else:
            second, right = self.solve(split.second, None, depth + 1)
            first, left = self.solve(split.first, None, depth + 1)

        with recording() as more:
            found = self.synthesise(own, first, second)
        answer = found.guess if found.answered else None
        return found, replace(
            node, verdict="expand", answer=answer, calls=(*calls, *more), children=(left, right)
        )

    def plan(self, own: Finding, depth: int) -> tuple[Split | None, str]:
        """A verified split, if the node calls for one and has one, and the reason in words."""
        doubt, threshold = f"The doubt is {own.doubt:.2f}", self.settings.threshold
        if own.doubt < threshold:
            return None, f"{doubt}, below the threshold of {threshold:.2f}."
        if depth >= self.settings.max_depth:
            return None, f"{doubt}, but this is the depth limit."
        if not (split := self.operator("expand")(own.question, self.history)):
            return None, f"{doubt}, but the question has no split."
        objection = self.operator("verify")(own.question, split, self.history) if self.settings.verify else ""
        if not objection:
            return split, f"{doubt}, at or above the threshold of {threshold:.2f}."
        split = self.operator("repair")(own.question, split, objection, self.history)
        if split and not self.operator("verify")(own.question, split, self.history):
            return split, f"{doubt}. The first split was repaired: {objection}"
        return None, f"{doubt}, but the split failed and could not be repaired: {objection}"

    def read(self, query: str) -> Finding:
        """Retrieve for the query, let the reader try, and add the outcome to the history."""
        retriever = registry.resolve_retriever(self.settings.retriever)
        retrieval = retriever(self.index, query, max(self.k, self.settings.passages))
        self.retrieved.append(Hop(query, retrieval.hits))
        self.hops += retrieval.trace.hops or self.retrieved[-1:]
        hits = retrieval.hits[: self.settings.passages]
        if not hits:  # with no passages a reader would answer from memory
            return self.skip(query)
        reading = self.reader.read(query, [hit.passage for hit in hits])
        estimate = estimator(self.settings.trigger, self.settings.calibration, self.reader.name)
        return self.note(query, hits, reading.text, not reading.abstained, estimate(query, hits, reading))

    def skip(self, query: str) -> Finding:
        """Add a question to the history without reading anything."""
        return self.note(query, (), "", False, 1.0)

    def synthesise(self, own: Finding, first: Finding, second: Finding) -> Finding:
        """The answer that the halves give. If they give none, the node's own guess stands."""
        guess = self.operator("synthesise")(own.question, first, second, self.history)
        if first.answered and not second.answered:  # asked plainly, the last step found no answer
            own = replace(own, answered=False)
        if not guess:
            return own
        supported, doubt = first.answered and second.answered, doubt_in_either(first, second)
        if guess == own.guess:  # two ways to one answer, and either will do
            supported, doubt = supported or own.answered, min(doubt, own.doubt)
        return self.note(own.question, own.hits, guess, supported, doubt)

    def note(self, query: str, hits: tuple[Hit, ...], guess: str, supported: bool, doubt: float) -> Finding:
        """Add to the history. A guess is believed if no refusal lies under it, and its doubt is bearable."""
        believed = bool(guess) and supported and doubt <= self.settings.refuse_above
        self.history.append(Finding(query, hits, guess, believed, doubt))
        return self.history[-1]

    def operator(self, name: str) -> Any:
        """One step of the planner, from the model that the settings give that step."""
        model = (self.settings.models or {}).get(name) or self.settings.planner or self.profile.planner
        return getattr(load_operators(model, self.profile.device) if isinstance(model, str) else model, name)
