"""Lesson 06: entity-budgeted hops."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import hoplab
from hoplab.corpus.benchmarks import TITLES
from hoplab.corpus.trace import Hop
from hoplab.corpus.types import Question
from hoplab.evaluation.published import published
from hoplab.evaluation.report import Report
from hoplab.index.flat import top
from hoplab.methods.matrag import PAPER, steps
from hoplab.methods.matrag.entities import overlaps
from hoplab.progress import progress
from hoplab.teaching.drawing import arrow, canvas, label, pipeline
from hoplab.teaching.exercises import Attempt, exercise, expect
from hoplab.teaching.figures import lines, picture, plot
from hoplab.teaching.lab import Lab
from hoplab.teaching.palette import BLUE, GREEN, GREY, INK, PINK, RED
from hoplab.teaching.shown import Shown, note, show_hops, show_origin, show_table
from hoplab.teaching.widgets import Widget, choice, slider

ALPHAS = (0.0, 0.5, 0.75, 0.9, 1.0)
LOOP = replace(PAPER, hierarchy=False)
"""The paper's loop over a flat search, so that no wrong turn blurs what the loop does."""
ABOVE = {"textcoords": "offset points", "ha": "center", "size": 8, "bbox": {"color": "white", "pad": 0}}


def draw_loop() -> Shown:
    ax = canvas(25)
    pipeline(
        ax,
        17,
        [
            ("the question's\nentities are the\nfirst frontier", BLUE),
            ("search, with the\nquestion and all\nretrieved so far", GREY),
            ("favour passages\nthat name\nthe frontier", GREY),
            ("take one for\neach entity in\nthe frontier", GREY),
            ("their new\nentities are the\nnext frontier", BLUE),
        ],
    )
    arrow(ax, (90, 12), (30, 12), bend=-0.2)
    label(ax, (60, 2.8), "again, until K passages are retrieved or the frontier is empty", style="italic")
    return picture(
        ax, "A loop: search, favour the frontier, take passages, and make their new entities the frontier."
    )


def scores_widget(lab: Lab) -> Widget:
    """The two parts of each candidate's score, in the second hop."""

    def view(question: Question, alpha: float) -> Shown:
        found = hoplab.retrieve(lab.index, question.text, replace(LOOP, alpha=alpha), k=5)
        number, hop = min(2, len(found.trace.hops)), found.trace.hops[:2][-1]
        if not hop.candidates:
            return note(" ".join(hop.notes))
        frontier = textwrap.shorten(", ".join(hop.frontier), 200, placeholder=" …")
        marks = {True: "★ gold", False: "(not gold)"}
        gold = lab.gold_rows(question)
        before = "; ".join(
            f"{hit.passage.title} {marks[hit.row in gold]}" for hit in found.trace.hops[0].hits
        )
        story = f"Hop 1 took: {before}.\n" * (number > 1) + f"The frontier of hop {number}: {frontier}."
        return note(story) + _show_scores(lab, question, hop, alpha)

    alphas = slider("α, similarity's weight", [0, 0.25, 0.5, 0.75, 0.9, 0.95, 1], start=0.5)
    menu = lab.question_menu()
    telling = (name for name, question in menu.options.items() if _turns_on_alpha(lab, question))
    return Widget(view, question=replace(menu, start=next(telling, menu.start)), alpha=alphas)


def _turns_on_alpha(lab: Lab, question: Question) -> bool:
    """Whether two hops find just the gold passages at an alpha of 0.75, and do not at 0.5."""

    def succeeds(alpha: float) -> bool:
        found = hoplab.retrieve(lab.index, question.text, replace(LOOP, alpha=alpha), k=2)
        return len(found.trace.hops) == 2 and {hit.row for hit in found.hits} == set(lab.gold_rows(question))

    return succeeds(0.75) and not succeeds(0.5)


def _show_scores(lab: Lab, question: Question, hop: Hop, alpha: float) -> Shown:
    rows, scores = (np.array(column) for column in zip(*hop.candidates[:10], strict=True))
    overlap = (1 - alpha) * overlaps(lab.index, rows, set(hop.frontier))
    gold, places = lab.gold_rows(question), np.arange(len(rows))
    ax = plot("score", "the best candidates", height=3.1)
    ax.barh(places, scores - overlap, color=BLUE, label="α × similarity")
    ax.barh(places, overlap, left=scores - overlap, color=PINK, hatch="///", label="(1 − α) × overlap")
    ax.axhline(len(hop.hits) - 0.5, color=INK, linestyle="--", linewidth=1, label="taken, above this line")
    titles = ["★ " * (row in gold) + lab.index.passages[int(row)].title[:34] for row in rows]
    ax.set_yticks(places, titles)
    ax.set(xlim=(0, 1), ylim=(len(rows) - 0.4, -0.6))
    return picture(ax, f"The candidates, best first, with gold starred: {'; '.join(titles)}.")


