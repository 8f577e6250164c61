"""Lesson 08: Hi-Q."""

import json
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

import hoplab
from hoplab.corpus.text import terms
from hoplab.corpus.trace import Answer, Node
from hoplab.corpus.types import Question
from hoplab.evaluation.metrics import f1
from hoplab.files import bundled
from hoplab.methods.hiq import ABLATIONS, HiQ, Split, load_operators
from hoplab.models.calls import recording
from hoplab.progress import progress
from hoplab.teaching.drawing import arrow, box, canvas, label
from hoplab.teaching.exercises import Attempt, exercise, expect, require
from hoplab.teaching.figures import picture, plot
from hoplab.teaching.lab import Lab
from hoplab.teaching.lessons.lesson00 import show_verdict
from hoplab.teaching.lessons.lesson07 import show_call
from hoplab.teaching.palette import BLUE, GREEN, GREY, INK, RED
from hoplab.teaching.shown import Shown, card, folded, note, show_passages
from hoplab.teaching.widgets import Control, Widget, choice, slider, textbox

THRESHOLDS = (0.0, 0.1, 0.2, 0.4, 0.6, 0.8, 0.9, 1.0)
RECORDING = "smollm2-1.7b"
COLOURS = {"stop": GREY, "expand": BLUE, "fail": RED}
ROW = 8.2  # the height of a node's row in a drawn tree


def splittable(lab: Lab) -> Question:
    """The running example or, if the rules find no bridge in it, the first question in which they do."""
    rules = load_operators("rules")
    splits = ((question, rules.expand(question.text, [])) for question in (lab.example, *lab.questions))
    return next((question for question, split in splits if split and "#1" in split.second), lab.example)


def draw_node() -> Shown:
    ax, size = canvas(36), (21, 8)
    read = box(ax, (12, 30), "fill in what is known,\nretrieve and read", BLUE, size)
    split = box(ax, (50, 30), "split in two, and\nverify the split", BLUE, size)
    first = box(ax, (88, 30), "solve the\nfirst half", BLUE, size, dashed=True)
    second = box(ax, (88, 6), "solve the\nsecond half", BLUE, size, dashed=True)
    arrow(ax, read, box(ax, (12, 17), "STOP", GREY, (10, 4.5)))
    arrow(ax, read, split, "much doubt:\nEXPAND")
    arrow(ax, split, box(ax, (50, 17), "FAIL", RED, (10, 4.5)))
    arrow(ax, split, first, "a sound split")
    arrow(ax, first, second)
    arrow(ax, second, box(ax, (50, 6), "put the two\nanswers together", BLUE, size))
    for x, y, words in (
        (13, 22.7, "little doubt"),
        (51, 22.7, "too deep, or no sound split"),
        (89, 18, "its answer"),
    ):
        label(ax, (x, y), words, size=8, style="italic", ha="left")
    label(ax, (1, 6), "A dashed box is this\nwhole drawing again.", ha="left", style="italic")
    return picture(
        ax,
        "A node retrieves and reads. With little doubt it stops. Otherwise it splits, solves the first half, "
        "then the second, and puts the answers together. With no sound split it fails.",
    )


def events(node: Node, depth: int = 0) -> Iterator[tuple[str, Node, int]]:
    """What happened, in order: each node is "read", and after its children it is "synthesised"."""
    yield "read", node, depth
    for child in node.children:
        yield from events(child, depth + 1)
    if node.children:
        yield "synthesised", node, depth


