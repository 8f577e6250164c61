"""Lesson 11: evidence chains."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd

import hoplab
from hoplab.corpus.benchmarks import TITLES
from hoplab.corpus.types import Question
from hoplab.evaluation.fitting import examples_of, fit_steps
from hoplab.evaluation.published import published
from hoplab.evaluation.report import Report, benchmark_reports
from hoplab.index.flat import top
from hoplab.methods.chain import CHAIN, Chain, features
from hoplab.methods.chain.clues import Clues
from hoplab.methods.chain.search import Chains
from hoplab.methods.chain.steps import NO_BRIDGE
from hoplab.teaching.drawing import arrow, box, canvas, label
from hoplab.teaching.exercises import Attempt, exercise, expect
from hoplab.teaching.figures import bars, picture, plot
from hoplab.teaching.lab import Lab, stored
from hoplab.teaching.palette import BLUE, GOLD, GREY, INK, RED
from hoplab.teaching.shown import Shown, note, show_table
from hoplab.teaching.widgets import Widget, choice, slider


def draw_chain() -> Shown:
    ax = canvas(30)
    box(ax, (50, 26), "Which river runs through the birthplace of Ilse Marrow?", BLUE)
    first = box(ax, (21, 8), "Ilse Marrow was a painter,\nborn in Dunwick.", GOLD)
    second = box(ax, (79, 8), "Dunwick is a market town\non the river Arle.", GOLD)
    arrow(ax, first, second, "link: both name Dunwick")
    arrow(ax, first, (64, 23.5), colour=BLUE, dashed=True)
    arrow(ax, second, (33, 23.5), colour=BLUE, dashed=True)
    label(ax, (20, 15.5), "covers “Ilse Marrow”", BLUE, style="italic")
    label(ax, (78, 15.5), "covers “river”", BLUE, style="italic")
    return picture(ax, "Two passages are linked by the name Dunwick, and each covers a part of the question.")


def chains_widget(lab: Lab) -> Widget:
    """The best chains for a question, with a whole group of weights set to zero or a narrower beam."""

    def view(question: Question, silenced: str, width: int) -> Shown:
        group = features.GROUPS.get(silenced, {})
        first, later = (
            {name: weight for name, weight in table.items() if name not in group}
            for table in (CHAIN.weights.first, CHAIN.weights.later)
        )
        chain = Chain(width=width, weights=replace(CHAIN.weights, first=first, later=later))
        clues = Clues(lab.index, question.text)
        return _show_chains(clues, chain.search(clues), lab.gold_rows(question))

    silenced = choice("set to zero", ["nothing", *features.GROUPS])
    width = slider("beam width", [1, 2, 5, 10], start=5)
    return Widget(view, question=lab.question_menu(), silenced=silenced, width=width)


def _show_chains(clues: Clues, levels: Sequence[Chains], gold: Sequence[int], most: int = 5) -> Shown:
    scores = np.concatenate([chains.scores for chains in levels])
    odds = np.exp(scores - scores.max())
    found = [pair for chains in levels for pair in zip(chains.rows, chains.bridges, strict=True)]
    ax, lines = canvas(8 * most + 2), []
    for place, best in enumerate(top(scores, most)):
        rows, bridges = found[best]
        y, before = 8 * (most - place) - 3, None
        label(ax, (3.5, y), f"{odds[best] / odds.sum():.0%}", weight="bold")
        for n, (row, bridge) in enumerate(zip(rows, bridges, strict=True)):
            title = "★ " * int(row in gold) + clues.index.passages[int(row)].citation
            name = "" if bridge == NO_BRIDGE else clues.links.vocabulary.strings[bridge]
            text = _fit(title) + "\n" + _fit(f"by “{name}”" if name else "by the question")
            here = box(ax, (18.5 + 23.5 * n, y), text, GOLD if row in gold else GREY, (20.5, 6))
            if before:
                arrow(ax, before, here, dashed=not name)
            before = here
        lines.append(", then ".join(clues.index.passages[int(row)].citation for row in rows))
    return picture(ax, f"The most probable chains, best first: {'; '.join(lines)}.")


def _fit(text: str, room: int = 21) -> str:
    return text if len(text) <= room else text[: room - 1] + "…"


def show_weights() -> Shown:
    """The largest weights of later steps, for and against."""
    ordered = sorted(CHAIN.weights.later.items(), key=lambda item: item[1])
    names, weights = zip(*ordered[:7], *ordered[-7:], strict=True)
    ax = plot("weight, in any step after the first", "feature", height=3.6)
    ax.bar_label(ax.barh(names, weights, color=[BLUE if w > 0 else RED for w in weights]), fmt=" %+.1f ")
    ax.axvline(0, color=INK, linewidth=1)
    ax.margins(x=0.1)
    return picture(ax, f"The largest weight is for '{names[-1]}', and the lowest for '{names[0]}'.")


def refit(lab: Lab, *extra: features.Feature) -> Shown:
    """Fit on every second question, and score on the others: as shipped, refitted, and with `extra`."""
    examples = examples_of(replace(lab.dataset, questions=lab.questions[::2]), lab.index, variants=False)
    held_out = replace(lab.dataset, questions=lab.questions[1::2])
    chains = {"as shipped": CHAIN, "refitted": fit_steps(examples, CHAIN, rounds=2)}
    if extra:
        chains["refitted, with your feature"] = fit_steps(examples, Chain(extra=extra), rounds=2)
    report = hoplab.evaluate(held_out, chains, index=lab.index, retrieval_only=True)
    rows = []
    for name, chain in chains.items():
        own = {f"weight of {f.__name__}": chain.weights.later.get(f.__name__) for f in extra}
        recall = {"weights": name, "Recall@5": report.mean(name, "recall@5")}
        rows.append(recall | {"against refitted": report.gain(name, "refitted", "recall@5")} | own)
    return show_table(rows)


def reports(experiment: str = "") -> dict[str, Report]:
    """Our stored runs on the three benchmarks' test questions."""
    return benchmark_reports(f"chain/{experiment}")


