"""Lesson 12: scale."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator

from hoplab.corpus.benchmarks import TITLES
from hoplab.evaluation.peers import ms_at
from hoplab.teaching.drawing import canvas, label, pipeline
from hoplab.teaching.exercises import Attempt, exercise, expect
from hoplab.teaching.figures import lines, picture, plot
from hoplab.teaching.lab import Lab, stored
from hoplab.teaching.palette import BLUE, GOLD, GREEN, GREY, INK, PINK, RED, SKY
from hoplab.teaching.shown import Shown, note, show_table
from hoplab.teaching.widgets import Widget, slider

Comparison = Mapping[str, Any]  # what `peers.compare` returns

LOOKS: dict[str, dict[str, Any]] = {
    "flat": {"color": INK, "linestyle": "--"},
    "DAG": {"color": BLUE, "marker": "o", "linewidth": 2.4},
    "IVF": {"color": RED, "marker": "s"},
    "IVF, finer": {"color": PINK, "marker": "D"},
    "IVF, 4-bit": {"color": SKY, "marker": "v"},
    "HNSW": {"color": GREEN, "marker": "^"},
}


def draw_funnel() -> Shown:
    ax = canvas(24)
    steps = [
        ("score the\ncentroids", GREY),
        ("compare the\nbest clusters'\nsketches", BLUE),
        ("score the\nshortlist's\nvectors", BLUE),
        ("keep the\nbest 10", GOLD),
    ]
    pipeline(ax, 15, steps)
    costs = [
        "thousands,\n1,024 bytes each",
        "tens of thousands,\n32 bytes each",
        "a thousand or two,\n1,024 bytes each",
    ]
    for place, cost in enumerate(costs):
        label(ax, (12.5 + 25 * place, 5), cost, size=8.5, style="italic")
    return picture(
        ax,
        "A search of a million passages scores thousands of centroids, compares tens of thousands of small "
        "sketches, scores a thousand or two full vectors, and keeps ten.",
    )


def comparisons() -> dict[int, Comparison]:
    """The stored comparison at each size of corpus, smallest first."""
    return dict(sorted((int(size), found) for size, found in stored("speed/scale")["search"].items()))


def show_basis() -> Shown:
    """Small print for the stored measurements."""
    record = stored("speed/scale")
    return note(
        f"Stored results: Wikipedia's text, mostly in windows of {record['about']['window_words']} words; "
        f"the static encoder; {min(found['queries'] for found in comparisons().values())} benchmark questions; "
        f"{record['environment']['machine']}. To repeat: python benchmarks/scale.py (see docs/scale.md)."
    )


def show_curves(found: Sequence[Comparison]) -> Shown:
    """A panel for each corpus: each index's agreement with flat search, against its time."""
    titles = [f"{one['passages']:,} passages" for one in found]
    panels = plot("ms a search (log scale)", "% of flat search's top 10", titles, height=3.3)
    for ax, one in zip(panels, found, strict=True):
        ax.axvline(one["flat_ms"], label="flat", **LOOKS["flat"])
        ax.axhline(95, color=GREY, linewidth=0.7, zorder=0)
        for name, contender in one["contenders"].items():
            times, shares = np.transpose([(point["ms"], point["recall"]) for point in contender["curve"]])
            ax.plot(times, 100 * shares, label=name, markersize=3.5, **LOOKS[name])
        ax.set(xscale="log", ylim=(80, 100), yticks=range(80, 101, 5))
        ax.xaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter="{x:g}")
        ax.minorticks_off()
    return picture(panels, "Every index finds more of flat search's top ten as it is given more time.")


def times_at(found: Comparison, percent: float) -> dict[str, float]:
    """What a search costs, in ms, with each index that finds this share of flat search's top 10."""
    times = {name: ms_at(own["curve"], percent / 100) for name, own in found["contenders"].items()}
    return {"flat": found["flat_ms"]} | {name: ms or np.nan for name, ms in times.items()}


def crossover_widget(lab: Lab) -> Widget:
    """Time against the size of the corpus, for the agreement that the learner asks for."""
    measured = comparisons()

    def view(percent: int) -> Shown:
        times = [times_at(found, percent) for found in measured.values()]
        ax = plot("passages (log scale)", "ms a search (log scale)", f"Finding {percent}% of the top 10", 3.3)
        for name in times[0]:
            ax.plot(list(measured), [at_size[name] for at_size in times], label=name, **LOOKS[name])
        ax.set(xscale="log", yscale="log")
        ax.set_xticks(list(measured), [f"{size:,}" for size in measured])
        ax.yaxis.set_major_formatter("{x:g}")
        ax.minorticks_off()
        rows = [{"passages": f"{size:,}"} | ms for size, ms in zip(measured, times, strict=True)]
        alt = (
            "Flat search's time rises in step with the corpus, and crosses the flatter lines of the indexes."
        )
        return picture(ax, alt) + show_table(rows, digits=2)

    return Widget(view, percent=slider("agreement, in %", [80, 85, 90, 93, 95, 97], start=95))