def draw_tree(tree: Node, step: int | None = None, width: float = 99, least_height: float = 0) -> Axes:
    """The tree as an outline, as it stood after `step` events. The last of them is drawn boldly."""
    story = list(events(tree))
    done, height = story[:step], max(least_height, ROW * sum(kind == "read" for kind, _, _ in story) + 1)
    ax, latest = canvas(height), {}
    for row, (node, depth) in enumerate((node, depth) for kind, node, depth in done if kind == "read"):
        left, y = 0.5 + 4 * depth, height - ROW * (row + 0.5) - 0.5
        latest[depth], room = y, width - left
        drawn = box(ax, (left + room / 2, y), "", COLOURS[node.verdict], (room, ROW - 1.1))
        drawn.set_linewidth(2.6 if step and node is done[-1][1] else 0.8)
        joined = any(kind == "synthesised" and other is node for kind, other, _ in done)
        asked = textwrap.fill(node.query, int(1.2 * room), max_lines=2, placeholder=" …")
        label(ax, (left + 1, y + 1.1), asked, ha="left", size=8.5, linespacing=1.0)
        label(
            ax, (left + 1, y - 2.2), _outcome(node, joined, int(1.1 * room)), ha="left", size=8, weight="bold"
        )
        if depth:
            ax.plot([left - 2, left - 2, left], [latest[depth - 1], y, y], color=INK, linewidth=0.8, zorder=1)
    return ax


def _outcome(node: Node, joined: bool, room: int) -> str:
    answer = (node.answer or "no answer") if joined or not node.children else "?"
    return textwrap.shorten(
        f"doubt {node.doubt:.2f} · {node.verdict.upper()} · {answer}", room, placeholder=" …"
    )


def _in_words(tree: Node, step: int | None = None) -> str:
    nodes = [node for kind, node, _ in list(events(tree))[:step] if kind == "read"]
    return " ".join(f"{node.query} {node.verdict.upper()}: {node.answer or 'no answer'}." for node in nodes)


def _tree_of(answer: Answer) -> Node:
    assert answer.trace.tree is not None
    return answer.trace.tree


def show_tree(answer: Answer) -> Shown:
    return picture(draw_tree(_tree_of(answer)), _in_words(_tree_of(answer)))


def with_threshold(threshold: float) -> HiQ:
    """Hi-Q with two costs that give this threshold."""
    return HiQ(needless_split_cost=threshold, wrong_stop_cost=1 - threshold)


def compare(lab: Lab, methods: Mapping[Any, HiQ], count: int = 20) -> pd.DataFrame:
    """Each method's mean F1 and model calls on a few questions. A reading that they share is made once."""
    rows = []
    for question in progress("Answering", Lab(lab.dataset, lab.index, count).questions):
        for name, method in methods.items():
            answer = hoplab.ask(lab.index, question.text, method)
            score = 100 * f1(answer.guess, question.answers)
            rows.append({"setting": name, "F1": score, "calls": len(answer.trace.calls)})
    return pd.DataFrame(rows).groupby("setting", sort=False).mean()


@cache
def sweep(lab: Lab) -> pd.DataFrame:
    return compare(lab, {threshold: with_threshold(threshold) for threshold in THRESHOLDS})


def _draw_sweep(ax: Axes, results: pd.DataFrame) -> None:
    ax.plot(results["calls"], results["F1"], "o-", color=BLUE)
    ax.set(xlabel="reader calls a question", ylabel="F1", ylim=(0, 100))
    ax.margins(x=0.1)


def show_sweep(results: pd.DataFrame) -> Shown:
    ax = plot("", "", height=2.8)
    _draw_sweep(ax, results)
    ends = {0.0: "\nalways split", 1.0: "\nnever split"}
    for point, same in results.groupby(["calls", "F1"]):
        words = ", ".join(f"{threshold:g}" for threshold in same.index)
        words += "".join(ends.get(threshold, "") for threshold in same.index)
        ax.annotate(words, point, (0, -7), textcoords="offset points", ha="center", va="top", size=8)
    return picture(ax, "As the threshold falls, both the number of calls and F1 rise.")