def show_recall(runs: Mapping[str, Report]) -> Shown:
    methods = ("dense", "chain", "chain-rerank")
    found = {m: [report.interval(m, "recall@5") for report in runs.values()] for m in methods}
    means = {m: [interval.mean for interval in own] for m, own in found.items()}
    ax = plot("benchmark", "Recall@5 (%)")
    bars(ax, list(runs), means, {m: [(i.low, i.high) for i in own] for m, own in found.items()})
    paper = [published("matrag", 4, "MatRAG", name, "recall@5") for name in TITLES]
    places = np.arange(len(runs))
    ax.hlines(paper, places - 0.14, places + 0.45, INK, "--", "reported in MatRAG's paper", linewidth=1)
    origin = [report.caption()[0] for report in runs.values()] + [runs["MuSiQue"].caption()[1]]
    return picture(ax, "On every benchmark both kinds of chain are well above flat search.") + note(
        " ".join([*origin, "To repeat: python benchmarks/chain_quality.py"])
    )


def away_from_home() -> pd.DataFrame:
    """Recall@5 with weights that never saw the benchmark, and with every title blanked."""
    rows = {
        "dense": ("", "dense"),
        "chain": ("", "chain"),
        "chain, fitted on the other two": ("transfer-", "chain"),
        "dense, no titles": ("untitled-", "dense"),
        "chain, no titles": ("untitled-", "chain"),
    }
    recall = {
        row: {title: report.mean(method, "recall@5") for title, report in reports(experiment).items()}
        for row, (experiment, method) in rows.items()
    }
    return pd.DataFrame(recall).T.rename_axis("Recall@5")


def ablation() -> pd.DataFrame:
    """How Recall@5 changes when the weights are fitted without one group of features."""
    recall = pd.DataFrame(stored("chain/ablation")["without"]).T
    change = (recall - recall.loc["nothing"]).drop("nothing").rename_axis("change in Recall@5 without")
    return change.rename(columns=TITLES)


@exercise(
    "Sets do all the work: & keeps what two sets share, and - takes one from another.",
    "Start from asked & passage, and subtract each passage of the chain in turn.",
)
def adds(attempt: Attempt, rng: np.random.Generator) -> None:
    asked = {"river", "ilse", "marrow"}
    expect(attempt, (asked, [], {"ilse", "painter"}), {"ilse"}, "Only the question's words count.")
    chain = [{"ilse", "painter"}, {"marrow"}]
    expect(attempt, (asked, chain, asked), {"river"}, "Leave out what any passage of the chain has covered.")
    for _ in range(5):
        asked, passage, *chain = (set(rng.choice(list("abcdefgh"), 4).tolist()) for _ in range(4))
        expect(attempt, (asked, chain, passage), (asked & passage).difference(*chain))


@exercise(
    "Keep a list of (chain, score) pairs, and start with the empty chain: [((), 0)].",
    "In each round, grow every chain by every row that it lacks, adding step(chain, row) to its score. "
    "Then sort by score, highest first, and keep `width` of them.",
)
def beam(attempt: Attempt, rng: np.random.Generator) -> None:
    def scored_by(table: np.ndarray) -> Callable[[tuple[int, ...], int], float]:
        def step(chain: tuple[int, ...], row: int) -> float:
            return float(table[chain[-1] if chain else -1, row])

        return step

    trap = scored_by(np.array([[9, 1, 0], [0, 9, 5], [0, 0, 9], [3, 2, 0]]))
    why = "Row 0 starts best, with 3, and a beam of 1 keeps only it. Row 1 then adds 1. No row may repeat."
    expect(attempt, (3, trap, 1, 2), [((0, 1), 4.0)], why)
    expect(attempt, (3, trap, 2, 2), [((1, 2), 7.0), ((0, 1), 4.0)], "The second-best start wins in the end.")
    for _ in range(4):
        step, width = scored_by(rng.normal(size=(7, 6))), int(rng.integers(1, 5))
        kept: list[tuple[tuple[int, ...], float]] = [((), 0.0)]
        for _ in range(3):
            grown = [((*c, row), s + step(c, row)) for c, s in kept for row in range(6) if row not in c]
            kept = sorted(grown, key=lambda pair: -pair[1])[:width]
        expect(attempt, (6, step, width, 3), kept)


class _Steps(SimpleNamespace):
    """As much of the library's `Steps` as the exercise needs, and short enough to show in a message."""

    def __repr__(self) -> str:
        return f"<steps from rows {self.last.tolist()} to rows {self.rows.tolist()}>"


@exercise(
    "vectors[steps.rows] and vectors[steps.last] are two tables of the same shape, with a line for each step.",
    "The cosine of two unit vectors is the sum of their products: multiply the tables, and sum along axis 1.",
)
def likeness(attempt: Attempt, rng: np.random.Generator) -> None:
    for size in (2, 4):
        vectors = rng.normal(size=(6, 3))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        rows, last = rng.integers(6, size=(2, size))
        clues = SimpleNamespace(index=SimpleNamespace(vectors=vectors))
        wanted = [float(vectors[a] @ vectors[b]) for a, b in zip(rows, last, strict=True)]
        steps = _Steps(clues=clues, rows=rows, last=last)
        expect(attempt, (steps,), wanted, "Give one number for each step: pair rows[i] with last[i] only.")
