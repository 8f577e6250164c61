"""Lesson 02: Matryoshka prefixes."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from hoplab.corpus.types import Question
from hoplab.index import nesting
from hoplab.index.flat import top
from hoplab.models.encoder import load_encoder
from hoplab.teaching.drawing import box, canvas, label
from hoplab.teaching.exercises import Attempt, exercise, expect
from hoplab.teaching.figures import lines, picture, plot
from hoplab.teaching.lab import Lab
from hoplab.teaching.palette import BLUE, GOLD, GREY, INK, RED, tint
from hoplab.teaching.shown import Shown
from hoplab.teaching.widgets import Widget, choice, slider

WIDTHS = (8, 16, 32, 64, 128, 256, 384)


@cache
def spaces(lab: Lab) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """The passages' and the questions' vectors, for each of three ways of getting a prefix."""
    passages, queries = np.asarray(lab.index.vectors), lab.query_vectors
    rotation = nesting.fit_rotation(passages)
    trained = load_encoder("wordllama")
    return {
        "sliced": (passages, queries),
        "rotated": (passages @ rotation, queries @ rotation),
        "trained": (
            trained.encode([passage.full_text for passage in lab.index.passages], kind="passage"),
            trained.encode([question.text for question in lab.questions], kind="query"),
        ),
    }


def rank_by_prefix(passages: np.ndarray, queries: np.ndarray, width: int, k: int = 5) -> list[np.ndarray]:
    """Each query's best k rows, judged by the first `width` coordinates alone."""
    return [top(scores, k) for scores in nesting.prefix(queries, width) @ nesting.prefix(passages, width).T]


def rank_by_shortlist(passages: np.ndarray, queries: np.ndarray, width: int, size: int) -> list[np.ndarray]:
    """Each query's best `size` rows by prefix, put in order at the full width."""
    shortlists = zip(queries, rank_by_prefix(passages, queries, width, size), strict=True)
    return [rows[top(passages[rows] @ query, size)] for query, rows in shortlists]


def practice_pairs(lab: Lab) -> tuple[np.ndarray, np.ndarray]:
    """Made-up queries and their passages, shuffled: query i is a blurred copy of passage i's vector."""
    rng = np.random.default_rng(0)
    passages = rng.permutation(lab.index.vectors - lab.index.vectors.mean(axis=0))[:1000]
    passages /= passages.std()
    return passages + 2.0 * rng.standard_normal(passages.shape, dtype=np.float32), passages


def train(queries: np.ndarray, passages: np.ndarray, widths: Sequence[int], steps: int = 150) -> np.ndarray:
    """Train a one-matrix encoder, so that each query picks out its own passage at each of `widths`."""
    import torch
    from torch.nn.functional import cross_entropy, normalize

    rng = np.random.default_rng(0)
    start = 0.05 * rng.standard_normal((passages.shape[1], max(widths)), dtype=np.float32)
    matrix = torch.tensor(start, requires_grad=True)
    optimiser = torch.optim.Adam([matrix], lr=0.01)
    for _ in range(steps):
        batch = rng.permutation(len(passages))[:256]
        q, x = torch.tensor(queries[batch]) @ matrix, torch.tensor(passages[batch]) @ matrix
        right = torch.arange(len(batch))  # query i belongs with passage i
        losses = [cross_entropy(10 * normalize(q[:, :m]) @ normalize(x[:, :m]).T, right) for m in widths]
        optimiser.zero_grad()
        torch.stack(losses).sum().backward()  # which way should each number of the matrix move?
        optimiser.step()  # move them all a little that way
    return matrix.detach().numpy()


def draw_nesting() -> Shown:
    ax = canvas(27)
    rows = [(4, "roughly what it is about"), (8, "more detail"), (16, "everything the\nencoder knows")]
    values = np.array([5, -4, 3, 4, -3, 2, 2, -2, 1, -2, 1, 1, -1, 2, -1, 1]) / 10
    for y, (width, meaning) in zip((22, 13.5, 5), rows, strict=True):
        label(ax, (6, y), f"m = {width}", weight="bold")
        for place, value in enumerate(values[:width]):
            colour = BLUE if place < 4 else tint(BLUE, 0.6) if place < 8 else GREY
            box(ax, (14.5 + 4.2 * place, y), "", colour, (3.9, 5))
            label(ax, (14.5 + 4.2 * place, y), f"{value:.1f}", size=7.5)
        label(ax, (14 + 4.2 * width, y), meaning, ha="left")
    return picture(ax, "One vector shown three times: its first 4 numbers, its first 8, and all 16.")


def show_blocks(worth: dict[str, list[float]]) -> Shown:
    """For each kind of vector, how much of its top 10 each block of 64 coordinates finds."""
    panels = plot("block of 64 coordinates", "own top 10 found (%)", list(worth), height=2.4)
    for ax, values in zip(panels, worth.values(), strict=True):
        drawn = ax.bar(["1st", "2nd", "3rd", "4th"], values, color=[BLUE, GREY, GREY, GREY])
        ax.bar_label(drawn, fmt="%.0f")
        ax.set_ylim(0, 100)
    told = [f"{name}: {', '.join(f'{value:.0f}' for value in values)}" for name, values in worth.items()]
    return picture(panels, f"The percentage of the top 10 that each block finds. {'. '.join(told)}.")


def show_benchmarks(results: pd.DataFrame, score: str) -> Shown:
    """Stored Recall@5 against width: of the prefix "alone", or after "two stages"."""
    benchmarks = dict(list(results.groupby("benchmark", sort=False)))
    panels = plot("width m of the prefix", f"Recall@5, {score}", list(benchmarks))
    for ax, rows in zip(panels, benchmarks.values(), strict=True):
        table = rows.pivot(index="width", columns="kind", values=score)
        lines(ax, list(table.index), {kind: table[kind] for kind in rows["kind"].unique()}, log=True)
        ax.tick_params(axis="x", labelsize=7)
    return picture(panels, f"On three benchmarks, Recall@5 ({score}) rises with the width of the prefix.")


