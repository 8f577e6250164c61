"""Lesson 10: trees and graphs."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Ellipse
from scipy import sparse

import hoplab
from hoplab.corpus.trace import Retrieval
from hoplab.corpus.types import Passage, Question
from hoplab.evaluation.report import Report
from hoplab.index.core import Index
from hoplab.methods.baselines.base import FELL_BACK
from hoplab.methods.baselines.facts import Facts, facts_of
from hoplab.methods.baselines.graph import pagerank, passage_graph
from hoplab.methods.baselines.raptor import Tree
from hoplab.methods.registry import table_label
from hoplab.teaching.drawing import box, canvas, label
from hoplab.teaching.exercises import Attempt, exercise, expect
from hoplab.teaching.figures import picture, plot
from hoplab.teaching.lab import Lab
from hoplab.teaching.lessons.lesson06 import show_gains
from hoplab.teaching.lessons.lesson09 import PLANNERS, label_of
from hoplab.teaching.palette import BLUE, GOLD, GREEN, GREY, INK, tint
from hoplab.teaching.shown import Shown, note
from hoplab.teaching.widgets import Widget, choice, slider

SYSTEMS = ("raptor", "hipporag", "hipporag2", "proprag", "kgp", "graphrag", "graphrag-global", "lightrag")
TINY = (
    Passage("Ilse Marrow", "Ilse Marrow was a painter. She was born in Dunwick."),
    Passage("Dunwick", "Dunwick is a market town on the Arle."),
    Passage("Tessel", "The Tessel is a river that runs through Harrowby."),
    Passage("Ivo Marrow", "Ivo Marrow was a river pilot whose birthplace was Harrowby."),
)

# A sketch is three rows of a grid, its edges as pairs of cells, and the cells that a search visits. Cells are
# numbered from 0, five to a row. In the grid, p is a passage, e an entity, f a fact and s a summary.
SKETCHES = {
    "RAPTOR\nsummaries compete\nwith passages": ("..s.. .s.s. ppp.p", "2-6 2-8 6-10 6-11 8-12 8-14", [8, 10]),
    "HippoRAG 2\nPageRank spreads\nfrom seeds": (
        "e.e.e ..... .p.pp",
        "0-2 2-4 0-11 2-11 2-13 4-13 4-14",
        [0, 2, 11, 13],
    ),
    "PropRAG\na chain of facts\nchooses the seeds": (
        ".e.e. f.f.f p.p.p",
        "5-1 1-7 7-3 3-9 5-10 7-12 9-14",
        [5, 1, 7, 10, 12],
    ),
    "KGP\na walk from passage\nto passage": ("p...p ..p.. p...p", "0-7 0-10 7-4 7-14 4-14", [0, 7, 14]),
    "Think-on-Graph\na beam follows\nrelations": (
        ".fe.. e..fe .fe..",
        "5-1 1-2 5-11 11-12 2-8 8-9",
        [5, 1, 2, 8, 9],
    ),
    "GraphRAG, local\nan entity's passages\nand its report": (
        ".s.s. ee.ee p.p.p",
        "1-5 1-6 3-8 3-9 5-6 8-9 5-10 6-12 8-12 9-14",
        [5, 1, 10],
    ),
    "GraphRAG, global\nevery report\nis read": (
        ".s.s. ee.ee p.p.p",
        "1-5 1-6 3-8 3-9 5-6 8-9 5-10 6-12 8-12 9-14",
        [1, 3],
    ),
    "LightRAG\nnames find entities,\nthemes find facts": (
        "e.e.e .f.f. .p.p.",
        "0-6 6-2 2-8 8-4 6-11 8-13",
        [0, 6, 11, 8, 13],
    ),
}
SHAPES = {"p": ("s", "passage"), "e": ("o", "entity"), "f": ("D", "fact"), "s": ("^", "summary")}


def draw_indexes() -> Shown:
    ax = canvas(62)
    for place, (caption, (grid, edges, visited)) in enumerate(SKETCHES.items()):
        left, top = 4.5 + 25 * (place % 4), 52 - 29 * (place // 4)
        at = [(left + 4 * (cell % 5), top - 6 * (cell // 5) + 2) for cell in range(15)]
        name, _, does = caption.partition("\n")
        label(ax, (left + 8, top + 7), name, weight="bold")
        label(ax, (left + 8, top - 15), does, size=8)
        for ends in ([int(cell) for cell in edge.split("-")] for edge in edges.split()):
            walked = set(ends) <= set(visited)
            ax.plot(
                *zip(*(at[cell] for cell in ends), strict=True), color=BLUE if walked else GREY, lw=1 + walked
            )
        for cell, kind in enumerate(grid.replace(" ", "")):
            if kind in SHAPES:
                ax.plot(
                    *at[cell], SHAPES[kind][0], ms=9, mec=INK, mew=0.7, mfc=BLUE if cell in visited else "w"
                )
    for place, (marker, name) in enumerate([*SHAPES.values(), ("o", "filled: visited")]):
        ax.plot(15 + 14 * place, 2, marker, ms=8, mec=INK, mew=0.7, mfc=BLUE if place == 4 else "w")
        label(ax, (17 + 14 * place, 2), name, ha="left", size=8)
    captions = "; ".join(caption.replace("\n", ": ", 1).replace("\n", " ") for caption in SKETCHES)
    return picture(ax, f"Sketches of what eight searches build and visit. {captions}.")


def draw_tree(tree: Tree, passages: int, gold: Sequence[int]) -> Shown:
    """RAPTOR's tree, with the way up from each gold passage."""
    layers = np.concatenate([np.zeros(passages, int), tree.layers])
    parent, x = np.arange(len(layers)), np.zeros(len(layers))
    parent[tree.children.items] = passages + tree.children.owners()  # of several parents, one is drawn
    for layer in range(layers.max(), -1, -1):
        nodes = np.flatnonzero(layers == layer)
        x[nodes[np.argsort(x[parent[nodes]], kind="stable")]] = (np.arange(len(nodes)) + 0.5) / len(nodes)
    ax, points = plot("", "", height=2.7), np.column_stack([x, layers])
    ax.add_collection(
        LineCollection(list(np.stack([points, points[parent]], 1)), color=GREY, lw=0.3, alpha=0.5)
    )
    ax.plot(x[passages:], layers[passages:], "^", color=BLUE, label="summary")
    for row in gold:
        way = [row]
        while parent[way[-1]] != way[-1]:
            way.append(parent[way[-1]])
        ax.plot(
            x[way], layers[way], color=GOLD, marker="*", markevery=[0], ms=14, label="a gold passage's way up"
        )
    sizes = np.bincount(layers)
    ax.set_yticks(
        range(len(sizes)), [f"{n:,} {'summaries' if up else 'passages'}" for up, n in enumerate(sizes)]
    )
    ax.set_xticks([])
    ax.spines[:].set_visible(False)
    return picture(ax, f"A tree whose layers hold {', '.join(map(str, sizes))} nodes.")


