"""What a hop asks of the entity table: which names a passage holds, and which passages hold a name."""

import numpy as np

from hoplab.index.core import Index
from hoplab.index.entities import entity_table
from hoplab.index.hierarchy import distinct
from hoplab.methods.matrag.steps import jaccard, rarity


def entities_of(index: Index, rows: list[int]) -> set[str]:
    """All that these passages name."""
    return {name for row in rows for name in entity_table(index).names(row)}


def naming(index: Index, names: set[str], limit: int) -> np.ndarray:
    """The passages that name the rarest of these entities, for as many entities as fit in `limit`."""
    table = entity_table(index)
    entities = np.sort(table.ids(names))
    entities = entities[np.argsort(table.by_entity.sizes(entities), kind="stable")]
    return distinct(table.by_entity.gather(entities[table.by_entity.sizes(entities).cumsum() <= limit])[1])


def overlaps(index: Index, rows: np.ndarray, names: set[str], subject: float = 0) -> np.ndarray:
    """The Jaccard overlap of each passage's entities with `names`, which need not occur in the corpus.

    A passage's first entity, usually its title, is what it is about. If that is among the names, the
    passage gains `subject` times the entity's rarity.
    """
    table = entity_table(index)
    owners, entities = table.by_passage.gather(rows)
    sizes = table.by_passage.sizes(rows)
    named = np.isin(entities, table.ids(names))
    overlap = jaccard(np.bincount(owners[named], minlength=len(rows)), len(names), sizes)
    firsts = (sizes.cumsum() - sizes)[sizes > 0]
    firsts = firsts[named[firsts]]
    overlap[owners[firsts]] += subject * rarity(table.by_entity.sizes(entities[firsts]), len(index))
    return overlap


def why(index: Index, row: int, followed: set[str]) -> str:
    """What the trace says of a passage that a hop took."""
    shared = [name for name in entity_table(index).names(row) if name in followed]
    return f"mentions {', '.join(shared[:3])}" if shared else "similar to the query"
