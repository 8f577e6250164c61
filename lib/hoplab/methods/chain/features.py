"""What makes a step good. A feature is a function from `Steps` to one number for each step, or one for all."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hoplab.index.mentions import NESTED, OPENING
from hoplab.methods.chain.clues import KINDS, NAME_WORDS, PLAIN_WORDS, SUBJECTS
from hoplab.methods.chain.steps import Steps

Feature = Callable[[Steps], Any]


def _adds(kind: str) -> Feature:
    column = KINDS.index(kind)
    return lambda s: s.new[column]


def _repeats(kind: str) -> Feature:
    column = KINDS.index(kind)
    return lambda s: s.old[column]


# Is the passage near the question in meaning?
MEANING: dict[str, Feature] = {
    "closeness": lambda s: s.closeness,
    "lead over the tenth nearest": lambda s: np.maximum(s.closeness - s.clues.tenth, 0),
}

# Does it hold clues that the chain lacks?
COVERAGE: dict[str, Feature] = {f"adds {kind}": _adds(kind) for kind in KINDS}

# Or only those that the chain has already?
REPETITION: dict[str, Feature] = {f"repeats {k}": _repeats(k) for k in ("name words", "names", "subjects")}

# Does a name join it to the passage before?
LINK: dict[str, Feature] = {
    "linked": lambda s: s.linked,
    "rarity of the bridge": lambda s: s.rarity,
    "rarity of the bridge, squared": lambda s: s.rarity**2,
    "bridge is nested in the last passage": lambda s: s.role_from == NESTED,
    "bridge is nested in the new passage": lambda s: s.role_to == NESTED,
    "bridge comes late in the last passage": lambda s: np.log1p(s.position),
    "linked, and makes progress": lambda s: s.linked * s.progress,
    "linked, but repeats name words": lambda s: s.linked * s.old[NAME_WORDS],
}

# Which of the two passages is about that name?
DIRECTION: dict[str, Feature] = {
    "new passage is about the bridge": lambda s: s.forward,
    "new passage is about a rare bridge": lambda s: s.forward * s.rarity,
    "last passage is about the bridge": lambda s: (s.role_from >= OPENING) * s.rarity,
    "both are about the bridge": lambda s: (s.role_from >= OPENING) & (s.role_to >= OPENING),
}

# Should the chain grow at all, and by a link or by a jump to another subject of the question?
GROWTH: dict[str, Feature] = {
    "progress": lambda s: s.progress,
    "jumps to a subject of the question": lambda s: ~s.linked & (s.new[SUBJECTS] > 0),
    "linked, with subjects still missing": lambda s: s.linked * s.left[SUBJECTS],
    "plain words left": lambda s: s.left[PLAIN_WORDS],
    "length of the question": lambda s: np.log1p(s.clues.length),
    "second passage": lambda s: s.chains.shape[1] == 1,
    "third passage": lambda s: s.chains.shape[1] == 2,
    "fourth passage or later": lambda s: s.chains.shape[1] >= 3,
}

GROUPS = {
    "meaning": MEANING,
    "coverage": COVERAGE,
    "repetition": REPETITION,
    "link": LINK,
    "direction": DIRECTION,
    "growth": GROWTH,
}
FIRST = MEANING | COVERAGE  # the first step has weights of its own
LATER = {name: feature for group in GROUPS.values() for name, feature in group.items()}


def tabulate(features: list[Feature], steps: Steps) -> np.ndarray:
    """One line for each step, and one column for each feature."""
    table = np.empty((len(features), len(steps.rows)), np.float32)
    for column, feature in zip(table, features, strict=True):
        column[:] = feature(steps)
    return table.T