def draw_graph(facts: Facts, mass: np.ndarray | None = None) -> Shown:
    """A small corpus's passages and entities, shaded by their share of the walker's time."""
    ax, n, graph = canvas(30), len(facts.index), passage_graph(facts).toarray()
    order = dict.fromkeys(n + facts.names.items)
    at = {row: (100 * (row + 0.5) / n, 5.0) for row in range(n)}
    at |= {node: (100 * (place + 0.5) / len(order), 20.0) for place, node in enumerate(order)}
    for a, b in np.argwhere(np.triu(graph)):
        bend = 0 if a < n else 0.75 * np.sign(at[b][0] - at[a][0])
        style = {"arrowstyle": "-", "color": GREY, "connectionstyle": f"arc3,rad={bend}"}
        ax.annotate("", at[a], at[b], arrowprops=style, zorder=1)
    names = [passage.title for passage in facts.index.passages] + list(facts.vocabulary.strings)
    for node, point in at.items():
        fill = tint(BLUE, 0 if mass is None else 0.6 * float(np.sqrt(mass[node])))
        text = names[node] + ("" if mass is None else f"\n{mass[node]:.0%}")
        if node < n:
            box(ax, point, text, INK, (17, 7)).set_facecolor(fill)
        else:
            ax.add_patch(Ellipse(point, 14, 7.5, facecolor=fill, edgecolor=INK, zorder=2))
            label(ax, point, text)
    shares = "" if mass is None else " " + ", ".join(f"{names[row]} {mass[row]:.0%}" for row in range(n))
    return picture(
        ax, f"Entities, in ovals, are joined to each other and to their passages, in boxes.{shares}"
    )


