"""Group one level's unit vectors into clusters. A clusterer gives each vector a label, or NOISE."""

import warnings
from collections.abc import Iterator

import numpy as np

from hoplab.index.nesting import prefix
from hoplab.progress import progress

NOISE = -1
CLUSTERERS = ("kmeans", "hdbscan", "umap-hdbscan")


def cluster_level(vectors: np.ndarray, clusterer: str, width: int, passages: bool = True) -> np.ndarray:
    """Label the vectors by their first `width` coordinates. Where no cluster is found, all form one.

    `passages` says whether these are passages or centroids, of which there are too few to ask for five
    in a cluster.
    """
    if clusterer == "kmeans":
        labels = kmeans(vectors[:, :width], round((4 if passages else 2) * len(vectors) ** 0.5))
    elif clusterer == "hdbscan":
        labels = hdbscan(prefix(vectors, width), smallest=5 if passages else 2, selection="leaf")
    else:
        smallest = max(3, int(len(vectors) / (50 + 450 * width / 768)))
        labels = umap_hdbscan(prefix(vectors, width), smallest)
    return labels if labels.max() > NOISE else np.zeros_like(labels)


def centroids(vectors: np.ndarray, labels: np.ndarray, width: int) -> np.ndarray:
    """The mean of each cluster's members, cut to a unit prefix. Noise belongs to no cluster."""
    from scipy.sparse import csr_array

    members = np.flatnonzero(labels != NOISE)
    found, cluster = np.unique(labels[members], return_inverse=True)
    ones = np.ones(len(members), vectors.dtype)
    sums = csr_array((ones, (cluster, members)), shape=(len(found), len(vectors))) @ vectors
    return prefix(sums, width)  # a sum points the same way as the mean


def cosine_blocks(vectors: np.ndarray, others: np.ndarray) -> Iterator[np.ndarray]:
    """The table of every vector's cosine with all `others`, a few rows at a time to spare memory."""
    step = max(1, 2_000_000 // len(others))
    for start in progress("Comparing vectors", range(0, len(vectors), step)):
        yield prefix(vectors[start : start + step], others.shape[1]) @ others.T


def kmeans(points: np.ndarray, count: int, rounds: int = 8, per_cluster: int = 40) -> np.ndarray:
    """Spherical k-means with at most `count` clusters.

    It looks at a sample of `per_cluster` points a cluster and calls the rest noise, which loses nothing:
    noise is linked to its nearest centroids like every other point.
    """
    count = max(1, min(count, len(points) // 4))
    chosen = np.random.default_rng(0).permutation(len(points))[: count * per_cluster]
    sample = prefix(points[chosen], points.shape[1])
    centres = sample[:count]
    for _ in range(rounds):
        nearest = np.concatenate([block.argmax(axis=1) for block in cosine_blocks(sample, centres)])
        centres = centroids(sample, nearest, points.shape[1])
    labels = np.full(len(points), NOISE)
    labels[chosen] = nearest
    return labels


def hdbscan(points: np.ndarray, smallest: int = 5, selection: str = "eom") -> np.ndarray:
    """HDBSCAN, with `smallest` as the least size of a cluster and the neighbour that measures density.

    The hdbscan package's default selection, "eom", often puts nearly all passages in two clusters; "leaf"
    takes the smallest clusters of its tree.

    The package's search trees are no help in hundreds of dimensions, so matrix products find the
    spanning tree, and the package picks the clusters from it. The time still grows with the square.
    """
    from hdbscan import HDBSCAN
    from scipy.sparse import csr_matrix

    if len(points) < 2 * smallest:
        return np.full(len(points), NOISE)
    sources, targets, lengths = spanning_tree(points, neighbours=smallest)
    tree = csr_matrix((lengths, (sources, targets)), shape=(len(points), len(points)))
    picker = HDBSCAN(smallest, min_samples=1, metric="precomputed", cluster_selection_method=selection)
    return picker.fit_predict(tree + tree.T)


def spanning_tree(points: np.ndarray, neighbours: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The shortest tree through all points (Prim's algorithm), as its edges' two ends and lengths.

    Distance is HDBSCAN's mutual reachability: two points are never closer than either is to its
    `neighbours`-th neighbour, which pushes the points of sparse regions away from everything.
    """
    rank = -neighbours - 1  # a point is its own nearest neighbour
    core = np.concatenate([np.partition(b, rank)[:, rank].copy() for b in cosine_blocks(points, points)])
    waiting, names = points.copy(), np.arange(len(points))
    closest, source = np.full(len(points), -np.inf), np.zeros(len(points), int)
    for left in range(len(points) - 1, 0, -1):  # positions from `left` on are in the tree
        cosines = np.minimum(waiting[:left] @ waiting[left], np.minimum(core[:left], core[left]))
        closer = np.flatnonzero(cosines > closest[:left])
        closest[closer], source[closer] = cosines[closer], names[left]
        best = int(closest[:left].argmax())
        for column in (waiting, names, core, closest, source):
            column[[best, left - 1]] = column[[left - 1, best]]
    return source[:-1], names[:-1], np.sqrt(np.maximum(2 - 2 * closest[:-1], 1e-6))


def umap_hdbscan(points: np.ndarray, smallest: int) -> np.ndarray:
    """The recipe of MatRAG's released notebook: UMAP above 500 points, then the leaves of HDBSCAN's tree."""
    from hdbscan import HDBSCAN

    if len(points) < 2 * smallest:
        return np.full(len(points), NOISE)
    if len(points) > 500:
        from umap import UMAP

        layout = UMAP(n_components=min(64, points.shape[1]), metric="cosine", random_state=42, n_jobs=1)
        with warnings.catch_warnings(action="ignore"):
            points = layout.fit_transform(points)
    return HDBSCAN(smallest, min_samples=10, cluster_selection_method="leaf").fit_predict(points)
