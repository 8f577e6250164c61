"""Lesson 03: clustering quality."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

from hoplab.evaluation.clusters import quality
from hoplab.index import clustering
from hoplab.index.clustering import NOISE
from hoplab.index.nesting import fit_rotation, prefix
from hoplab.progress import progress
from hoplab.teaching.drawing import arrow, box, canvas, label
from hoplab.teaching.exercises import Attempt, exercise, expect
from hoplab.teaching.figures import lines, picture, plot
from hoplab.teaching.lab import Lab
from hoplab.teaching.palette import BLUE, GOLD, GREY, INK, MARKERS, PALETTE, RED, tint
from hoplab.teaching.shown import Shown, show_table
from hoplab.teaching.widgets import Widget, slider

Clusterer = Callable[[np.ndarray], np.ndarray]

WIDTHS = (16, 32, 64, 128, 384)


@cache
def nested_vectors(lab: Lab) -> np.ndarray:
    """The passages' vectors after lesson 02's rotation."""
    return lab.index.vectors @ fit_rotation(lab.index.vectors)


def compare_widths(nested: np.ndarray, cluster: Clusterer = clustering.hdbscan) -> list[dict[str, float]]:
    """Cluster at each width. Score each clustering in its own space, and again at the full width."""
    rows = []
    for width in progress("Clustering at each width", WIDTHS):
        points = prefix(nested, width)
        labels = cluster(points)
        largest = np.bincount(labels[labels != NOISE], minlength=1).max()
        row = {
            "width": width,
            "clusters": int(labels.max() + 1),
            "noise %": float(100 * np.mean(labels == NOISE)),
            "in the largest %": float(100 * largest / len(labels)),
        }
        row |= {f"{name}, own width": score for name, score in quality(points, labels).items()}
        rows.append(row | {f"{name}, full width": score for name, score in quality(nested, labels).items()})
    return rows


def toy_points() -> np.ndarray:
    """Two tight groups close together, one loose group, and some strays."""
    rng = np.random.default_rng(4)
    groups = [((1.9, 1.6), 0.13), ((2.8, 2.1), 0.13), ((7.6, 2.0), 0.85)]
    members = [rng.normal(centre, spread, (25, 2)) for centre, spread in groups]
    return np.concatenate([*members, rng.uniform((-1, -0.8), (11, 4.8), (15, 2))])


def reachability(distances: np.ndarray, neighbours: int) -> np.ndarray:
    """Mutual reachability, for a table of distances that is small enough to hold whole."""
    core = np.sort(distances, axis=1)[:, neighbours]
    return np.maximum(distances, np.maximum.outer(core, core))


def draw_shelves() -> Shown:
    ax = canvas(30)
    question = box(ax, (50, 26.5), "a question about a river", BLUE)
    for x, topic, colour in [(18, "painters", GREY), (50, "rivers", BLUE), (82, "recipes", GREY)]:
        centroid = box(ax, (x, 16), f"centroid of {topic}", colour)
        arrow(ax, question, centroid, colour=colour, dashed=colour == GREY)
        for step in range(-2, 3):
            passage = box(
                ax, (x + 5.5 * step, 7), "", GOLD if (topic, step) == ("rivers", 1) else colour, (4, 3.5)
            )
            if colour == BLUE:
                arrow(ax, centroid, passage, colour=BLUE)
        label(ax, (x, 2.3), "scored" if colour == BLUE else "never looked at")
    label(ax, (55.5, 7), "★")
    return picture(ax, "A question is compared with three centroids, then with one cluster's passages only.")


def _scatter(ax: Axes, points: np.ndarray, labels: np.ndarray) -> None:
    ax.plot(*points[labels == NOISE].T, "x", color=GREY, label="noise")
    for number, cluster in enumerate(dict.fromkeys(labels[labels != NOISE])):  # in order of first appearance
        marker, colour = MARKERS[number % len(MARKERS)], PALETTE[number % len(PALETTE)]
        ax.plot(*points[labels == cluster].T, marker, color=colour, markersize=4)
    ax.set_aspect("equal")


def show_clusterings(points: np.ndarray, labellings: dict[str, np.ndarray]) -> Shown:
    """The same points in two dimensions, once for each labelling."""
    panels = plot("first coordinate", "second coordinate", list(labellings), height=2.7)
    for ax, labels in zip(panels, labellings.values(), strict=True):
        _scatter(ax, points, labels)
    told = [
        f"{name}: {ls.max() + 1} clusters, {(ls == NOISE).sum()} noise points"
        for name, ls in labellings.items()
    ]
    return picture(panels, f"Points marked by cluster. {'. '.join(told)}.")


def show_scores(results: pd.DataFrame, rulers: list[str]) -> Shown:
    """The rows of `compare_widths`, as scored at their "own width", at the "full width", or both."""
    scores = {"Silhouette": "higher is better", "Davies-Bouldin": "lower is better"}
    panels = plot("width used for clustering", list(scores), list(scores.values()))
    for ax, score in zip(panels, scores, strict=True):
        series = {f"scored at {ruler}": results[f"{score}, {ruler}"] for ruler in rulers}
        lines(ax, list(results["width"]), series, log=True)
        ax.set_ylim(min(0, ax.get_ylim()[0]))  # a Silhouette can be negative
    return picture(
        panels, f"Silhouette and Davies-Bouldin against width, scored at {' and at '.join(rulers)}."
    )


def show_shares(results: pd.DataFrame) -> Shown:
    """For each benchmark and width, how the passages divide into noise, the largest cluster and the rest."""
    benchmarks = dict(list(results.groupby("benchmark", sort=False)))
    panels = plot("width used for clustering", "percent of the passages", list(benchmarks))
    for ax, rows in zip(panels, benchmarks.values(), strict=True):
        x, noise, largest = rows["width"].astype(str), rows["noise %"], rows["in the largest %"]
        ax.bar(x, 100 - noise - largest, color=BLUE, label="all other clusters")
        ax.bar(x, largest, bottom=100 - noise - largest, color=tint(RED, 0.5), label="the largest cluster")
        ax.bar(x, noise, bottom=100 - noise, color="white", edgecolor=GREY, hatch="xxx", label="noise")
    return picture(panels, "Stacked bars of passages. In each, either noise or one cluster takes up most.")


def cut_widget(lab: Lab) -> Widget:
    """The spanning tree of the toy points, with every edge longer than a limit cut."""
    points = toy_points()
    tree = minimum_spanning_tree(np.triu(reachability(cdist(points, points), 5), 1)).toarray()
    edges, lengths = points[np.argwhere(tree)], tree[tree > 0]

    def view(limit: float) -> Shown:
        _, pieces = connected_components(tree * (tree <= limit), directed=False)
        labels = np.where(np.bincount(pieces)[pieces] >= 5, pieces, NOISE)
        title = f"Clusters: {len(set(labels) - {NOISE})}. Noise points: {(labels == NOISE).sum()}"
        ax = plot("first coordinate", "second coordinate", title, height=3.6)
        kept, cut = list(edges[lengths <= limit]), list(edges[lengths > limit])
        ax.add_collection(LineCollection(kept, color=INK, lw=0.7, label="edge kept"))
        ax.add_collection(LineCollection(cut, color=RED, lw=0.8, ls=":", label="edge cut"))
        _scatter(ax, points, labels)
        return picture(ax, f"The spanning tree, cut at {limit}. {title}.")

    return Widget(
        view,
        limit=slider("cut edges longer than", [3, 2, 1.5, 1.2, 1, 0.8, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1], 1.5),
    )


def corpus_widget(lab: Lab) -> Widget:
    """HDBSCAN on a sample of the corpus: the sizes of its clusters, and what the largest hold."""
    rows = np.sort(np.random.default_rng(0).permutation(len(lab.index))[:1200])  # more would keep you waiting
    nested = nested_vectors(lab)[rows]

    def view(width: int, smallest: int) -> Shown:
        labels = clustering.hdbscan(prefix(nested, width), smallest)
        sizes = np.bincount(labels[labels != NOISE])
        order, noise = np.argsort(-sizes, kind="stable"), int((labels == NOISE).sum())
        title = (
            f"{len(sizes)} clusters, and {100 * noise / len(rows):.0f}% of {len(rows):,} passages are noise"
        )
        ax = plot("passages (each block is a cluster, largest first)", "", title, height=1.3)
        ends = np.cumsum([0, *sizes[order]])
        ax.broken_barh(
            list(zip(ends, sizes[order], strict=False)), (0, 1), color=BLUE, edgecolor="white", lw=0.6
        )
        ax.broken_barh([(ends[-1], noise)], (0, 1), facecolor="white", edgecolor=GREY, hatch="xxx")
        ax.set(yticks=[], xlim=(0, len(rows)), ylim=(0, 1))
        table = []
        for cluster in [*order[:4], NOISE]:
            members = rows[labels == cluster]
            titles = [lab.index.passages[row].title for row in members[:: 1 + len(members) // 4]]
            kind = "noise" if cluster == NOISE else "cluster"
            table.append({"group": kind, "size": len(members), "some titles": " · ".join(titles)})
        return picture(ax, f"A bar divided into clusters and noise: {title}.") + show_table(table)

    return Widget(
        view,
        width=slider("width m", WIDTHS, 64),
        smallest=slider("smallest cluster", [2, 3, 5, 10, 20, 40], 5),
    )


@exercise(
    "`vectors[labels == c]` holds the members of cluster c. Loop c from 0 to `labels.max()`, which skips -1.",
    "A mean of unit vectors is shorter than 1, so divide it by its length.",
)
def centroids(attempt: Attempt, rng: np.random.Generator) -> None:
    vectors = np.array([[0.6, 0.8], [0.6, -0.8], [0.0, 1.0]])
    why = "Cluster 0's mean is (0.6, 0). Scale each mean to length 1."
    expect(attempt, (vectors, np.array([0, 0, 1])), [[1.0, 0.0], [0.0, 1.0]], why)
    expect(
        attempt, (vectors, np.array([1, 1, 0])), [[0.0, 1.0], [1.0, 0.0]], "Row c is cluster c's centroid."
    )
    expect(attempt, (vectors, np.array([0, 0, -1])), [[1.0, 0.0]], "The label -1 is not a cluster.")
    vectors, labels = prefix(rng.normal(size=(20, 4)), 4), rng.permutation(20) % 4 - 1
    expect(attempt, (vectors, labels), clustering.centroids(vectors, labels, 4))


@exercise(
    "`a` is the mean of `distances[i]` over i's own cluster, leaving out i itself.",
    "For `b`, take the mean of `distances[i, labels == c]` for each other cluster c, and keep the smallest.",
)
def silhouette(attempt: Attempt, rng: np.random.Generator) -> None:
    line = np.array([[0.0], [2.0], [9.0], [11.0], [50.0], [52.0]])
    two, three = cdist(line[:4], line[:4]), cdist(line, line)
    why = "Here a = 2 and b = (9 + 11) / 2. A point's distance to itself is not part of a."
    expect(attempt, (two, np.array([0, 0, 1, 1]), 0), 0.8, why)
    expect(
        attempt, (three, np.array([0, 0, 1, 1, 2, 2]), 0), 0.8, "b looks at the nearest other cluster only."
    )
    expect(
        attempt, (two, np.array([0, 1, 0, 1]), 0), -2.5 / 9, "Here a = 9 and b = 6.5. Divide by the larger."
    )
    points, labels = rng.normal(size=(12, 3)), rng.permutation(12) % 3
    why = "Take the mean distance to each other cluster. b is the smallest of those means."
    for i, wanted in enumerate(silhouette_samples(points, labels)[:5]):
        expect(attempt, (cdist(points, points), labels, i), float(wanted), why)
