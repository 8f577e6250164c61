"""Everything about MatRAG that a paper, a notebook or an ablation varies. The defaults are our own."""

from dataclasses import dataclass, fields

from hoplab.errors import HoplabError
from hoplab.index.dag import BEAM, SHORTLIST
from hoplab.index.hierarchy import Layout


@dataclass(frozen=True, kw_only=True)
class Settings(Layout):
    """Those of the hierarchy's `Layout`, and those of the search."""

    # Which passages a hop looks at
    hierarchy: bool = True  # False scores every passage: the loop alone
    beam: int | tuple[int, ...] = BEAM  # nodes kept at every level, or at each; 1 is greedy
    share: float | None = 0.25  # the most of the corpus that a hop's clusters may hold
    shortlist: int | None = 2 * SHORTLIST  # of more passages than this, sketches pick which to score
    linked: int = 256  # the most passages added because they name a followed entity, rarest entity first
    pool: int | None = None  # only so many of the most similar go on to be scored by their entities
    chunks: bool = False  # search runs of 100 words, encoded without prefixes, in place of passages

    # How it scores them
    alpha: float = 0.75  # the weight of similarity; entity overlap has the rest
    rescale: bool = True  # divide cosines by the passages' typical distance, so one alpha suits any encoder
    beta: float | str = "adaptive"  # the question's weight: a number, "adaptive" or "additive"
    pull: float | None = -0.15  # of the retrieved vectors on the cumulative query; None encodes its text
    overlap: str = "seen"  # with all entities "seen", the same "later" than hop 1, or the "frontier"
    subject: float = 1.2  # added to the overlap of a passage that opens with one of them, times its rarity

    # How many it takes, and when the loop ends
    budget: int | None = None  # the paper's K; None means 10, or k if that is more
    max_hop: int | None = 1  # the most passages that a hop takes
    persist: bool = True  # go on when the frontier is empty or the clusters have run dry

    def __post_init__(self) -> None:
        super().__post_init__()
        counts = (*self.beams, self.shortlist, self.pool, self.budget, self.max_hop)
        beta = self.beta in ("adaptive", "additive") if isinstance(self.beta, str) else 0 <= self.beta <= 1
        rules = {
            "alpha must be from 0 to 1": 0 <= self.alpha <= 1,
            "beta must be from 0 to 1, 'adaptive' or 'additive'": beta,
            "overlap must be 'frontier', 'seen' or 'later'": self.overlap in ("frontier", "seen", "later"),
            "subject and linked must not be negative": min(self.subject, self.linked) >= 0,
            "share must be above 0 and at most 1": self.share is None or 0 < self.share <= 1,
            "beam must be one number, or one for each width": len(self.beams) == len(self.widths),
            "beam, shortlist, pool, budget and max_hop must be whole numbers, at least 1": all(
                count is None or (hasattr(count, "__index__") and count >= 1) for count in counts
            ),
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise HoplabError(f"MatRAG's {broken[0]}.")

    @property
    def beams(self) -> tuple[int, ...]:
        return self.beam if isinstance(self.beam, tuple) else (self.beam,) * len(self.widths)

    @property
    def layout(self) -> Layout:
        return Layout(**{field.name: getattr(self, field.name) for field in fields(Layout)})
