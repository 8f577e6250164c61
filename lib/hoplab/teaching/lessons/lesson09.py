"""Lesson 09: iterative planners."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

import hoplab
from hoplab.corpus.trace import Answer, Retrieval
from hoplab.corpus.types import Question
from hoplab.evaluation.report import Report, benchmark_reports
from hoplab.methods.baselines.flare import masked
from hoplab.methods.registry import name_in, table_label
from hoplab.models.replies import Odds
from hoplab.teaching.drawing import arrow, box, canvas, label
from hoplab.teaching.exercises import Attempt, exercise, expect
from hoplab.teaching.figures import picture, plot
from hoplab.teaching.lab import Lab
from hoplab.teaching.lessons.lesson06 import show_basis
from hoplab.teaching.palette import BLUE, GOLD, GREEN, GREY, RED
from hoplab.teaching.shown import Shown, note, show_table
from hoplab.teaching.widgets import Widget, choice, slider

PLANNERS = ("ircot", "flare", "self-ask", "least-to-most")
DRAFT: Odds = (
    *((" Dunwick", 0.95), (" is", 0.9), (" a", 0.85), (" town", 0.7), (" on", 0.65)),
    *((" the", 0.9), (" Tessel", 0.15), (" near", 0.5), (" Harrowby", 0.25)),
)


def draw_planners() -> Shown:
    ax = canvas(44)
    rows = {
        "IRCoT": ("reasons, and searches\nwith each sentence", "Ilse Marrow was born in Dunwick."),
        "FLARE": ("drafts, and searches\nonly when in doubt", "Dunwick is a town on the ____."),
        "Self-Ask": ("asks one question,\nthen decides the next", "Which river runs through Dunwick?"),
        "Least-to-Most": ("plans every question\nbefore any search", "Which river runs through #1?"),
    }
    label(ax, (34, 41), "The planner", GREY, weight="bold")
    label(ax, (77, 41), "Its query for the second hop", GREY, weight="bold")
    for place, (name, (does, query)) in enumerate(rows.items()):
        y = 34 - 9.5 * place
        label(ax, (2, y), name, ha="left", weight="bold")
        arrow(ax, box(ax, (34, y), does, GREY, (26, 7)), box(ax, (77, y), query, BLUE, (40, 7)))
    return picture(
        ax, "Four planners, and the second query of each. Each query holds Dunwick, or a slot for it."
    )


def draw_searches(found: Mapping[str, Retrieval], question: Question) -> Shown:
    """For each system, a row for each search: its query, and the passages that it took."""
    gold, pitch = frozenset().union(*question.gold), 6.6
    y = sum(len(result.trace.hops) * pitch + 4.5 for result in found.values()) + 1
    ax, told = canvas(y), []
    for name, result in found.items():
        y -= 4.5
        label(ax, (1, y + 1.8), name, ha="left", weight="bold")
        for hop in result.trace.hops:
            y -= pitch
            box(ax, (20.5, y + 3.3), "", BLUE, (39, 5.8))
            label(ax, (20.5, y + 3.3), _fit(hop.query, 46), size=8)
            for place, hit in enumerate(hop.hits[:5]):
                at, starred = (47 + 11.7 * place, y + 3.3), hit.passage.id in gold
                box(ax, at, "", GOLD if starred else GREY, (11.1, 5.8))
                label(ax, at, _fit("★ " * starred + hit.passage.title, 14), size=7)
        visited = {hit.passage.id for hop in result.trace.hops for hit in hop.hits}
        told.append(f"{name}: searches {len(result.trace.hops)}, gold passages {len(visited & gold)}")
    return picture(ax, f"Each system's queries, and what each retrieved. {'; '.join(told)}.")


def _fit(text: str, width: int) -> str:
    return textwrap.fill(text, width, max_lines=2, placeholder="…")


def draw_draft(pieces: Odds, sure: float = 0.8, mask: float = 0.4) -> Shown:
    """Each token of a draft with its probability, against FLARE's two thresholds."""
    ax, odds = plot("the draft, token by token", "probability", height=2.7), [p for _, p in pieces]
    bars = ax.bar(range(len(odds)), odds, color=[RED if p <= mask else BLUE for p in odds])
    ax.bar_label(bars, ["×" * (p <= mask) for p in odds], color=RED)
    ax.axhline(sure, color=GREEN, linestyle="--", label=f"θ = {sure}: search unless every token is above")
    ax.axhline(mask, color=RED, linestyle=":", label=f"mask = {mask}: drop (×) what is not above")
    slant = {"rotation": 45, "ha": "right"} if len(odds) > 10 else {}
    ax.set_xticks(range(len(odds)), [text.strip() for text, _ in pieces], **slant)
    ax.set_ylim(0, 1.1)
    return picture(ax, f"The probabilities of a draft's tokens. The lowest is {min(odds):.2f}.")


