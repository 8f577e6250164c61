"""From a method's name to its lazily imported module, and from a user's function to a method."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, is_dataclass
from importlib import import_module
from numbers import Integral
from typing import Any

from hoplab.corpus.trace import Hit, Hop, Retrieval, Trace
from hoplab.corpus.types import Passage
from hoplab.errors import HoplabError
from hoplab.index.core import Index
from hoplab.methods.base import Answerer, Retriever
from hoplab.models.profiles import Profile

METHODS = {
    "bm25": "bm25:BM25",
    "dense": "dense:Dense",
    "matrag": "matrag:MATRAG",
    "matrag-paper": "matrag:PAPER",
    "matrag-released": "matrag:RELEASED",
    "hiq": "hiq:HiQ",
    "hiq-chain": "hiq:HIQ_CHAIN",
    "chain": "chain:CHAIN",
    "chain-rerank": "chain:CHAIN_RERANK",
    "ircot": "baselines.ircot:IRCoT",
    "self-ask": "baselines.self_ask:SelfAsk",
    "least-to-most": "baselines.least_to_most:LeastToMost",
    "flare": "baselines.flare:FLARE",
    "raptor": "baselines.raptor:RAPTOR",
    "hipporag": "baselines.hipporag:FIRST",
    "hipporag2": "baselines.hipporag:HippoRAG",
    "proprag": "baselines.proprag:PropRAG",
    "graphrag": "baselines.graphrag:GraphRAG",
    "graphrag-global": "baselines.graphrag:GLOBAL",
    "lightrag": "baselines.lightrag:LightRAG",
    "kgp": "baselines.kgp:KGP",
    "tog": "baselines.tog:ThinkOnGraph",
}


def resolve(method: Any) -> Any:
    """The retriever or answerer that a name, a configured method or a user's function stands for."""
    if isinstance(method, str) and method.startswith(("chain:", "chain-rerank:")):
        name, file = method.split(":", 1)
        return resolve(name).with_weights(file)
    if isinstance(method, str):
        if method not in METHODS:
            raise HoplabError(f"There is no method {method!r}. Choose from: {', '.join(METHODS)}.")
        module, name = METHODS[method].split(":")
        method = getattr(import_module(f"hoplab.methods.{module}"), name)
    if isinstance(method, type):
        method = method()
    if isinstance(method, Answerer) or (callable(method) and is_ours(method)):
        return method
    if callable(method):
        return OwnRetriever(method)
    raise HoplabError(
        f"A method is a name, a configured method or a function (index, question, k), not {method!r}."
    )


def resolve_retriever(method: Any) -> Retriever:
    """As `resolve`, for a method that Hi-Q or an iterative planner is to search with."""
    if not callable(chosen := resolve(method)):
        raise HoplabError(
            "Hi-Q and the iterative planners need a retriever, such as dense or chain, "
            f"and {label(method)} is a method that answers."
        )
    return chosen


def is_ours(method: Any) -> bool:
    return is_dataclass(method) and type(method).__module__.startswith("hoplab.")


def label(method: Any) -> str:
    """What tables and traces call a method: its name, or its class and the settings that were changed."""
    if isinstance(method, str):
        return method
    if own := getattr(method, "label", None) or getattr(method, "__name__", None):
        return str(own)
    if not is_dataclass(method):
        return type(method).__name__
    settings = [(f.name, getattr(method, f.name), f.default) for f in fields(method) if f.repr]
    changed = [f"{name}={_short(value)}" for name, value, default in settings if value != default]
    return f"{type(method).__name__}({', '.join(changed)})"


def table_label(name: str, method: Any, profile: Profile) -> str:
    """A method's name, followed by whatever stands in for its paper's language model under this profile."""
    chosen = resolve(method)
    stand_in = chosen.stand_in(profile) if hasattr(chosen, "stand_in") else ""
    return f"{name} ({stand_in})" if stand_in else name


def name_in(row_label: str) -> str:
    """The name that `table_label` was given."""
    return row_label.partition(" (")[0]


def _short(value: Any) -> str:
    return label(value) if callable(value) or is_dataclass(value) else str(value)


def prepare(method: Any, index: Index) -> None:
    """Build the parts of the index that a method needs, ahead of its first question."""
    if hasattr(method, "prepare"):
        method.prepare(index)


@dataclass(frozen=True)
class OwnRetriever:
    """A user's function of (index, question, k). It may return passages, rows, hits or a whole `Retrieval`."""

    function: Callable[[Index, str, int], Any]

    @property
    def label(self) -> str:
        return label(self.function)

    def prepare(self, index: Index) -> None:
        prepare(self.function, index)

    def __call__(self, index: Index, question: str, k: int) -> Retrieval:
        found = self.function(index, question, k)
        items = found.hits if isinstance(found, Retrieval) else found
        if not isinstance(items, Iterable):
            raise HoplabError(
                f"{self.label} returned {found!r}. It should return passages or rows, best first."
            )
        distinct: dict[int, Hit] = {}
        for item in items:
            hit = self._hit(index, item, 1 / (1 + len(distinct)))
            distinct.setdefault(hit.row, hit)
            if len(distinct) == k:
                break
        hits = tuple(distinct.values())
        return Retrieval(hits, found.trace if isinstance(found, Retrieval) else Trace((Hop(question, hits),)))

    def _hit(self, index: Index, item: Any, score: float) -> Hit:
        if isinstance(item, Hit):
            return item
        row = index.passages.rows.get(item.id) if isinstance(item, Passage) else item
        if not isinstance(row, Integral) or not 0 <= int(row) < len(index):
            raise HoplabError(
                f"{self.label} returned {item!r:.80}, which is no passage or row of this index."
            )
        return index.hit(int(row), score)