def cumulative(lab: Lab, question: str, rows: Sequence[int]) -> np.ndarray:
    """The vector of the question followed by these passages, cut to what the encoder can read."""
    text = "\n\n".join([question, *(lab.index.passages[row].full_text for row in rows)])
    return lab.index.encoder.encode([text], "query", truncate=True)[0]


def drift_widget(lab: Lab) -> Widget:
    """What a search finds as passages are added to its query, and as the question is given its weight back."""

    def view(question: Question, pasted: int, beta: float) -> Shown:
        asked = lab.index.encode_query(question.text)
        taken = top(lab.index.vectors @ asked, pasted).tolist() if pasted else []
        longer = cumulative(lab, question.text, taken)
        scores = lab.index.vectors @ (beta * asked + (1 - beta) * longer)
        scores[taken] = -np.inf
        order, gold = np.argsort(-scores).tolist(), lab.gold_rows(question)
        listed = [*order[:4], *(row for row in gold if row not in taken + order[:4])]
        table = [
            {
                "rank": order.index(row) + 1,
                "passage": lab.index.passages[row].title + " ★ gold" * (row in gold),
            }
            for row in listed
        ]
        titles = "; ".join(lab.index.passages[row].title + " ★" * (row in gold) for row in taken)
        story = (
            f"Added to the query: {titles or 'nothing'}.\nIts cosine with the question: {asked @ longer:.3f}"
        )
        return note(story) + show_table(table)

    return Widget(
        view,
        question=lab.question_menu(),
        pasted=slider("passages added", range(6), start=1),
        beta=slider("β, question's weight", [0, 0.2, 0.4, 0.6, 0.8, 1]),
    )


def matrag_widget(lab: Lab) -> Widget:
    """The whole method, hop by hop, under each way of searching."""
    methods = {
        "the paper's, with its greedy descent": PAPER,
        "the paper's, with a beam of 16": replace(PAPER, beam=16),
        "the paper's, with flat search": LOOP,
        "our settings": "matrag",
    }
    for method in methods.values():  # builds each one's hierarchy, so that no later move has to wait
        hoplab.retrieve(lab.index, lab.example.text, method)

    def view(question: Question, method: Any) -> Shown:
        return show_hops(hoplab.retrieve(lab.index, question.text, method, k=5), question)

    return Widget(view, question=lab.question_menu(), method=choice("MatRAG", methods))


def recall_of(lab: Lab, method: Any) -> float:
    """Recall@5 of a method on the lab's questions."""
    found = (hoplab.retrieve(lab.index, question.text, method, k=5) for question in lab.questions)
    return lab.recall([[hit.row for hit in retrieval.hits] for retrieval in found])


def compare_alphas(lab: Lab) -> list[dict[str, float]]:
    flat = recall_of(lab, "dense")
    return [
        {"alpha": alpha, "Recall@5": recall_of(lab, replace(LOOP, alpha=alpha)), "flat": flat}
        for alpha in progress("Trying each α", ALPHAS)
    ]


def show_alphas(rows: pd.DataFrame) -> Shown:
    """`compare_alphas` with a panel for each `benchmark`."""
    groups = dict(list(rows.groupby("benchmark", sort=False)))
    panels = plot(
        "α (0: overlap alone, 1: similarity alone)" if len(groups) == 1 else "α", "Recall@5", list(groups)
    )
    for ax, own in zip(panels, groups.values(), strict=True):
        lines(ax, own["alpha"], {"the loop": own["Recall@5"]})
        ax.axhline(own["flat"].iloc[0], color=GREY, linestyle="--", label="one flat search")
        ax.set_ylim(0, 100)
    return picture(panels, "Recall is lowest with the overlap alone, and peaks where α is well above a half.")


def show_sample(record: dict[str, Any]) -> Shown:
    """The small print of an experiment on some of the questions, which a benchmark's first row describes."""
    firsts = {row["benchmark"]: row for row in reversed(record["rows"])}
    about = {name: own | firsts[name] for name, own in record["about"].items()}
    return show_origin(record | {"about": about})


def show_gains(found: Mapping[str, Report], methods: Mapping[str, str], baseline: str, metric: str) -> Shown:
    """Each method's paired difference from the baseline, with its 95% interval. `methods` maps to captions."""
    name = {"recall@5": "Recall@5", "f1": "F1"}[metric]
    titles = [f"{title}\n{baseline}: {report.mean(baseline, metric):.1f}" for title, report in found.items()]
    panels, told = plot(f"change in {name}", "", titles, height=1.3 + 0.3 * len(methods)), []
    for ax, (title, report) in zip(panels, found.items(), strict=True):
        ax.sharex(panels[0])  # so that a longer way from the line is a larger change, in any panel
        ax.axvline(0, color=GREY, linestyle="--", linewidth=1, zorder=0)
        for place, (method, caption) in enumerate(methods.items()):
            if method in report.results:
                mean, low, high = report.difference(method, baseline, metric)
                colour, marker = (GREEN, ">") if low > 0 else (RED, "<") if high < 0 else (GREY, "o")
                ax.errorbar(mean, place, xerr=[[mean - low], [high - mean]], color=colour, marker=marker)
                ax.annotate(f"{mean:+.1f}", (mean, place), (0, 5), **ABOVE)
                told.append(f"{title}, {caption}: {mean:+.1f} ({low:+.1f} to {high:+.1f})")
        ax.set_yticks(range(len(methods)), methods.values())
        ax.set_ylim(len(methods) - 0.5, -0.8)
        ax.margins(x=0.15)
    roles = ("encoder", "reader", "planner") if metric == "f1" else ("encoder", "entities")
    return picture(panels, f"Change in {name} against {baseline}. {'; '.join(told)}.") + show_basis(
        found, roles
    )