def draft_widget(lab: Lab) -> Widget:
    """FLARE's two thresholds, on an invented draft whose river and neighbouring town are wrong guesses."""
    texts = {
        "Dunwick ★": "Dunwick is a market town on the banks of the Arle.",
        "Tessel": "The Tessel is a river that runs through the town of Harrowby.",
        "Harrowby": "Harrowby is a town on the Tessel.",
    }
    vectors = lab.index.encoder.encode(list(texts.values()))

    def view(sure: float, mask: float) -> Shown:
        shown = draw_draft(DRAFT, sure, mask)
        if min(odds for _, odds in DRAFT) > sure:
            return shown + note("The wrong draft stands.", "No search.", RED)
        query = masked(DRAFT, mask) or "Which river runs through the birthplace of Ilse Marrow?"
        order = np.argsort(-vectors @ lab.index.encode_query(query))
        ranking = ", ".join(list(texts)[row] for row in order)
        return shown + note(f"{query}\nRanking: {ranking}", "Query:", GREEN if order[0] == 0 else RED)

    tenths = [step / 10 for step in range(11)]
    return Widget(view, sure=slider("θ", tenths, 0.8), mask=slider("mask", tenths, 0.4))


def side_by_side_widget(lab: Lab) -> Widget:
    """Any two planners on one question."""

    def view(question: Question, first: str, second: str) -> Shown:
        found = {
            table_label(name, name, lab.index.profile): hoplab.ask(lab.index, question.text, name)
            for name in (first, second)
        }
        return (
            draw_searches(found, question)
            + show_answers(found)
            + note(question.answers[0], "Gold answer:", GOLD)
        )

    names = ["dense", *PLANNERS, "hiq"]
    menus = {"first": choice("first", names, "ircot"), "second": choice("second", names, "self-ask")}
    return Widget(view, question=lab.question_menu(), **menus)


def show_answers(found: Mapping[str, Answer]) -> Shown:
    return show_table(
        [
            {
                "system": name,
                "answer": answer.text,
                "model calls": len(answer.trace.calls),
                "tokens": sum(call.tokens_in + call.tokens_out for call in answer.trace.calls),
            }
            for name, answer in found.items()
        ]
    )


def label_of(report: Report, name: str) -> str:
    """A method's label in a report: its name, followed by its stand-in."""
    return next(label for label in report.results if name_in(label) == name)


def stored_runs(names: Sequence[str]) -> dict[str, Report]:
    """Our stored runs on each benchmark, with only these systems' rows, in this order."""
    runs = {}
    for title, report in benchmark_reports("baselines/answers-").items():
        labels = [label_of(report, name) for name in names]
        runs[title] = replace(report, results={label: report.results[label] for label in labels})
    return runs


