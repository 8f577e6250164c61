"""Draw docs/quality-time.png, the README's picture, from data/results/."""

from base64 import b64decode
from pathlib import Path
from statistics import mean

from hoplab import teaching as t
from hoplab.corpus.benchmarks import TITLES
from hoplab.evaluation.published import published

# Each method's colour, and the start of the names of the reports that hold its recall.
METHODS = {
    "bm25": (t.GREY, "matrag-"),
    "dense": (t.GREY, "chain/"),
    "matrag-paper": (t.RED, "matrag-"),
    "matrag-released": (t.RED, "matrag-"),
    "matrag": (t.RED, "matrag-"),
    "chain": (t.BLUE, "chain/"),
    "chain-rerank": (t.BLUE, "chain/"),
}
SMALL = {"size": 8, "style": "italic"}


def main() -> None:
    ms = {method: 1000 * seconds for method, seconds in t.stored("speed/chain")["query"].items()}
    ax = t.plot("milliseconds a question, on two cores", "Recall@5 (%), mean of three benchmarks", height=3.3)
    for method, (colour, prefix) in METHODS.items():
        recall = mean(t.stored_report(prefix + name).mean(method, "recall@5") for name in TITLES)
        ax.scatter(ms[method], recall, color=colour, s=45, zorder=3)
        offset, side = ((0, -15), "center") if method == "matrag-released" else ((-3, 5), "right")
        ax.annotate(method, (ms[method], recall), offset, textcoords="offset points", ha=side)
    for paper, table, system in [("matrag", 4, "MatRAG"), ("hiq", 2, "Hi-Q")]:
        recall = mean(published(paper, table, system, name, "recall@5") for name in TITLES)
        ax.axhline(recall, color=t.GREY, linestyle="--", linewidth=1)
        ax.annotate(f"{system}'s paper, on its own models and questions", (0.065, recall + 1), **SMALL)
    ax.axvline(ms["stock"], color=t.GREY, linestyle=":", linewidth=1)
    ax.annotate(
        "the time of one flat search with\nstock sentence-transformers", (1.1 * ms["stock"], 55), **SMALL
    )
    ax.set(xscale="log", xlim=(0.06, 400), ylim=(40, 100))
    ax.xaxis.set_major_formatter("{x:g}")
    picture = t.picture(ax, "Recall against time")
    (Path(__file__).parents[1] / "docs/quality-time.png").write_bytes(b64decode(picture.png))


if __name__ == "__main__":
    main()