def recalls() -> dict[str, dict[str, list[float]]]:
    """For each benchmark: the sizes of the stored corpora, and each method's Recall@5 over them."""
    corpora = stored("speed/scale")["recall"].values()
    return {
        title: {"passages": [corpus[name]["passages"] for corpus in corpora]}
        | {method: [corpus[name][method][0] for corpus in corpora] for method in ("dense", "matrag", "chain")}
        for name, title in TITLES.items()
    }


def show_recalls() -> Shown:
    found = recalls()
    panels = plot("passages (log scale)", "Recall@5", list(found))
    for ax, series in zip(panels, found.values(), strict=True):
        lines(ax, series.pop("passages"), series, log=True)
        ax.set_xticks([1e4, 1e5, 1e6], ["10,000", "100,000", "a million"])
        ax.set_ylim(0, 100)
    return picture(
        panels, "Every method's recall falls as the corpus grows. Chains stay above the other two."
    )


@exercise(
    "A search with c clusters scores c centroids, and then beam * parents * passages / c links.",
    "Try every c from 1 to `passages` with min(..., key=...). Or use calculus: the two terms are equal at best.",
)
def best_clusters(attempt: Attempt, rng: np.random.Generator) -> None:
    expect(attempt, (100, 1, 1), 10, "Ten centroids and ten passages make 20. No other count does as well.")
    expect(attempt, (100, 4, 1), 20, "A beam of 4 opens four clusters, so smaller clusters pay.")
    expect(attempt, (1200, 1, 3), 60, "With 3 parents the clusters hold 3,600 links between them.")
    expect(attempt, (60, 1, 1), 8, "Give a whole number: 8 clusters cost 15.5, and 7 cost a little more.")
    for _ in range(5):
        side, beam, parents = (int(n) for n in rng.integers([4, 1, 1], [30, 5, 4]))
        expect(attempt, (side**2 * beam * parents, beam, parents), side * beam * parents)


@exercise(
    "`vectors > centre` is the table of sketches, and `query > centre` the query's. Count where they differ.",
    'Sum along axis 1, then np.argsort(..., kind="stable") keeps equal counts in the order of their rows.',
)
def shortlist(attempt: Attempt, rng: np.random.Generator) -> None:
    vectors = np.array([[-1.0, -1.0, -1.0], [1.0, 1.0, -1.0], [1.0, 1.0, 1.0], [1.0, -1.0, 1.0]])
    query, origin = np.array([0.1, 0.2, 0.9]), np.zeros(3)
    expect(attempt, (vectors, query, origin, 1), [2], "The rows differ from the query in 3, 1, 0 and 1 bits.")
    expect(
        attempt, (vectors, query, origin, 3), [2, 1, 3], "Only bits count, and the earlier row wins a tie."
    )
    why = "Every number is positive here. A bit says whether it is above the centre's, for the query too."
    expect(attempt, (vectors + 5, 5 - query, origin + 5, 4), [0, 1, 3, 2], why)
    why = 'Of equal rows the earlier comes first, which np.argsort promises only with kind="stable".'
    for _ in range(5):
        vectors, query, centre = rng.normal(size=(40, 12)), rng.normal(size=12), rng.normal(size=12) / 2
        agreement = np.sign(vectors - centre) @ np.sign(query - centre)
        wanted = sorted(range(40), key=lambda row: -agreement[row])[:6]
        expect(attempt, (vectors, query, centre, 6), wanted, why)


@exercise(
    "Look at log(other / flat). It is positive where flat search is faster, and the crossover is where it is 0.",
    "Find the first size at which it is 0 or less. Draw a line to it from the size before, against log(size).",
)
def crossover(attempt: Attempt, rng: np.random.Generator) -> None:
    sizes = [100, 10_000]
    expect(attempt, (sizes, [1, 100], [10, 10]), 1000.0, "On log scales the lines meet half way: at 1,000.")
    expect(attempt, (sizes, [1, 100], [0.5, 5]), 100.0, "It is faster from the first size on: return that.")
    expect(attempt, (sizes, [1, 100], [2, 101]), None, "It is never faster: return None.")
    for _ in range(5):
        meeting, slope = 10 ** rng.uniform(3, 6), rng.uniform(0.1, 0.6)
        grown = np.array([1e3, 1e4, 1e5, 1e6])
        expect(attempt, (grown, grown / meeting, (grown / meeting) ** slope), float(meeting))