def tree_widget(lab: Lab) -> Widget:
    """Any question's tree, step by step, beside what the threshold does to many questions."""
    results, known = sweep(lab), {question.text: question for question in lab.dataset.questions}

    def view(text: str, step: int | None, threshold: float) -> Shown:
        answer = hoplab.ask(lab.index, text, with_threshold(threshold))
        tree, story = _tree_of(answer), list(events(_tree_of(answer)))
        step = min(step or len(story), len(story))
        ax = draw_tree(tree, step, width=66, least_height=33)
        inset = ax.inset_axes((76, ax.get_ylim()[1] - 26, 23, 22), transform=ax.transData)
        _draw_sweep(inset, results)
        inset.plot(*results.loc[threshold, ["calls", "F1"]], "*", color=RED, markersize=15)
        inset.set_title("The threshold's effect", size=9)
        kind, node, _ = story[step - 1]
        heading = f"Step {step} of {len(story)} (model calls for the whole tree: {len(answer.trace.calls)})."
        details = (
            _show_read(node, heading, known.get(text)) if kind == "read" else _show_joined(node, heading)
        )
        return picture(ax, _in_words(tree, step)) + details

    steps = Control("slider", "step", {str(n): n for n in range(1, 13)} | {"end": None}, "3")
    thresholds = slider("threshold", THRESHOLDS, start=0.2)
    return Widget(view, text=textbox("question", splittable(lab).text), step=steps, threshold=thresholds)


def _show_read(node: Node, heading: str, question: Question | None) -> Shown:
    lines = ["", f"Question: {node.question}"] + [f"Query: {node.query}"] * (node.query != node.question)
    lines += [f"The reader's guess: {node.guess or 'none'}", f"{node.verdict.upper()}. {node.reason}"]
    shown = note("\n".join(lines), heading, COLOURS[node.verdict])
    for call in node.calls:
        shown += show_call(call, fold=True)
    return shown + show_passages(node.hits, question, tally=False)


def _show_joined(node: Node, heading: str) -> Shown:
    lines = [f"{child.query}  →  {child.answer or 'no answer'}" for child in node.children]
    conclusion = f"Together: {node.query}  →  {node.answer or 'no answer'}"
    return note("\n".join(["", *lines, conclusion]), heading, BLUE)


def ablation_widget(lab: Lab) -> Widget:
    """One question's tree, with one part of Hi-Q taken away."""

    def view(question: Question, settings: dict[str, Any]) -> Shown:
        answer = hoplab.ask(lab.index, question.text, HiQ(**settings))
        return (
            show_tree(answer)
            + show_verdict(answer, question)
            + note(f"Model calls: {len(answer.trace.calls)}")
        )

    ablations = choice("ablation", {"none": {}} | ABLATIONS, "no dependency order")
    return Widget(view, question=lab.question_menu(), settings=ablations)


def recorded() -> dict[str, Any]:
    """A chat model's recorded plans: the `questions`, and under `labels` a judgement of each plan."""
    return json.loads((bundled("data") / "recordings" / f"{RECORDING}.json").read_bytes())


def _halves(split: Split | None) -> str:
    return f"\n#1  {split.first}\n#2  {split.second}" if split else "no split"


def plans_widget(lab: Lab, planner: str = f"recorded:{RECORDING}") -> Widget:
    """A chat model's split of a question and its verdict on that split, beside those of the rules."""
    model, rules = load_operators(planner), load_operators("rules")
    live = planner != f"recorded:{RECORDING}"
    name, labels = (planner, {}) if live else ("SmolLM2-1.7B (a recording)", recorded()["labels"])

    def view(question: str) -> Shown:
        if not question.strip():
            return note("Type a question, and press Enter.")
        with recording() as calls:
            split = model.expand(question, [])
            verifiers = {"the model itself": model, "the rules": rules}
            objections = {who: by.verify(question, split, []) for who, by in verifiers.items() if split}
        shown = note(question, "Question:") + note(_halves(split), f"The split by {name}:", BLUE)
        for who, objection in objections.items():
            verdict = f"✗ Rejected by {who}." if objection else f"✓ Accepted by {who}."
            shown += note(objection, verdict, RED if objection else GREEN)
        if judged := labels.get(question):
            words = f"{judged['label'].capitalize()}. {judged['why']}"
            shown += Shown(card(folded("Is it a good split? Our label (model-labelled)", words)), words)
        shown += note(_halves(rules.expand(question, [])), "The split by the rules:")
        for call in calls:
            shown += show_call(call, fold=True)
        return shown

    if live:
        return Widget(view, question=textbox("question", lab.example.text))
    return Widget(view, question=choice("question", recorded()["questions"]))


