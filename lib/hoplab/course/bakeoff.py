"""The bake-off: students' retrievers and the kit's methods, on the same questions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hoplab.corpus.types import Question
from hoplab.evaluation.metrics import recall_at
from hoplab.evaluation.outcomes import run_method
from hoplab.evaluation.stats import interval, paired_interval
from hoplab.index.core import Index

K = 5
BASELINE = "dense"
KIT = (BASELINE, "bm25", "matrag", "chain")


def recalls(index: Index, questions: Sequence[Question], method: Any) -> list[float]:
    """A method's Recall@5 on each question, from 0 to 1."""
    outcomes = run_method(index, method, [question.text for question in questions], K, answer=False)
    return recalls_of([outcome.ranking for outcome in outcomes], questions)


def recalls_of(rankings: Sequence[Sequence[str]], questions: Sequence[Question]) -> list[float]:
    """The same from passages' ids. A question that the rankings did not reach scores 0."""
    padded = [*rankings, *[[]] * len(questions)]
    return [recall_at(K, ranking, q.gold) for ranking, q in zip(padded, questions, strict=False)]


def leaderboard(
    index: Index, questions: Sequence[Question], entries: Mapping[str, Sequence[float]]
) -> pd.DataFrame:
    """The entries' recalls beside the kit's, best first, in percent and with 95% bootstrap intervals."""
    kit = {name: recalls(index, questions, name) for name in KIT}
    scores: list[tuple[str, str, Sequence[float]]] = [(name, "kit", own) for name, own in kit.items()]
    scores += [(name, "student", own) for name, own in entries.items()]
    baseline, rows = 100 * np.array(kit[BASELINE]), []
    for name, kind, own in sorted(scores, key=lambda score: -np.mean(score[2])):
        recall, gain = interval(100 * np.array(own)), paired_interval(100 * np.array(own), baseline)
        rows.append(
            {
                "retriever": name,
                "by": kind,
                f"Recall@{K}": recall.as_text(),
                f"gain over {BASELINE}": gain.as_text(signed=True),
            }
        )
    return pd.DataFrame(rows)
