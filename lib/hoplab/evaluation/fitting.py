"""Fitting the weights of `chain` to questions whose evidence is known.

Search with the weights so far, then move the weights so that the gold chains win over the others that the
search met, and repeat. The search itself never sees the gold.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from hoplab.corpus.benchmarks import fitted_ids
from hoplab.corpus.types import Dataset
from hoplab.errors import HoplabError
from hoplab.evaluation.variants import single_hops, without_titles
from hoplab.files import fingerprint
from hoplab.index.core import Index
from hoplab.index.flat import top
from hoplab.methods.chain import CHAIN, CHAIN_RERANK, Chain, Weights
from hoplab.methods.chain.clues import Clues
from hoplab.methods.chain.features import FIRST
from hoplab.methods.chain.rerank import REREAD, reread, shortlist
from hoplab.methods.chain.search import Chains, best_paths
from hoplab.models.profiles import Profile
from hoplab.progress import progress

# Enough for a first search to meet some gold chains.
FROM_SCRATCH = Weights(
    first={"closeness": 1, "adds name words": 3, "adds subjects": 2},
    later={"closeness": 0.5, "progress": 3, "rarity of the bridge": 4, "adds subjects": 3, "linked": -2},
    reread={"chain score": 1},
)
PULL = 3.0  # towards the starting weights, which keeps a fit to a few questions from going wild
REREAD_SAMPLE = 150  # questions of each data set: six weights need few, and the cross-encoder is slow


@dataclass(frozen=True)
class Example:
    index: Index
    question: str
    vector: np.ndarray
    gold: list[set[int]]  # for each piece of evidence, the rows that hold it
    importance: float
    original: bool = True  # False for a copy without titles, or a single hop

    @property
    def clues(self) -> Clues:
        return Clues(self.index, self.question, self.vector)

    def pieces(self, chains: np.ndarray) -> np.ndarray:
        """How many pieces of evidence each chain holds."""
        return np.sum([np.isin(chains, list(piece)).any(axis=-1) for piece in self.gold], axis=0)


class Contest(NamedTuple):
    """Chains that compete, of which the `winners` should get the probability."""

    features: np.ndarray
    winners: np.ndarray
    importance: float


def fit_chain(
    datasets: Sequence[Dataset], chain: Chain = CHAIN, profile: str | Profile = "laptop", **models: Any
) -> Weights:
    """Weights for `chain` and `chain-rerank`, fitted to these data sets, starting from those of `chain`."""
    examples = [
        e for dataset in datasets for e in examples_of(dataset, Index.build(dataset, profile, **models))
    ]
    chain = fit_reread(examples, fit_steps(examples, chain))
    own = [fingerprint(q.text) for d in datasets for q in d.questions if q.gold and q.id not in fitted_ids()]
    sizes = ", ".join(f"{sum(bool(q.gold) for q in d.questions)} of {d.name}" for d in datasets)
    return replace(chain.weights, label=f"fitted to questions: {sizes}", fitted_on=(*chain.fitted_on, *own))


def examples_of(dataset: Dataset, index: Index, variants: bool = True) -> list[Example]:
    """A data set's questions and, so that the weights depend on neither titles nor hops, its variants."""
    examples = _examples(dataset, index, 1.0)
    if not examples:
        raise HoplabError(f"No question of {dataset.name} names supporting passages that are in the corpus.")
    if variants:
        blank = without_titles(dataset)
        untitled = Index.unbuilt(blank, index.profile)
        # The titled vectors stand in for the untitled ones, which saves encoding the corpus again.
        rows = {replace(passage, title="").id: row for row, passage in enumerate(index.passages)}
        untitled.part("vectors", {}, lambda: {"vectors": index.vectors[[rows[p.id] for p in blank.passages]]})
        copies = _examples(replace(blank, questions=blank.questions[-200:]), untitled, 0.25)
        copies += _examples(single_hops(dataset), index, 1.0)
        examples += [replace(example, original=False) for example in copies]
    return examples


def _examples(dataset: Dataset, index: Index, importance: float) -> list[Example]:
    """A data set counts as a whole, so that a large one does not drown a small one: up to 3 for a question."""
    rows = index.passages.rows
    golds = {q.text: [{rows[i] for i in piece if i in rows} for piece in q.gold] for q in dataset.questions}
    usable = {text: gold for text, gold in golds.items() if gold and all(gold)}
    each = importance * min(3, 500 / max(1, len(usable)))
    vectors = index.encoder.encode(list(usable), kind="query")
    return [
        Example(index, text, vector, usable[text], each) for text, vector in zip(usable, vectors, strict=True)
    ]


