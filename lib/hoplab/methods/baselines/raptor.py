"""RAPTOR (Sarthi et al., 2024): cluster, summarise and repeat; then search leaves and summaries together."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from hoplab.corpus.strings import Strings
from hoplab.corpus.text import sentences
from hoplab.corpus.trace import Answer, Hit, Hop, Retrieval, Trace
from hoplab.corpus.types import Passage
from hoplab.index.core import Index
from hoplab.index.flat import top
from hoplab.index.tables import Lists, Part
from hoplab.methods.base import read
from hoplab.methods.baselines.base import FELL_BACK, System, ask_each, chat_model
from hoplab.methods.baselines.facts import pack_strings, read_strings
from hoplab.methods.baselines.summaries import summarise, tokens, within
from hoplab.models.profiles import Profile

DIMENSIONS = 10  # that the vectors are reduced to before they are clustered
MEMBERSHIP = 0.1  # above this probability, a node also joins a cluster other than its likeliest
SAMPLE = 2000  # the most vectors that a mixture is fitted to
COMPONENTS = (2, 4, 8, 16, 32)  # the sizes of mixture that are tried


@dataclass(frozen=True, eq=False)
class Tree:
    """The passages are nodes 0 to n - 1, and summary i is node n + i."""

    summaries: Strings
    vectors: np.ndarray
    children: Lists
    layers: np.ndarray  # of each summary, from 1


@dataclass(frozen=True)
class RAPTOR(System):
    """The collapsed tree. In the ranking, a summary stands for its best passage that is not yet taken."""

    layers: int = 5
    cluster_tokens: int = 3500
    summary_tokens: int = 100
    budget: int = 3500  # tokens of nodes that the reader gets

    STAND_IN = "extractive summaries"

    def prepare(self, index: Index) -> None:
        self.tree(index)

    def __call__(self, index: Index, question: str, k: int) -> Retrieval:
        return self.search(index, question, k)[0]

    def answer(self, index: Index, question: str, k: int, profile: Profile) -> Answer:
        found, nodes = self.search(index, question, k)
        return read(profile, question, found, nodes[: len(within(self.budget, (n.full_text for n in nodes)))])

    def search(self, index: Index, question: str, k: int) -> tuple[Retrieval, list[Passage]]:
        """The ranking, and the nodes that it was made from."""
        tree, query, n = self.tree(index), index.encode_query(question), len(index)
        cosines = np.concatenate([index.vectors @ query, tree.vectors @ query])
        hits: dict[int, Hit] = {}
        nodes, used = [], []
        for node in top(cosines, k + len(tree.summaries)):
            if len(hits) == k:
                break
            rows = [row for row in leaves(tree, node, n) if row not in hits]
            if rows:
                row = max(rows, key=cosines.__getitem__)
                hits[row] = index.hit(row, cosines[node], "stands for a summary" if node >= n else "")
            nodes.append(index.passages[int(node)] if node < n else Passage("", tree.summaries[node - n]))
            used += [int(node)] * bool(node >= n)
        notes = tuple(f"summary: {tree.summaries[node - n]}" for node in used)
        notes = notes or (f"{FELL_BACK}: no summary was among the best nodes",)
        hop = Hop(question, tuple(hits.values()), n, visited=(tuple(used),), notes=notes)
        return Retrieval(hop.hits, Trace((hop,))), nodes

    def tree(self, index: Index) -> Tree:
        chat = chat_model(index.profile)
        settings = {
            "sizes": [self.layers, self.cluster_tokens, self.summary_tokens],
            "by": chat and chat.identity,
        }
        part = index.part("raptor", settings, lambda: self.grow(index))
        return Tree(read_strings(part, "summary"), part["vectors"], Lists.read(part, "child"), part["layers"])

    def grow(self, index: Index) -> Part:
        """Add layers until one has too few nodes to cluster."""
        chat, n = chat_model(index.profile), len(index)
        texts, vectors = [passage.full_text for passage in index.passages], np.asarray(index.vectors)
        openings = [sentences(passage.text)[0] for passage in index.passages]
        children: list[np.ndarray] = []
        layer, layers = np.arange(n), list[int]()

        def summary(members: np.ndarray) -> str:
            central = members[np.argsort(-vectors[members] @ vectors[members].mean(axis=0))]
            extracts = dict.fromkeys(openings[node] for node in central)
            return summarise(chat, [texts[node] for node in central], extracts, self.summary_tokens)

        for height in range(1, self.layers + 1):
            if len(layer) <= DIMENSIONS + 1:
                break
            groups = list(self.clusters(layer, vectors, np.array([tokens(text) for text in texts])))
            written = ask_each("Summarising clusters", summary, groups)
            layer = len(texts) + np.arange(len(groups))
            texts, vectors = texts + written, np.concatenate([vectors, index.encoder.encode(written)])
            openings += [sentences(text)[0] for text in written]
            children, layers = children + groups, layers + [height] * len(groups)
        starts = np.cumsum([0, *map(len, children)])
        links = Lists(starts, np.fromiter(chain(*children), np.int32)).arrays("child")
        return (
            pack_strings("summary", texts[n:])
            | links
            | {"vectors": vectors[n:], "layers": np.array(layers, int)}
        )

    def clusters(self, nodes: np.ndarray, vectors: np.ndarray, sizes: np.ndarray) -> Iterator[np.ndarray]:
        """Soft clusters. The core of one that is too long to summarise is split again."""
        posterior = memberships(vectors[nodes])
        likeliest = posterior.argmax(axis=1)
        for part in np.unique(likeliest):
            core = nodes[likeliest == part]
            if sizes[core].sum() > self.cluster_tokens and DIMENSIONS + 1 < len(core) < len(nodes):
                yield from self.clusters(core, vectors, sizes)
            else:
                yield np.union1d(core, nodes[posterior[:, part] > MEMBERSHIP])


def memberships(vectors: np.ndarray) -> np.ndarray:
    """For each vector, its probability of belonging to each part of a Gaussian mixture that BIC chooses."""
    from sklearn.decomposition import PCA
    from sklearn.mixture import GaussianMixture

    sample = slice(None, None, 1 + len(vectors) // SAMPLE)
    options = {"covariance_type": "diag", "init_params": "k-means++", "tol": 0.02, "random_state": 0}
    with warnings.catch_warnings(action="ignore"):  # identical texts have no variance, and make fewer parts
        axes = PCA(min(DIMENSIONS, *vectors.shape), svd_solver="randomized", iterated_power=2, random_state=0)
        points = axes.fit(vectors[sample]).transform(vectors).astype(float)
        sizes = [size for size in COMPONENTS if size <= max(2, len(vectors) // 8)]
        fitted = [GaussianMixture(size, **options).fit(points[sample]) for size in sizes]
    return min(fitted, key=lambda mixture: mixture.bic(points[sample])).predict_proba(points)


def leaves(tree: Tree, node: int, passages: int) -> list[int]:
    """The passages under a node."""
    nodes = np.array([node])
    while nodes[0] >= passages:
        nodes = np.unique(tree.children.gather(nodes - passages)[1])
    return nodes.tolist()