def walk_widget(lab: Lab) -> Widget:
    """Personalised PageRank on the tiny corpus, from any one entity."""
    facts = facts_of(Index.unbuilt(list(TINY), lab.index.profile))
    graph = passage_graph(facts)

    def view(seed: str, damping: float) -> Shown:
        seeds = np.zeros(graph.shape[0])
        seeds[len(TINY) + facts.vocabulary.find([seed])] = 1
        return draw_graph(facts, pagerank(graph, seeds, damping))

    seed = choice("seed", sorted(facts.vocabulary.strings), "ilse marrow")
    return Widget(view, seed=seed, damping=slider("damping d", [0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95], 0.5))


def draw_visits(index: Index, question: Question, names: Sequence[str]) -> Shown:
    """Two systems side by side: the entities that each followed, and the passages that it ranked first."""
    ax, found = canvas(47), {name: hoplab.retrieve(index, question.text, name) for name in names}
    told = [_panel(ax, 50 * side, index, question, name, found[name]) for side, name in enumerate(names)]
    ax.axvline(50, 0.03, 0.97, color=GREY, lw=0.6)
    return picture(ax, " ".join(told))


def _panel(ax: Axes, left: float, index: Index, question: Question, name: str, found: Retrieval) -> str:
    facts, gold = facts_of(index), frozenset().union(*question.gold)
    followed = list(dict.fromkeys(entity for hop in found.trace.hops for entity in hop.frontier[:7]))[:10]
    label(ax, (left + 25, 45), name, weight="bold")
    label(ax, (left + 25, 42.3), table_label("", name, index.profile), GREY, size=7.5)
    heights = dict(zip(followed, np.linspace(40, 4, len(followed) + 2)[1:-1], strict=True))
    for entity, y in heights.items():
        ax.plot(left + 18, y, "o", color=BLUE, zorder=3)
        label(ax, (left + 16.5, y), _short(entity, 19), ha="right", size=8)
    if not followed:
        label(ax, (left + 12, 22), "follows\nno entity", GREY, size=8)
    for rank, hit in enumerate(found.hits):
        y, starred = 36 - 7 * rank, hit.passage.id in gold
        box(ax, (left + 37, y), "", GOLD if starred else GREY, (22, 5))
        label(ax, (left + 37, y), f"{rank + 1}. {_short(hit.passage.title, 20)}" + " ★" * starred, size=8)
        for entity in heights.keys() & facts.spell(facts.entities_in(facts.of(np.array([hit.row])))):
            ax.plot(
                [left + 18, left + 26], [heights[entity], y], color=GOLD if starred else GREY, lw=1, zorder=1
            )
    tally = f"{sum(passage.id in gold for passage in found.passages)} of {len(question.gold)} gold passages"
    if any(note.startswith(FELL_BACK) for hop in found.trace.hops for note in hop.notes):
        tally += f"; {FELL_BACK}"
    label(ax, (left + 25, 2.2), tally, GREEN if tally.startswith(f"{len(question.gold)} of") else INK, size=8)
    return f"{name} follows {', '.join(followed) or 'no entity'}: {tally}."


def _short(text: str, width: int) -> str:
    return textwrap.fill(text, width, max_lines=1, placeholder="…")


def labelled(name: str, lab: Lab) -> str:
    return table_label(name, name, lab.index.profile)


def side_by_side_widget(lab: Lab) -> Widget:
    """Any two systems of lessons 09 and 10 on one question."""
    names = ["dense", *PLANNERS, "tog", "matrag", *SYSTEMS]
    return Widget(
        lambda question, first, second: draw_visits(lab.index, question, [first, second]),
        question=lab.question_menu(),
        first=choice("left", names, "dense"),
        second=choice("right", names, "hipporag2"),
    )


def show_systems(found: Mapping[str, Report]) -> Shown:
    """Each system's gain in Recall@5 over dense search, and what stood in for its language model."""
    labels = {label_of(next(iter(found.values())), name): name for name in SYSTEMS}
    stand_ins = "; ".join(label for label, name in labels.items() if label != name)
    return show_gains(found, labels, "dense", "recall@5") + note(f"Stand-ins: {stand_ins}.")


