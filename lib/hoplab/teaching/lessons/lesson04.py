"""Lesson 04: building the DAG."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from hoplab.index import clustering, hierarchy
from hoplab.index.clustering import NOISE
from hoplab.index.dag import Dag, dag_of
from hoplab.index.flat import top
from hoplab.index.hierarchy import Layout, Level
from hoplab.index.nesting import prefix
from hoplab.teaching.drawing import arrow, box, canvas, label
from hoplab.teaching.exercises import Attempt, exercise, expect, require
from hoplab.teaching.figures import lines, picture, plot
from hoplab.teaching.lab import Lab
from hoplab.teaching.palette import BLUE, GOLD, GREY, INK, tint
from hoplab.teaching.shown import Shown, note, show_table
from hoplab.teaching.widgets import Widget, choice, slider

# The toy corpus of lessons 04 and 05. A passage is one angle, in degrees, and "like" means "near".
TITLES = (
    "rye", "oats", "barley", "bread", "buns", "pies", "fish pie", "cod", "eels", "nets",
    "ferries", "masts", "sails", "gales", "rain", "fog", "clouds", "moon", "comets", "planets",
)  # fmt: skip
ANGLES = np.array([0, 6, 12, 28, 34, 40, 53, 64, 70, 76, 92, 98, 104, 119, 130, 136, 142, 160, 166, 172])
LABELS = np.array([0, 0, 0, 1, 1, 1, NOISE, 2, 2, 2, 3, 3, 3, NOISE, 4, 4, 4, 5, 5, 5])
CLUSTERS = ("grain", "baking", "fishing", "ships", "weather", "stars")
TOP_LABELS = np.array([0, 0, 1, 1, 2, 2])
TOPS = ("land", "sea", "sky")

LAYOUT = Layout(widths=(64, 128, 384), parents=2, clusterer="kmeans")
"""The hierarchy that the lessons explore: k-means gives it three real levels even on a small corpus."""

Nodes = Sequence[np.ndarray]  # some nodes of each level, coarsest first, and then some passages


def at_angle(degrees: np.ndarray | float) -> np.ndarray:
    """The unit vectors of width 2 that point at these angles."""
    return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], axis=-1)


def angle_of(vectors: np.ndarray) -> np.ndarray:
    return np.degrees(np.arctan2(vectors[..., 1], vectors[..., 0]))


def toy_levels(p: int) -> tuple[Level, ...]:
    """The toy corpus's two levels of clusters, coarsest first."""
    levels: list[Level] = []
    nodes = at_angle(ANGLES)
    for labels in (LABELS, TOP_LABELS):
        centres = clustering.centroids(nodes, labels, 2)
        levels.insert(0, hierarchy.link(centres, hierarchy.nearest_parents(nodes, centres, p)))
        nodes = centres
    return tuple(levels)


def edges(level: Level) -> tuple[np.ndarray, np.ndarray]:
    """The parent and the child of each of a level's links."""
    return np.repeat(np.arange(len(level)), np.diff(level.starts)), level.children


def ancestors(levels: Sequence[Level], row: int) -> list[np.ndarray]:
    """At each level, the nodes from which links lead down to this passage; and last, the passage."""
    family = [np.array([row])]
    for level in reversed(levels):
        parents, children = edges(level)
        family.insert(0, np.unique(parents[np.isin(children, family[0])]))
    return family


def draw_links(
    ax: Axes, levels: Sequence[Level], xs: Nodes, ys: Sequence[float], nodes: Nodes, colour: str, width: float
) -> None:
    """Draw every link whose two ends are among `nodes`, which may stop short of the passages."""
    for depth, level in enumerate(levels[: len(nodes[1:])]):
        links = zip(*edges(level), strict=True)
        above, below = set(nodes[depth].tolist()), set(nodes[depth + 1].tolist())
        segments = [
            [(xs[depth][parent], ys[depth]), (xs[depth + 1][child], ys[depth + 1])]
            for parent, child in links
            if parent in above and child in below
        ]
        ax.add_collection(LineCollection(segments, colors=colour, linewidths=width, zorder=1))


