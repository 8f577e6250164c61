"""Lesson 00: start here."""

from itertools import islice

import numpy as np

from hoplab.api import ask, retrieve
from hoplab.corpus.text import words
from hoplab.corpus.trace import Answer, Node
from hoplab.corpus.types import Question
from hoplab.evaluation.metrics import exact_match
from hoplab.teaching.drawing import arrow, box, canvas, label, pipeline
from hoplab.teaching.exercises import Attempt, exercise, expect
from hoplab.teaching.figures import picture, plot
from hoplab.teaching.lab import Lab
from hoplab.teaching.palette import BLUE, GOLD, GREEN, GREY, RED
from hoplab.teaching.shown import Shown, note
from hoplab.teaching.widgets import Widget, textbox

SYSTEMS = ("matrag", "hiq", "chain")
SENTENCES = (
    "A physician treats the sick.",
    "The doctor cured my cough.",
    "The river flooded the town.",
    "A stream runs past the mill.",
    "She painted portraits in oil.",
    "Rye bread keeps for a week.",
)


def draw_answering() -> Shown:
    ax = canvas(27)
    steps = [
        ("question", BLUE),
        ("retriever", GREY),
        ("a few\npassages", GOLD),
        ("reader", GREY),
        ("answer", GREEN),
    ]
    retriever = pipeline(ax, 14.5, steps)[1]
    arrow(ax, box(ax, (30, 3.5), "corpus: every passage", GOLD), retriever)
    arrow(ax, (10, 18.3), (70, 18.3), colour=BLUE, bend=-0.16)
    label(ax, (40, 25), "the reader sees the question too", BLUE, size=8, style="italic")
    return picture(
        ax,
        "A retriever takes a question and picks a few passages from the corpus. "
        "A reader takes the question and those passages, and writes the answer.",
    )


def draw_course() -> Shown:
    ax = canvas(12)
    parts = [
        ("01\nPlain search,\nand measuring it", GREY),
        ("02 to 06\nMatRAG:\nfollow names", BLUE),
        ("07, 08\nHi-Q: split\nthe question", BLUE),
        ("09 to 11\nTheir rivals, and\nevidence chains", BLUE),
        ("12 to 14\nScale, results,\nyour own files", GREEN),
    ]
    pipeline(ax, 6, parts)
    return picture(ax, "The course in five parts. " + ". ".join(" ".join(text.split()) for text, _ in parts))


def similarity_widget(lab: Lab) -> Widget:
    """How like a typed text each sentence is, by shared words and by the encoder."""
    vectors = lab.index.encoder.encode(list(SENTENCES), kind="passage")

    def view(text: str) -> Shown:
        if not text.strip():
            return note("Type a few words, and press Enter.")
        shared = [len(set(words(text)) & set(words(sentence))) for sentence in SENTENCES]
        cosines = vectors @ lab.index.encode_query(text)
        order, places = np.argsort(cosines), range(len(SENTENCES))
        left, right = plot("", "", ["By words", "By embedding"], height=2.4)
        left.bar_label(left.barh(places, np.array(shared)[order], color=GREY), padding=3)
        left.set(xlabel="words in common", xticks=range(max(*shared, 3) + 1))
        left.set_yticks(places, [SENTENCES[row] for row in order])
        right.plot(cosines[order], places, "o", color=BLUE, markersize=7)
        right.set_xlabel("cosine with your text")
        right.grid(axis="y")
        return picture(left, f"Sentences ranked by cosine with the typed text. Best: {SENTENCES[order[-1]]}")

    return Widget(view, text=textbox("your text", "Who can make me well again?"))


def is_right(answer: Answer, question: Question) -> bool:
    return answer.answered and bool(exact_match(answer.guess, question.answers))


def showcase(lab: Lab) -> Question:
    """The first two-hop question on which flat search fails and the three systems succeed.

    It is picked to show them at their best. If there is none, the running example stands in.
    """

    def finds_all(question: Question, method: str) -> bool:
        rows = {hit.row for hit in retrieve(lab.index, question.text, method).hits}
        return rows >= set(lab.gold_rows(question))

    hard = (q for q in (lab.example, *lab.questions) if len(q.gold) == 2 and not finds_all(q, "dense"))
    hopeful = (q for q in hard if finds_all(q, "matrag") and finds_all(q, "chain"))
    for question in islice(hopeful, 5):  # reading is slow, so only a few get that far
        answers = {method: ask(lab.index, question.text, method) for method in ("dense", *SYSTEMS)}
        right = tuple(method for method, answer in answers.items() if is_right(answer, question))
        if right == SYSTEMS and (tree := answers["hiq"].trace.tree) and tree.children:
            return question
    return lab.example


def show_verdict(answer: Answer, question: Question) -> Shown:
    """What a system said, and whether that is the data set's answer."""
    if is_right(answer, question):
        return note(answer.text, "✓ Right:", GREEN)
    return note(answer.text, "✗ Wrong:" if answer.answered else "✗ No answer:", RED)


def show_steps(node: Node | None) -> Shown:
    """The questions that Hi-Q asked, in order, each with what came of it."""

    def outline(node: Node, depth: int) -> list[str]:
        result = "too doubtful after one search, so split:" if node.children else node.answer or "no answer"
        below = [line for child in node.children for line in outline(child, depth + 1)]
        return [f"{'      ' * depth}{node.query}  →  {result}", *below]

    return note("\n".join(outline(node, 0)) if node else "", colour=BLUE)


@exercise(
    "`a @ b` is the dot product, and `np.linalg.norm(a)` is the length of a.",
    "Divide by both lengths. Brackets matter: x / y * z is not x / (y * z).",
)
def cosine(attempt: Attempt, rng: np.random.Generator) -> None:
    east, north = np.array([1.0, 0.0]), np.array([0.0, 1.0])
    expect(attempt, (east, north), 0.0, "These are at right angles. A cosine is a single number.")
    expect(attempt, (2 * east, 3 * east), 1.0, "These point the same way. Divide by both lengths, 2 and 3.")
    expect(attempt, (east, -east), -1.0, "These point in opposite ways.")
    for first, second in rng.uniform(0, 2 * np.pi, (4, 2)):
        a, b = (
            rng.uniform(1, 3) * (np.cos(angle) * east + np.sin(angle) * north) for angle in (first, second)
        )
        expect(attempt, (a, b), float(np.cos(first - second)))


@exercise(
    "`(vectors @ query).argmax()` is the row of the most similar passage.",
    "Get the query with `encode(question)`, and finish with `return read(question, [that passage])`.",
)
def answer(attempt: Attempt, rng: np.random.Generator) -> None:
    def encode(question: str) -> np.ndarray:
        return np.array([question == "Who?", question == "Where?", question == "When?"], float)

    def read(question: str, passages: list[str]) -> str:
        return f"{question} answered from {passages}"

    for question, wanted in [("Who?", "a person"), ("Where?", "a place"), ("When?", "a date")]:
        order = rng.permutation(3)
        passages = [["a person", "a place", "a date"][row] for row in order]
        why = (
            "Give `read` the question and a list that holds the one best passage. Return its reply as it is."
        )
        expect(attempt, (question, passages, np.eye(3)[order], encode, read), read(question, [wanted]), why)
