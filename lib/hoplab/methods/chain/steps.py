"""The steps by which a chain can grow: along a name that its last passage holds, or back to the question."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hoplab.index.flat import top
from hoplab.index.mentions import OPENING
from hoplab.index.tables import find_sorted
from hoplab.methods.chain.clues import NAME_WORDS, PLAIN_WORDS, ROUGH_WORTH, Clues

NO_BRIDGE = -1
MOST_FOLLOWED = 200  # passages for one name, so that a very common name costs no more than others
LEAST_RARITY = 0.15

# A rough strength for a link, by the name's role at each end. It only shortlists; the fitted weights decide.
_FROM = np.array([0.9, 1.5, 2.0, 2.0], np.float32)
_TO = np.array([0.8, 1.0, 1.8, 2.0], np.float32)


@dataclass(frozen=True, eq=False)
class Steps:
    """Candidate steps, as arrays with one entry each: chain `parent` grows by the passage in `rows`."""

    clues: Clues
    chains: np.ndarray  # the rows of the chains that are being extended, one chain to a line
    parent: np.ndarray
    rows: np.ndarray
    uncovered: np.ndarray  # for each chain and clue, 1 if no passage of the chain holds the clue
    bridge: np.ndarray  # the name that the chain's last passage shares with the new one, or NO_BRIDGE
    rarity: np.ndarray  # of the bridge, or 0
    role_from: np.ndarray  # the bridge's role in the last passage, or -1
    role_to: np.ndarray  # and in the new one
    position: np.ndarray  # how many names come before the bridge in the last passage

    @cached_property
    def last(self) -> np.ndarray:
        """The row of the passage that each step starts from."""
        return self.chains[self.parent, -1]

    @cached_property
    def linked(self) -> np.ndarray:
        return self.bridge != NO_BRIDGE

    @cached_property
    def forward(self) -> np.ndarray:
        """The last passage mentions what the new one is about, as a hyperlink would."""
        return (self.role_to >= OPENING) & (self.role_from < OPENING)

    @cached_property
    def closeness(self) -> np.ndarray:
        return self.clues.closeness(self.rows)

    @cached_property
    def held(self) -> np.ndarray:
        return self.clues.holds(self.rows)

    @cached_property
    def new(self) -> np.ndarray:
        """For each kind of clue, how much the new passage holds that the chain lacked."""
        return self.clues.worth.T @ (self.held * self.uncovered[self.parent]).T

    @cached_property
    def old(self) -> np.ndarray:
        """And how much that the chain had already."""
        return self.clues.worth.T @ self.held.T - self.new

    @cached_property
    def left(self) -> np.ndarray:
        """For each kind of clue, how much the chain lacks before the step."""
        return (self.uncovered @ self.clues.worth)[self.parent].T

    @cached_property
    def progress(self) -> np.ndarray:
        """The share of the question's uncovered words that the step covers."""
        new, left = (kinds[NAME_WORDS] + kinds[PLAIN_WORDS] for kinds in (self.new, self.left))
        return new / np.maximum(left, 0.1)


def first_steps(clues: Clues) -> Steps:
    """From the empty chain to each passage that the question points to."""
    zero = np.zeros(len(clues.pool), np.intp)
    nothing, uncovered = np.empty((1, 0), np.intp), np.ones((1, len(clues.worth)), np.float32)
    return Steps(clues, nothing, zero, clues.pool, uncovered, zero - 1, zero, zero - 1, zero - 1, zero)


def next_steps(clues: Clues, chains: np.ndarray, most: int) -> Steps:
    """The `most` steps from these chains that look best at a glance."""
    links, last, pool = clues.links, chains[:, -1], clues.pool
    uncovered = (clues.holds(chains).max(axis=1, initial=0) == 0).astype(np.float32)

    # The names in each chain's last passage. One that the question gives is a clue, and so no bridge.
    chain, at = links.by_passage.locate(last)
    names = links.by_passage.items[at]
    usable = (links.rarity[names] > LEAST_RARITY) & (find_sorted(clues.asked, names) < 0)
    chain, at, names = chain[usable], at[usable], names[usable]
    rarity, role_from = links.rarity[names], links.roles[at]

    # The passages that hold those names, and then the question's own pool once for every chain.
    name, there = links.by_name.locate(names, MOST_FOLLOWED)
    role_to = links.holder_roles[there]
    parent = np.concatenate([chain[name], np.arange(len(chains)).repeat(len(pool))])
    rows = np.concatenate([links.by_name.items[there], *[pool] * len(chains)])

    glance = (clues.holds(rows) @ (uncovered * (clues.worth @ ROUGH_WORTH)).T)[np.arange(len(rows)), parent]
    glance += 0.25 * clues.closeness(rows)
    glance[: len(name)] += (rarity * _FROM[role_from])[name] * _TO[role_to]
    for members in chains.T:
        glance[members[parent] == rows] = -np.inf
    best = top(glance, most)
    best = best[glance[best] > -np.inf]
    _, strongest = np.unique(parent[best] * len(clues.index) + rows[best], return_index=True)
    best = best[strongest]  # of several ways from one chain to one passage

    by_link = np.flatnonzero(best < len(name))
    link = best[by_link]
    followed = name[link]

    def of_links(values: np.ndarray, otherwise: int) -> np.ndarray:
        column = np.full(len(best), otherwise, values.dtype)
        column[by_link] = values
        return column

    return Steps(
        clues,
        chains,
        parent[best],
        rows[best],
        uncovered,
        bridge=of_links(names[followed], NO_BRIDGE),
        rarity=of_links(rarity[followed], 0),
        role_from=of_links(role_from[followed], -1),
        role_to=of_links(role_to[link], -1),
        position=of_links((at - links.by_passage.starts[last][chain])[followed], 0),
    )