def toy_x(degrees: np.ndarray | float) -> np.ndarray:
    return 14 + 0.47 * np.asarray(degrees)


def draw_toy(levels: Sequence[Level], lit: Nodes = ()) -> Axes:
    """The toy hierarchy, each node placed by its angle, with the nodes in `lit` picked out."""
    ax, ys = canvas(42), (36.5, 25.5, 14.0)
    xs = [*(toy_x(angle_of(level.centroids)) for level in levels), toy_x(ANGLES)]
    draw_links(ax, levels, xs, ys, [np.arange(len(x)) for x in xs], tint(GREY, 0.6), 0.8)
    draw_links(ax, levels, xs, ys, lit, BLUE, 1.6)
    for depth, names in enumerate((TOPS, CLUSTERS, TITLES)):
        label(ax, (0.5, ys[depth]), ("level 1", "level 2", "passages")[depth], ha="left", style="italic")
        for node, (x, name) in enumerate(zip(xs[depth], names, strict=True)):
            on = bool(lit) and node in lit[depth]
            if depth < 2:
                box(ax, (x, ys[depth]), name, BLUE if on else GREY).set_linewidth(2 if on else 1)
            else:
                face = "white" if LABELS[node] == NOISE else BLUE if on else GREY
                ax.plot(x, ys[depth], "o", color=BLUE if on else GREY, markerfacecolor=face, markersize=7)
                label(ax, (x, 12.6), name, rotation=90, va="top", weight="bold" if on else "normal")
    for degrees in range(0, 180, 30):
        label(ax, (float(toy_x(degrees)), 2), f"{degrees}°", size=8)
    return ax


def show_toy(levels: Sequence[Level]) -> Shown:
    alt = "Twenty passages in a row, under six clusters, under three broad ones. Lines join children to parents."
    return picture(draw_toy(levels), alt)


