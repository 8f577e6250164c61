"""The two steps of the authors' notebook that the paper lacks: chunks, and a funnel in place of a descent."""

from dataclasses import asdict, replace

import numpy as np

from hoplab.corpus.trace import Retrieval, Trace
from hoplab.corpus.types import Passage
from hoplab.index.core import Index
from hoplab.index.dag import Dag, Query, build_for
from hoplab.index.flat import top
from hoplab.index.hierarchy import Layout
from hoplab.methods.base import first_distinct


def cut(text: str, size: int = 100, overlap: int = 20, least: int = 10) -> list[str]:
    """Overlapping runs of words. A last run of fewer than `least` is dropped: the one before holds it."""
    words = text.split()
    starts = range(0, len(words) - least + 1, size - overlap)
    return [" ".join(words[start : start + size]) for start in starts] or [text]


def chunk_index(index: Index) -> tuple[Index, list[int]]:
    """An index of the passages' chunks, encoded without the encoder's prefixes, and each one's passage."""
    return index.view(_index_chunks)


def _index_chunks(index: Index) -> tuple[Index, list[int]]:
    owners: dict[Passage, int] = {}
    for row, passage in enumerate(index.passages):
        for text in cut(passage.text):
            owners.setdefault(Passage(passage.title, text), row)
    bare = index.profile.encoder.replace("#bare", "") + "#bare"
    chunks = Index.build(list(owners), index.profile, index.cluster, encoder=bare)
    return chunks, [owners[chunk] for chunk in chunks.passages]


def chunk_dag(index: Index, layout: Layout) -> Dag:
    """The DAG over the chunks, which is saved with the index of their passages."""
    chunks, _ = chunk_index(index)
    arrays = index.part("chunk-dag", asdict(layout), lambda: build_for(chunks, layout).to_arrays())
    return Dag.from_arrays(arrays)


def as_passages(found: Retrieval, index: Index, owners: list[int], k: int) -> Retrieval:
    """Replace each chunk by the passage it was cut from. A passage counts once, where it first appears."""
    hops = []
    for hop in found.trace.hops:
        whole = tuple(index.hit(owners[hit.row], hit.score, hit.why) for hit in hop.hits)
        hops.append(replace(hop, hits=whole, candidates=tuple((owners[row], s) for row, s in hop.candidates)))
    return Retrieval(first_distinct((hit for hop in hops for hit in hop.hits), k), Trace(tuple(hops)))


def funnel(
    dag: Dag, vectors: np.ndarray, query: Query, beams: tuple[int, ...], least: int
) -> tuple[list[np.ndarray], np.ndarray, bool]:
    """Filter the rows level by level: one stays if a cluster of its own is among that level's best.

    Whenever fewer than `least` remain, a flat search with the cumulative query adds its best. Returns
    the nodes kept at each level, the rows left, and whether a flat search was needed.
    """
    nested = Query(query.vectors @ dag.rotation, query.weights)
    kept, rows, flat = [], np.arange(len(vectors)), False
    for level, beam in zip(dag.levels, beams, strict=True):
        kept.append(top(level.centroids @ nested.at(level.width), beam))
        rows = np.intersect1d(rows, level.below(kept[-1]), assume_unique=True)
        if len(rows) < least:
            rows, flat = np.union1d(rows, top(vectors @ query.vectors[-1], least)), True
    return kept, rows, flat
