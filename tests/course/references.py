"""What it takes to prove the checks of the assignment's three functions. No retriever is published."""

import re
from collections import defaultdict

from scipy.stats import binomtest


def my_bridges(question, passage, names):
    def find(name, text):
        return name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)

    found = {name: find(name, passage.text) for name in names if name != passage.title}
    new = [name for name, match in found.items() if match and not find(name, question)]
    return sorted(new, key=lambda name: found[name].start())


def my_fuse(rankings, c):
    scores = defaultdict(float)
    for ranking in rankings:
        for rank, row in enumerate(ranking, 1):
            scores[row] += 1 / (c + rank)
    return sorted(scores, key=lambda row: (-scores[row], row))


def my_sign_test(ours, theirs):
    """By scipy, which is independent of the check and barred to students."""
    wins = [a > b for a, b in zip(ours, theirs, strict=True) if a != b]
    return binomtest(sum(wins), len(wins)).pvalue if wins else 1.0