def draw_plan() -> Shown:
    ax = canvas(31)
    rows = [("level 1", 2, 64, 26.0), ("level 2", 4, 128, 16.0), ("passages", 8, 384, 6.0)]
    nodes = []
    for name, count, width, y in rows:
        label(ax, (0.5, y), name, ha="left", style="italic")
        colour = GREY if name == "passages" else BLUE
        nodes.append([box(ax, (12 + 48 * (i + 0.5) / count, y), "", colour, (4, 3)) for i in range(count)])
        ax.barh(y, 32 * width / 384, 2, left=66, color=tint(colour, 0.6))
        label(ax, (66, y + 2.6), f"{width} numbers a node", ha="left")
    for above, below in zip(nodes, nodes[1:], strict=False):
        for place, child in enumerate(below):
            arrow(ax, above[place // 2], child)
    arrow(ax, nodes[1][2], nodes[2][3])
    nodes[2][3].set_linewidth(2.5)
    label(ax, (33, 2), "a passage on a border has two parents")
    return picture(
        ax,
        "Two nodes point to four, which point to eight passages. One passage has two parents. "
        "The nodes keep 64, 128 and 384 numbers, from the top down.",
    )


def parents_widget(lab: Lab) -> Widget:
    """The toy hierarchy under each number of parents, and every way down to one passage."""

    def view(row: int, p: int) -> Shown:
        levels = toy_levels(p)
        family = ancestors(levels, row)
        words = f"{TITLES[row]} lies under {', '.join(CLUSTERS[node] for node in family[1])}."
        sizes = np.diff(levels[-1].starts)
        cost = f"A cluster now holds {sizes.mean():.1f} of the {len(TITLES)} passages, on average."
        return picture(draw_toy(levels, family), f"The toy hierarchy with p = {p}.") + note(f"{words} {cost}")

    passages = choice("passage", {title: row for row, title in enumerate(TITLES)}, "fish pie")
    return Widget(view, row=passages, p=slider("parents, p", [1, 2, 3, 4], start=2))


def show_shape(levels: Sequence[Level]) -> Shown:
    return show_table(
        [
            {"level": depth, "nodes": len(level), "width": level.width}
            | {"children of a node, on average": len(level.children) / len(level)}
            for depth, level in enumerate(levels, 1)
        ]
    )


def arrange(levels: Sequence[Level]) -> list[np.ndarray]:
    """Where each node and passage stands across a drawing: in the order of their parents' places."""
    xs = [np.arange(len(levels[0]), dtype=float)]
    for level in levels:
        parents, children = edges(level)
        mean = np.bincount(children, xs[-1][parents]) / np.bincount(children)
        xs.append(np.argsort(np.argsort(mean, kind="stable")).astype(float))
    return [13 + 86 * (x + 0.5) / len(x) for x in xs]


class Sheet:
    """A drawing of a real hierarchy, with a dot for each node, on which paths can be marked."""

    def __init__(self, levels: Sequence[Level]) -> None:
        self.ax, self.levels, self.xs = canvas(36), levels, arrange(levels)
        self.ys = np.linspace(33, 5, len(self.xs)).tolist()
        clusters = [np.arange(len(level)) for level in levels]
        draw_links(self.ax, levels, self.xs, self.ys, clusters, tint(GREY, 0.3), 0.5)
        for depth, (x, y) in enumerate(zip(self.xs, self.ys, strict=True), 1):
            name = "passages" if depth == len(self.xs) else f"level {depth}"
            label(self.ax, (0.5, y), f"{name}\n({len(x):,})", ha="left", style="italic")
            self.ax.plot(x, np.full(len(x), y), "o", color=GREY, markersize=5 if len(x) < 60 else 2)

    def mark(self, nodes: Nodes, colour: str, marker: str = "o", width: float = 1.2) -> None:
        draw_links(self.ax, self.levels, self.xs, self.ys, nodes, colour, width)
        for x, y, chosen in zip(self.xs, self.ys, nodes, strict=False):
            size = 7 if len(chosen) < 10 else 4
            self.ax.plot(x[chosen], np.full(len(chosen), y), marker, color=colour, markersize=size)


def rows_under(levels: Sequence[Level], node: int) -> np.ndarray:
    """The passages under a node of the first of these levels."""
    nodes = np.array([node])
    for level in levels:
        nodes = level.below(nodes)
    return nodes


def family_widget(lab: Lab) -> Widget:
    """A real passage's ancestors, and what else lies under them."""

    def view(row: int, p: int) -> Shown:
        dag = dag_of(lab.index, replace(LAYOUT, parents=p))
        family, sheet = ancestors(dag.levels, row), Sheet(dag.levels)
        sheet.mark(family, BLUE)
        sheet.ax.plot(sheet.xs[-1][row], sheet.ys[-1], "*", color=GOLD, markersize=15, markeredgecolor=INK)
        counts = ", ".join(str(len(nodes)) for nodes in family[:-1])
        alt = f"Every path down to one passage. From the top down, it has {counts} ancestors."
        return picture(sheet.ax, alt) + show_table(_nearest_ancestors(lab, dag, family))

    rows = dict.fromkeys(row for q in [lab.example, *lab.questions[:6]] for row in lab.gold_rows(q))
    passages = choice("passage", {lab.index.passages[row].title: row for row in rows})
    return Widget(view, row=passages, p=slider("parents, p", [1, 2, 3, 4], start=2))


def _nearest_ancestors(lab: Lab, dag: Dag, family: Nodes) -> list[dict[str, object]]:
    vector, table = lab.index.vectors[family[-1][0]] @ dag.rotation, []
    for depth, (level, nodes) in enumerate(zip(dag.levels, family, strict=False)):
        nearest = nodes[np.argmax(level.centroids[nodes] @ prefix(vector, level.width))]
        rows = rows_under(dag.levels[depth:], nearest)
        titles = "; ".join(lab.index.passages[int(row)].title for row in rows[:: 1 + len(rows) // 4])
        table.append({"nearest ancestor at level": depth + 1, "passages": len(rows), "such as": titles})
    return table


def compare_parents(lab: Lab) -> list[dict[str, float]]:
    """Open only the cluster nearest to each question: what it holds of the best five, and of the corpus."""
    vectors, width = lab.index.vectors, lab.index.vectors.shape[1]
    centres = clustering.centroids(vectors, clustering.cluster_level(vectors, "kmeans", width), width)
    opened = (lab.query_vectors @ centres.T).argmax(axis=1)
    wanted = [top(vectors @ query, 5) for query in lab.query_vectors]
    table = []
    for p in range(1, 7):
        chosen = hierarchy.nearest_parents(vectors, centres, p)
        inside = [(chosen == cluster).any(axis=1) for cluster in opened]
        kept = np.mean([held[rows].mean() for held, rows in zip(inside, wanted, strict=True)])
        table.append({"p": p, "found": 100 * float(kept), "scored": 100 * float(np.mean(inside))})
    return table


def show_parents(rows: pd.DataFrame) -> Shown:
    """`compare_parents` as two panels, with a line for each `benchmark` if the rows name one."""
    shares = ["% of flat search's best five", "% of the corpus"]
    panels = plot("parents, p", shares, ["What the nearest cluster finds", "What it costs to score"])
    groups = dict(list(rows.groupby("benchmark", sort=False))) if "benchmark" in rows else {"": rows}
    for ax, column in zip(panels, ("found", "scored"), strict=True):
        lines(ax, rows["p"].unique(), {name: own[column] for name, own in groups.items()})
        ax.set(xticks=rows["p"].unique(), ylim=(0, 100 if column == "found" else 1.1 * rows[column].max()))
    return picture(panels, "With more parents the cluster holds more of the best passages, and more in all.")


@exercise(
    "`prefix(nodes, centres.shape[1]) @ centres.T` is the table of cosines, with a row for each node.",
    "np.argsort takes `axis=1` to sort each row. Negate the cosines, and keep the first p columns.",
)
def parents(attempt: Attempt, rng: np.random.Generator) -> None:
    centres, nodes = at_angle(np.array([0, 50, 100])), at_angle(np.array([10, 70]))
    why = "The centres stand at 0, 50 and 100 degrees, and the nodes at 10 and 70. Put the nearest first."
    expect(attempt, (nodes, centres, 2), [[0, 1], [1, 2]], why)
    require(
        isinstance(attempt(nodes, centres, 2), np.ndarray), "The numbers are right. Return a numpy array."
    )
    expect(attempt, (nodes, centres, 1), [[0], [1]], "Even for p = 1, each node gets a row.")
    expect(attempt, (nodes, centres, 5), [[0, 1, 2], [1, 2, 0]], "With fewer than p centres, take them all.")
    for _ in range(4):
        nodes, centres = prefix(rng.normal(size=(6, 8)), 8), prefix(rng.normal(size=(5, 4)), 4)
        why = "These nodes are wider than the centres. Cut them to the centres' width first."
        expect(attempt, (nodes, centres, 2), hierarchy.nearest_parents(nodes, centres, 2), why)


@exercise(
    "Keep a set of nodes, starting with {node}. At each level, replace it with the set of all their children.",
    "`{child for parent in nodes for child in level[parent]}` is one step down.",
)
def descendants(attempt: Attempt, rng: np.random.Generator) -> None:
    children = [[[0, 1], [2]], [[0, 1], [1, 2], [3]]]
    expect(attempt, (children[1:], 1), [1, 2], "With one level, return its children, as a sorted list.")
    expect(attempt, (children, 1), [3], "Node 1 has the child 2, which has the passage 3.")
    expect(attempt, (children, 0), [0, 1, 2], "Two paths lead to passage 1, but it is one passage.")
    expect(attempt, ([[[1]], *children], 0), [3], "Here are three levels. Go down through all of them.")
    for _ in range(4):
        levels = random_levels(rng)
        expect(attempt, (as_lists(levels), 0), rows_under(levels, 0), "Return a sorted list.")


def as_lists(levels: Sequence[Level]) -> list[list[list[int]]]:
    """For each level and each of its nodes, the list of that node's children."""
    return [[level.below(np.array([node])).tolist() for node in range(len(level))] for level in levels]


def random_levels(rng: np.random.Generator) -> tuple[Level, ...]:
    """A small hierarchy over random vectors of width 8, for checking exercises."""
    layout = Layout(widths=(2, 4, 8), parents=2, clusterer="kmeans")
    return hierarchy.build_levels(prefix(rng.normal(size=(400, 8)), 8), layout)
