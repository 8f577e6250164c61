"""The cluster DAG of an index, and the one descent that lessons and million-passage indexes share."""

from dataclasses import asdict, dataclass

import numpy as np

from hoplab.index.core import Index
from hoplab.index.flat import dot_rows, top
from hoplab.index.hierarchy import Layout, Level, build_levels, distinct
from hoplab.index.nesting import fit_rotation, prefix
from hoplab.index.sketches import most_alike, pack

LAYOUT = Layout()
BEAM = 64  # nodes kept on each level
SHORTLIST = 3072  # passages that the sketches hand on, to be scored in full
LEVEL_ARRAYS = ("centroids", "starts", "children")


@dataclass(frozen=True)
class Dag:
    """Levels of clusters, coarsest first, as plain arrays. The passages' vectors stay in the index."""

    levels: tuple[Level, ...]
    rotation: np.ndarray  # `vector @ rotation` is nested
    centre: np.ndarray  # the passages' mean
    sketches: np.ndarray  # of the last level's children, in their order, so a cluster's lie together

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {
            f"{name}{i}": getattr(lv, name) for i, lv in enumerate(self.levels) for name in LEVEL_ARRAYS
        }
        return arrays | {"rotation": self.rotation, "centre": self.centre, "sketches": self.sketches}

    @classmethod
    def from_arrays(cls, stored: dict[str, np.ndarray]) -> "Dag":
        arrays = {name: np.asarray(array) for name, array in stored.items()}  # a memmap slices slowly
        depth = sum(name.startswith("centroids") for name in arrays)
        levels = tuple(Level(*(arrays[f"{name}{i}"] for name in LEVEL_ARRAYS)) for i in range(depth))
        return cls(levels, arrays["rotation"], arrays["centre"], arrays["sketches"])


def build_dag(vectors: np.ndarray, layout: Layout = LAYOUT, rotation: np.ndarray | None = None) -> Dag:
    """The DAG over any unit vectors. Without a `rotation` they are taken to be nested already."""
    unturned = np.eye(vectors.shape[1], dtype=np.float32)
    rotation = unturned if rotation is None else rotation
    levels = build_levels(vectors if np.array_equal(rotation, unturned) else vectors @ rotation, layout)
    centre = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    sketches = pack(vectors > centre).take(levels[-1].children, axis=1)
    return Dag(levels, rotation, centre, sketches)


def build_for(index: Index, layout: Layout) -> Dag:
    """A new DAG over an index's passages, nested in the way that suits its encoder."""
    width = index.vectors.shape[1]
    if index.encoder.matryoshka or not layout.rotate:
        # The model's own recipe, as a matrix: nomic's centres each vector first, the others do nothing.
        rotation = index.encoder.shorten(np.eye(width, dtype=np.float32), width)
    else:
        rotation = fit_rotation(index.vectors)
    return build_dag(index.vectors, layout, rotation)


def dag_of(index: Index, layout: Layout = LAYOUT) -> Dag:
    """The index's DAG with that layout: built once, and saved with the index."""
    return Dag.from_arrays(index.part("dag", asdict(layout), lambda: build_for(index, layout).to_arrays()))


@dataclass(frozen=True)
class Query:
    """One or more unit vectors, and the weight that each one's cosine has in a node's score."""

    vectors: np.ndarray
    weights: tuple[float, ...] = (1.0,)

    def at(self, width: int | None = None) -> np.ndarray:
        """The one vector whose dot product with a unit node of that width is the weighted sum of cosines."""
        vectors = np.atleast_2d(self.vectors)
        return np.asarray(self.weights, np.float32) @ prefix(vectors, width or vectors.shape[1])


def descend(dag: Dag, query: Query, beam: int | tuple[int, ...] = 1) -> list[np.ndarray]:
    """The nodes kept at each level, best first: the `beam` best among the children of those kept above.

    A beam of 1 is the paper's greedy descent. A tuple gives each level its own.
    """
    nested = Query(query.vectors @ dag.rotation, query.weights)
    beams = beam if isinstance(beam, tuple) else (beam,) * len(dag.levels)
    kept: list[np.ndarray] = []
    for depth, (level, keep) in enumerate(zip(dag.levels, beams, strict=True)):
        nodes = dag.levels[depth - 1].below(kept[-1]) if kept else np.arange(len(level))
        kept.append(nodes[top(dot_rows(level.centroids, nodes, nested.at(level.width)), keep)])
    return kept


def within(level: Level, nodes: np.ndarray, limit: int) -> np.ndarray:
    """The first of these nodes, and as many more as keep their distinct children within `limit`."""
    ends = level.sizes(nodes).cumsum()
    if ends[-1] <= limit:
        return nodes
    firsts = np.sort(np.unique(level.links(nodes, level.children), return_index=True)[1])
    return nodes[: max(1, np.sum(np.searchsorted(firsts, ends) <= limit))]


def passages_under(dag: Dag, clusters: np.ndarray, query: Query, shortlist: int | None = None) -> np.ndarray:
    """The rows in these clusters of the last level; of more than `shortlist`, those whose sketches fit best."""
    last = dag.levels[-1]
    rows = last.links(clusters, last.children)
    if shortlist and len(rows) > shortlist:
        rows = rows[most_alike(last.links(clusters, dag.sketches), query.at() - dag.centre, shortlist)]
    return distinct(rows)


def search_dag(
    dag: Dag, vectors: np.ndarray, vector: np.ndarray, k: int, beam: int = BEAM, shortlist: int = SHORTLIST
) -> tuple[np.ndarray, np.ndarray]:
    """About the k rows of `vectors` nearest to `vector`, best first, with their exact cosines."""
    query = Query(vector)
    rows = passages_under(dag, descend(dag, query, beam)[-1], query, max(shortlist, 16 * k))
    if len(rows) < k:
        rows = np.arange(len(vectors))
    scores = dot_rows(vectors, rows, vector)
    best = top(scores, k)
    return rows[best], scores[best]


def nearest(index: Index, vector: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """An approximate `flat_search` through the index's default DAG. It pays on large corpora."""
    return search_dag(dag_of(index), np.asarray(index.vectors), vector, k)