def rotation_widget(lab: Lab) -> Widget:
    """Turn the axes under a cloud of points, and see how much of it the first coordinate keeps."""
    points = np.random.default_rng(0).normal(size=(60, 2)) * [1.1, 0.28] @ _turn(55).T

    def view(angle: float) -> Shown:
        turned = points @ _turn(angle)
        kept = 100 * (turned[:, 0] ** 2).sum() / (turned**2).sum()
        title = f"The first coordinate keeps {kept:.0f}%"
        ax = plot("first coordinate (kept)", "second coordinate (cut)", title, height=4.2)
        ax.vlines(turned[:, 0], 0, turned[:, 1], color=RED, linewidth=0.6, label="what the cut loses")
        ax.plot(*turned.T, "o", color=BLUE, markersize=3.5, label="the points")
        ax.plot(turned[:, 0], np.zeros(len(turned)), "|", color=INK, label="their first coordinate")
        ax.set(xlim=(-4, 4), ylim=(-2.6, 2.6), aspect="equal")
        return picture(
            ax, f"A long cloud of points, turned by {angle} degrees. One axis keeps {kept:.0f}% of it."
        )

    return Widget(view, angle=slider("turn by (degrees)", range(0, 150, 5)))


def _turn(degrees: float) -> np.ndarray:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def prefix_widget(lab: Lab) -> Widget:
    """Every passage's cosine at a prefix against its cosine at the full width."""

    def view(question: Question, kind: str, width: int) -> Shown:
        passages, queries = spaces(lab)[kind]
        query, gold = queries[lab.questions.index(question)], lab.gold_rows(question)
        full, short = passages @ query, nesting.prefix(passages, width) @ nesting.prefix(query, width)
        best, cutoff = top(full, 10), short[top(short, 10)[-1]]
        title = f"The prefix finds {(short[best] >= cutoff).sum()} of the full width's top 10"
        ax = plot("cosine at the full width", f"cosine at width {min(width, len(query))}", title)
        ax.plot(full, short, ".", color=GREY, markersize=2.5, label="passages")
        ax.plot(full[best], short[best], "o", color=BLUE, label="full width's top 10")
        ax.plot(full[gold], short[gold], "*", color=GOLD, markersize=13, label="gold")
        ax.axhline(cutoff, color=INK, linestyle="--", linewidth=1, label="prefix's top 10 lie above")
        return picture(ax, f"A scatter of {kind} prefix cosines against full cosines. {title}.")

    kinds = choice("vectors", list(spaces(lab)))
    return Widget(view, question=lab.question_menu(), kind=kinds, width=slider("width m", WIDTHS, start=32))


@exercise(
    "`vectors[:, :m]` keeps the first m columns.",
    "Divide by `np.linalg.norm(cut, axis=1, keepdims=True)`: each row by its own length.",
)
def prefix(attempt: Attempt, rng: np.random.Generator) -> None:
    one, two = np.array([[3.0, 4.0, 12.0]]), np.array([[3.0, 4.0, 1.0], [0.0, -2.0, 5.0]])
    expect(attempt, (one, 2), [[0.6, 0.8]], "Cut first, and then scale what is left to length 1.")
    expect(attempt, (two, 2), [[0.6, 0.8], [0.0, -1.0]], "Each row is divided by its own length.")
    for width in (1, 5, 12):
        vectors = rng.normal(size=(6, 12))
        expect(attempt, (vectors, width), nesting.prefix(vectors, width))


@exercise(
    "The loss at one width is `loss(prefix(queries, m), prefix(passages, m))`.",
    "Add those up over the widths. Do not average them.",
)
def nested_loss(attempt: Attempt, rng: np.random.Generator) -> None:
    def loss(queries: np.ndarray, passages: np.ndarray) -> float:
        return float(-np.diag(log_softmax(10 * queries @ passages.T, axis=1)).mean())

    first = "Cut both arrays and rescale them. `loss` takes the queries first."
    for widths, why in [([4], first), ([2, 4, 8], "Add the widths' losses. Do not average them.")]:
        queries, passages = rng.normal(size=(2, 5, 8))
        wanted = sum(loss(nesting.prefix(queries, m), nesting.prefix(passages, m)) for m in widths)
        expect(attempt, (loss, queries, passages, widths), wanted, why)


@exercise(
    "First rank `nesting.prefix(vectors, m) @ nesting.prefix(query, m)`, and keep `size` rows.",
    "Sorting `vectors[rows] @ query` gives places in the shortlist. `rows[places]` turns them into rows.",
)
def two_stage(attempt: Attempt, rng: np.random.Generator) -> None:
    vectors = np.array([[-0.6, 0.0, 0.8], [0.6, 0.0, -0.8], [0.48, 0.64, 0.6], [0.0, 0.6, 0.8]])
    query = np.array([0.6, 0.0, 0.8])
    why = (
        "Rows 1 and 2 make the shortlist; at the full width, 2 is the better. Return rows of `vectors`, "
        "not places in the shortlist. `query` is a single vector, which `nesting.prefix` can cut."
    )
    expect(attempt, (vectors, query, 2, 2), [2, 1], why)
    for _ in range(5):
        vectors = nesting.prefix(rng.normal(size=(41, 8)), 8)
        wanted = rank_by_shortlist(vectors[1:], vectors[:1], 3, 6)[0]
        expect(attempt, (vectors[1:], vectors[0], 3, 6), wanted, "Did you rescale the prefixes?")