def fit_steps(
    examples: Sequence[Example], chain: Chain, rounds: int = 3, without: Collection[str] = ()
) -> Chain:
    """The chain with new weights for its steps. The features named in `without` get none."""
    names = [*FIRST, *chain.later]
    used = np.array([name not in without for name in names])
    anchor = chain.scorer.weights * used
    weights, searching = anchor, replace(chain, patience=np.inf)
    for _ in progress("Fitting", range(rounds)):
        searching = _with_step_weights(searching, weights)
        contests = [c for example in examples for c in _contests(example, searching.search(example.clues))]
        weights = best_weights([c._replace(features=c.features * used) for c in contests], weights, anchor)
    return _with_step_weights(chain, weights)


def _with_step_weights(chain: Chain, weights: np.ndarray) -> Chain:
    first, later = _named(FIRST, weights[: len(FIRST)]), _named(chain.later, weights[len(FIRST) :])
    return replace(chain, weights=replace(chain.weights, first=first, later=later, label="refitted"))


def _named(names: Collection[str], weights: np.ndarray) -> dict[str, float]:
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}


def _contests(example: Example, levels: list[Chains]) -> Iterator[Contest]:
    """At each length, wholly gold chains should win, so that the beam keeps them. Overall, the complete one."""
    features, complete = [], []
    for chains in levels:
        length = chains.rows.shape[1]
        gold = example.pieces(chains.rows) >= length
        entered = np.union1d(top(chains.scores, 50), np.flatnonzero(gold))
        yield Contest(chains.features[entered], gold[entered], example.importance / 2)
        features.append(chains.features[entered])
        complete.append(gold[entered] & (length == len(example.gold)))
    yield Contest(np.concatenate(features), np.concatenate(complete), example.importance)


def fit_reread(examples: Sequence[Example], chain: Chain) -> Chain:
    """The chain with new weights for the cross-encoder's second look."""
    by_index: dict[Index, list[Example]] = {}
    for example in examples:
        if example.original:
            by_index.setdefault(example.index, []).append(example)
    contests = []
    for example in progress("Rereading", [e for some in by_index.values() for e in some[:REREAD_SAMPLE]]):
        clues = example.clues
        paths = shortlist(best_paths(chain.search(clues), 30), CHAIN_RERANK.rerank)
        overlap = np.array(
            [example.pieces(np.array(p.rows)) / (len(p.rows) + len(example.gold)) for p in paths]
        )
        contests.append(Contest(reread(clues, paths), (overlap == overlap.max()) & (overlap > 0), 1.0))
    anchor = np.array([chain.weights.reread.get(name, 0) for name in REREAD], np.float32)
    weights = _named(REREAD, best_weights(contests, anchor, anchor))
    return replace(chain, weights=replace(chain.weights, reread=weights))


def best_weights(contests: Sequence[Contest], start: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """The weights under which a softmax over each contest gives its winners the most probability."""
    from scipy.optimize import minimize

    contests = [contest for contest in contests if contest.winners.any()]
    if not contests:
        return start
    features = np.concatenate([contest.features for contest in contests])
    winners = np.concatenate([contest.winners for contest in contests])
    importance = np.array([contest.importance for contest in contests], np.float32)
    sizes = np.array([len(contest.winners) for contest in contests])
    starts = sizes.cumsum() - sizes
    scale = features.std(axis=0) + 0.05  # the optimiser is much quicker on features of one size

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        weights = scaled / scale
        scores = features @ weights.astype(np.float32)
        odds = np.exp(np.maximum(scores - np.maximum.reduceat(scores, starts).repeat(sizes), -60))
        everyone, won = np.add.reduceat(odds, starts), np.add.reduceat(odds * winners, starts)
        surprise = importance @ np.log(everyone / won, dtype=float)
        push = odds * ((importance / everyone).repeat(sizes) - winners * (importance / won).repeat(sizes))
        drift = weights - anchor
        return surprise + PULL * drift @ drift / 2, (push @ features + PULL * drift) / scale

    found = minimize(loss, start * scale, jac=True, method="L-BFGS-B", options={"maxiter": 80, "maxcor": 30})
    return (found.x / scale).astype(np.float32)