def show_basis(found: Mapping[str, Report], roles: Sequence[str]) -> Shown:
    """The small print of stored reports: how many questions, and which model had each of these roles."""
    sizes = ", ".join(f"{len(report.ids):,} of {title}" for title, report in found.items())
    models = next(iter(found.values())).about["models"]
    return note(f"Test questions: {sizes}. Models: {', '.join(f'{role} {models[role]}' for role in roles)}.")


def show_published(paper: str, table: int, metric: str, systems: Sequence[str]) -> Shown:
    """Some rows of a paper's own table."""
    return show_table(
        [
            {f"{metric.capitalize()} in the paper's Table {table}": system}
            | {title: published(paper, table, system, name, metric) for name, title in TITLES.items()}
            for system in systems
        ]
    )


@exercise(
    "For sets, `a & b` is what they share, and `a | b` is everything in either.",
    "When both are empty there is nothing to divide by.",
)
def jaccard(attempt: Attempt, rng: np.random.Generator) -> None:
    expect(
        attempt, ({"dunwick"}, {"dunwick", "arle"}), 0.5, "They share one name, and have two between them."
    )
    expect(attempt, ({"a", "b"}, {"b", "c"}), 1 / 3, "A shared name counts once in the union.")
    expect(attempt, ({"a"}, {"b"}), 0.0)
    expect(attempt, (set(), set()), 0.0, "Two empty sets have an overlap of 0.")
    for _ in range(5):
        a, b = (set(rng.choice(list("abcdefgh"), size).tolist()) for size in (4, 6))
        expect(attempt, (a, b), float(steps.jaccard(np.array(len(a & b)), len(a), np.array(len(b)))))


Take = Callable[[list[int], set[str], int], list[int]]


def _world(names: Sequence[set[str]]) -> tuple[Take, Callable[[int], set[str]]]:
    """A corpus that is only names. Its search takes the passages that share most with the frontier."""

    def take(retrieved: list[int], frontier: set[str], size: int) -> list[int]:
        left = [row for row in range(len(names)) if row not in retrieved]
        return sorted(left, key=lambda row: -len(names[row] & frontier))[:size]

    def entities(row: int) -> set[str]:
        return set(names[row])

    return take, entities


@exercise(
    "Keep three things: the list `retrieved`, the set `frontier`, and the set `seen`, a copy of it at first.",
    "In a `while` loop: size = min(budget - len(retrieved), len(frontier)); rows = take(retrieved, frontier, "
    "size); then the frontier becomes all those rows' entities minus `seen`, and `seen` gains them.",
)
def hops(attempt: Attempt, rng: np.random.Generator) -> None:
    chain = _world([{"a", "b"}, {"b", "c"}, {"c"}, {"x"}, {"y"}])
    why = "The passages name ab, bc, c, x and y. "
    expect(attempt, ({"a"}, *chain, 2), [0, 1], why + "Stop when the budget is spent.")
    expect(attempt, ({"a"}, *chain, 5), [0, 1, 2], why + "The third has no new name, which ends the loop.")
    expect(attempt, (set(), *chain, 5), [], "With no entity in the question, the loop never starts.")
    fork = _world([{"a", "b", "c", "d"}, {"b"}, {"c"}, {"d"}, {"a"}])
    why = "The passages name abcd, b, c, d and a. "
    expect(attempt, ({"a"}, *fork, 5), [0, 1, 2, 3], why + "Hop 2 takes one each for b, c and d; a was seen.")
    expect(attempt, ({"a"}, *fork, 3), [0, 1, 2], why + "A hop takes no more than the budget has left.")
    for _ in range(5):  # a chain of names, among passages that have nothing to do with it
        linked = sorted(rng.choice(12, rng.integers(3, 8), replace=False).tolist())
        names = [{f"other {row}"} for row in range(12)]
        for link, row in enumerate(linked):
            names[row] = {"0", str(link), str(min(link + 1, len(linked) - 1))}
        expect(attempt, ({"0"}, *_world(names), 10), linked, "Remember every name seen so far, in any hop.")