def _script(
    answers: dict[str, str], splits: dict[str, Split], asked: list[str]
) -> Sequence[Callable[..., Any]]:
    """Scripted parts. The reader is sure of `answers`, guesses otherwise, and notes what it was asked."""

    def read(question: str) -> tuple[str, float]:
        asked.append(question)
        return (answers[question], 0.1) if question in answers else ("a guess", 0.9)

    def split(question: str) -> Split | None:
        return splits.get(question)

    def combine(question: str, first: str, second: str) -> str:
        return max(first, second) if "later" in question else second

    return read, split, combine


@exercise(
    "Read first. Return the guess if the doubt is below the threshold, if depth is 0, or if there is no split.",
    "Otherwise call my_solve on `halves.first`, and then on `halves.second.replace('#1', first)`, both with "
    "depth - 1. Return `combine(question, first, second)`.",
)
def solve(attempt: Attempt, rng: np.random.Generator) -> None:
    town, river, sea = (f"{kind} {rng.integers(100)}" for kind in ("Town", "River", "Sea"))
    answers = {
        "Ilse's town?": town,
        f"{town}'s river?": river,
        f"{river}'s sea?": sea,
        "A?": "1902",
        "B?": "1788",
    }
    splits = {
        "Ilse's town's river?": Split("Ilse's town?", "#1's river?"),
        "Ilse's town's river's sea?": Split("Ilse's town?", "#1's river's sea?"),
        f"{town}'s river's sea?": Split(f"{town}'s river?", "#1's sea?"),
        "Ilse's town?": Split("A?", "B?"),
        "The later of A and B?": Split("A?", "B?"),
    }
    for question, threshold, depth, wanted, reads, why in (
        ("Ilse's town?", 0.5, 4, town, 1, "The reader is sure of this one, so do not split it."),
        ("Ilse's cat?", 0.5, 4, "a guess", 1, "This has no split, so the guess is all that we have."),
        ("Ilse's town's river?", 0.5, 4, river, 3, "Write the first answer into the second half, for #1."),
        ("Ilse's town's river?", 0.9, 4, river, 3, "A doubt equal to the threshold means going on."),
        ("The later of A and B?", 0.5, 4, "1902", 3, "Let `combine` put the two answers together."),
        (
            "Ilse's town's river's sea?",
            0.5,
            2,
            sea,
            5,
            "A half may need a split of its own: call my_solve on it.",
        ),
        ("Ilse's town's river's sea?", 0.5, 1, "a guess", 3, "At depth 1 the halves may not be split again."),
    ):
        asked: list[str] = []
        expect(attempt, (question, *_script(answers, splits, asked), threshold, depth), wanted, why)
        require(
            len(asked) == reads, f"For {question!r} you read {asked}, where {reads} readings would do it."
        )


@exercise(
    "`set(terms(text))` is the set of a text's content words, and `a - b` is what a has and b lacks.",
    "Join the two halves into one text, and subtract its words from the question's.",
)
def dropped(attempt: Attempt, rng: np.random.Generator) -> None:
    question, rest = "Who married the second son of Hanna Roy?", "Who married #1?"
    why = "Every content word is in one half or the other."
    expect(attempt, (question, "Who is the second son of Hanna Roy?", rest), set(), why)
    expect(attempt, (question, "Who is the son of Hanna Roy?", rest), {"second"}, "Return a set of words.")
    why = "Use `terms`, so that 'sons' counts as 'son'. A word that the split adds is not dropped."
    expect(attempt, (question, "Who is the second of Hanna Roy's tall sons?", rest), set(), why)
    for _ in range(4):
        a, b, c, d = rng.permutation(["mill", "barn", "pond", "yard", "kiln"])[:4]
        expect(
            attempt,
            (f"The {a} of the {b} by the {c} {d}?", f"Which {c}?", f"The {a} of #1?"),
            set(terms(f"{b} {d}")),
        )