def draw_recalls(runs: Mapping[str, Report]) -> Shown:
    """Each row's Recall@5 with its 95% interval, and its model calls over all the benchmarks."""
    *panels, calls = plot("Recall@5 (%)", "", [*runs, "Cost"], height=3.3)
    told, spent = [], []
    for ax, (title, report) in zip(panels, runs.items(), strict=True):
        labels = [name.replace(" (", "\n(") for name in report.results]
        means, lows, highs = np.transpose([report.interval(name, "recall@5") for name in report.results])
        ax.bar_label(ax.barh(labels, means, xerr=[means - lows, highs - means]), fmt="%.0f", padding=2)
        ax.set_xlim(0, 120)
        ax.tick_params(axis="y", labelsize=8)
        told += [f"{title}, {name}: {mean:.0f}" for name, mean in zip(report.results, means, strict=True)]
        spent.append([report.mean(name, "calls") for name in report.results])
    calls.bar_label(calls.barh(labels, np.mean(spent, axis=0), color=GREY), fmt="%.1f", padding=2)
    calls.set(xlabel="calls a question", xlim=(0, 6))
    calls.invert_yaxis()
    basis = show_basis(runs, ("encoder", "entities", "reader", "planner"))
    return picture(panels, f"Recall@5 and model calls. Recall: {'; '.join(told)}.") + basis


@exercise(
    "Take the first row of every ranking, then the second of every ranking, and so on.",
    "Rankings may differ in length. Skip a row that you have already, and cut the result at k.",
)
def pool(attempt: Attempt, rng: np.random.Generator) -> None:
    expect(attempt, ([[1, 2, 3], [7, 8, 9]], 4), [1, 7, 2, 8], "Every search's best comes before any second.")
    expect(attempt, ([[1, 2], [1, 3]], 3), [1, 2, 3], "A row that two searches found counts once.")
    expect(attempt, ([[1], [4, 5, 6]], 9), [1, 4, 5, 6], "Carry on when one ranking has run out.")
    for _ in range(5):
        rankings = [rng.permutation(9)[:4].tolist() for _ in range(3)]
        expect(attempt, (rankings, 5), list(dict.fromkeys(np.transpose(rankings).ravel().tolist()))[:5])


@exercise(
    "One doubtful word is enough to start a search: look at the lowest probability, not the mean.",
    'If min(odds) > sure, return "". Otherwise join the words whose probability is above `mask`.',
)
def query(attempt: Attempt, rng: np.random.Generator) -> None:
    words = ["Dunwick", "is", "on", "Tessel"]
    expect(attempt, (words, [0.9, 0.9, 0.9, 0.1], 0.8, 0.4), "Dunwick is on", "Leave out the guess.")
    expect(attempt, (words, [0.9, 0.9, 0.9, 0.9], 0.8, 0.4), "", "Every word is sure, so there is no search.")
    why = "A probability that equals a threshold is not above it."
    expect(attempt, (words, [0.9, 0.9, 0.9, 0.8], 0.8, 0.4), "Dunwick is on Tessel", why)
    expect(attempt, (words, [0.9, 0.9, 0.9, 0.4], 0.8, 0.4), "Dunwick is on", why)
    why = "0.6 is low enough to start a search, and high enough to stay in the query."
    expect(attempt, (words, [1.0, 1.0, 1.0, 0.6], 0.8, 0.4), "Dunwick is on Tessel", why)
    for _ in range(5):
        odds, mask = rng.random(4).tolist(), float(rng.uniform(0.1, 0.6))
        pieces = tuple((f" {word}", p) for word, p in zip(words, odds, strict=True))
        expect(attempt, (words, odds, 1.0, mask), masked(pieces, mask))


@exercise(
    "Keep a list of the answers so far. Fill in a step only when its turn comes.",
    'For each earlier answer, numbered from 1: step = step.replace(f"#{number}", that answer).',
)
def follow(attempt: Attempt, rng: np.random.Generator) -> None:
    def bracket(step: str) -> str:
        return f"<{step}>"

    why = "Here `answer` just puts its question in brackets, so that you can see what it was asked."
    expect(attempt, (["a", "b of #1"], bracket), ["<a>", "<b of <a>>"], why)
    expect(
        attempt, (["a", "b", "#1 or #2"], bracket), ["<a>", "<b>", "<<a> or <b>>"], "A step may use several."
    )
    for _ in range(5):
        first, second = (f"step {number}" for number in rng.integers(100, size=2))
        wanted = [f"<{first}>", f"<<{first}> {second}>", f"<<<{first}> {second}>>"]
        expect(attempt, ([first, f"#1 {second}", "#2"], bracket), wanted, why)
