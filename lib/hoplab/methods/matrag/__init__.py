"""MatRAG (Bonifazi and others, 2026): hops through a cluster hierarchy, budgeted by named entities.

Start at `MatRAG.loop` in method.py. Each hop goes through `reach` (the descent) and `hop` (the scoring).

    steps.py             the formulas of a hop
    entities.py          a passage's overlap with the frontier
    settings.py          all that can be varied
    released.py          what only the authors' notebook does
    index/hierarchy.py   building the DAG, with index/nesting.py and index/clustering.py
    index/dag.py         `descend`

There is one implementation and three presets. An ablation is `dataclasses.replace(PAPER, parents=3)`.
"""

from hoplab.methods.matrag.method import MatRAG

__all__ = ["MATRAG", "PAPER", "RELEASED", "MatRAG"]

MATRAG = MatRAG()
"""Our settings, chosen on validation questions."""

PAPER = MatRAG(
    widths=(64, 128, 256, 512),
    clusterer="hdbscan",
    parents=2,
    beam=1,
    share=None,
    shortlist=None,
    linked=0,
    alpha=0.5,
    rescale=False,
    beta="adaptive",
    overlap="frontier",
    subject=0,
    pull=None,
    max_hop=None,
    persist=False,
)
"""The algorithm as published. docs/matrag.md lists the choices that the paper leaves open."""

RELEASED = MatRAG(
    chunks=True,
    widths=(64, 128, 256, 512, 768),
    clusterer="umap-hdbscan",
    stacked=False,
    parents=2,
    beam=(8, 16, 32, 64, 128),
    pool=128,
    linked=0,
    alpha=0.5,
    rescale=False,
    beta="additive",
    overlap="later",
    subject=0,
    pull=None,
    max_hop=None,
    persist=True,
)
"""The algorithm as the authors' notebook runs it."""