def draw_index_times(seconds: Mapping[str, float]) -> Shown:
    ratios = {name: own / seconds["dense"] for name, own in seconds.items()}
    ax = plot("time to index, as a multiple of dense search's", "", height=2.9)
    ax.bar_label(ax.barh(list(ratios), list(ratios.values()), color=BLUE), fmt="%.1f", padding=2)
    ax.invert_yaxis()
    return picture(ax, f"Index time against dense: {', '.join(f'{k} {v:.1f}' for k, v in ratios.items())}.")


@exercise(
    "`holds.sum(axis=0)` counts each entity's passages. Keep the columns whose count is at most `common`.",
    "With those columns as M, `M @ M[row]` counts what each passage shares with this one. Leave out `row` itself.",
)
def neighbours(attempt: Attempt, rng: np.random.Generator) -> None:
    holds = np.array([[1, 1, 0], [1, 1, 0], [1, 0, 1], [0, 0, 1]])
    expect(attempt, (holds, 0, 4), [1, 2], "Rows 1 and 2 share an entity with row 0. Leave out row 0 itself.")
    expect(attempt, (holds, 0, 3), [1, 2], "Entity 0 still counts: three passages are not more than 3.")
    expect(attempt, (holds, 0, 2), [1], "Three passages name entity 0, which is now too many.")
    expect(attempt, (holds, 3, 1), [], "An entity that only one passage names links nothing.")
    for _ in range(5):
        holds = (rng.random((8, 6)) < 0.35).astype(int)
        groups = [np.flatnonzero(column) for column in holds.T if column[0] and column.sum() <= 4]
        expect(attempt, (holds, 0, 4), sorted({int(row) for group in groups for row in group} - {0}))


@exercise(
    "A node shares its mass among its edges, in proportion to their weights: divide by its row's sum.",
    "What arrives is `weights @ (mass / weights.sum(axis=1))`. Mix d of that with 1 - d of the seeds.",
)
def step(attempt: Attempt, rng: np.random.Generator) -> None:
    line, first = np.array([[0.0, 1, 0], [1, 0, 1], [0, 1, 0]]), np.array([1.0, 0, 0])
    why = "Half returns to the seed. The other half leaves node 0, and all of it takes that node's only edge."
    expect(attempt, (line, first, first, 0.5), [0.5, 0.5, 0.0], why)
    middle = np.array([0.0, 1, 0])
    expect(attempt, (line, middle, first, 0.8), [0.6, 0.0, 0.4], "The middle node splits its 0.8 in two.")
    for _ in range(5):
        weights, seeds = rng.random((5, 5)), rng.dirichlet(np.ones(5))
        weights += weights.T
        settled = pagerank(sparse.csr_array(weights), seeds, 0.7, 1e-7).astype(float)
        expect(attempt, (weights, settled, seeds, 0.7), settled, "Once settled, a step changes nothing.")


@exercise(
    "Make every longer path first, from all of the paths. Only then choose the best.",
    "`sorted(longer, key=score, reverse=True)[:width]`. A path may not return to a node that it holds.",
)
def extend(attempt: Attempt, rng: np.random.Generator) -> None:
    links = {0: [1, 2], 1: [0, 5], 2: [0, 3, 4]}
    expect(attempt, ([[0]], links, sum, 2), [[0, 2], [0, 1]], "Best first. Here a path scores its sum.")
    why = "The two best overall may both come from one path."
    expect(attempt, ([[1], [2]], {1: [0], 2: [3, 4]}, sum, 2), [[2, 4], [2, 3]], why)
    expect(attempt, ([[0, 1]], links, sum, 2), [[0, 1, 5]], "Going back to node 0 is not allowed.")
    for _ in range(5):
        a, b, c, d = sorted(rng.choice(np.arange(10, 99), 4, replace=False).tolist())
        wanted = [[d % 2, d], [c % 2, c], [b % 2, b]]
        links = {odd: [node for node in (b, d, a, c) if node % 2 == odd] for odd in (0, 1)}
        expect(attempt, ([[0], [1]], links, max, 3), wanted)
