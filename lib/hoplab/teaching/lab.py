"""What a lesson works on: a data set and its index, and our stored results on the real benchmarks."""

import os
import textwrap
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from IPython.display import display

from hoplab.corpus.load import load_dataset
from hoplab.corpus.types import Dataset, Question
from hoplab.evaluation.records import load_record
from hoplab.evaluation.report import Report
from hoplab.index.core import Index
from hoplab.teaching.palette import RED
from hoplab.teaching.shown import note
from hoplab.teaching.widgets import Control, choice


@dataclass(frozen=True, repr=False, eq=False)
class Lab:
    """A data set's validation questions, and the index of its passages."""

    dataset: Dataset
    index: Index
    most_questions: int = 100  # enough to see an effect, and few enough to keep every cell quick

    def __repr__(self) -> str:
        size = f"{len(self.index):,} passages, {len(self.questions)} questions"
        return f"{self.dataset.name}: {size}, encoded by {self.index.encoder.name}"

    @cached_property
    def questions(self) -> list[Question]:
        """The answerable questions whose evidence is all in the corpus, thinned evenly if there are many."""
        usable = [q for q in self.dataset.questions if q.answerable and q.gold]
        usable = [q for q in usable if len(self.gold_rows(q)) == len(q.gold)]
        places = np.linspace(0, len(usable) - 1, min(len(usable), self.most_questions))
        return [usable[round(place)] for place in places]

    @cached_property
    def query_vectors(self) -> np.ndarray:
        """One row for each of `questions`."""
        return np.stack([self.index.encode_query(question.text) for question in self.questions])

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {passage.id: row for row, passage in enumerate(self.index.passages)}

    def gold_rows(self, question: Question) -> list[int]:
        """The index's row for each of the question's gold passages."""
        held = [[self._rows[id] for id in ids if id in self._rows] for ids in question.gold]
        return [min(rows) for rows in held if rows]

    def gold_ranks(self, question: Question) -> list[int]:
        """Where flat search ranks each gold passage, counting from 1."""
        scores = self.index.vectors @ self.index.encode_query(question.text)
        return [1 + int((scores > scores[row]).sum()) for row in self.gold_rows(question)]

    def recall(self, rankings: Any, k: int = 5) -> float:
        """Mean Recall@k in percent, given one ranking of rows for each of `questions`."""
        pairs = zip(self.questions, rankings, strict=True)
        return float(100 * np.mean([np.isin(self.gold_rows(q), list(rows)[:k]).mean() for q, rows in pairs]))

    @cached_property
    def example(self) -> Question:
        """The running example: two hops, of which flat search finds the first and misses the second."""
        for question in self.questions:
            ranks = sorted(self.gold_ranks(question))
            if len(ranks) == 2 and ranks[0] == 1 and ranks[1] > 20:
                return question
        return self.questions[0]

    def question_menu(self) -> Control:
        """A widget's menu of a dozen questions, which starts at the running example."""
        questions = [self.example, *(q for q in self.questions if q != self.example)][:12]
        return choice("question", {textwrap.shorten(q.text, 110, placeholder=" …"): q for q in questions})

    def claim(self, holds: object, words: str) -> None:
        """Check a statement that the lesson's text makes. Silent if it is true of this run.

        With other data or models it may be false, and the reader is told. HOPLAB_STRICT=1 raises instead.
        """
        if not holds and os.environ.get("HOPLAB_STRICT") == "1":
            raise AssertionError(f"The lesson's text is wrong: {words}")
        if not holds:
            display(note(f"The text says that {words}. Can you see why not?", "This run differs.", RED))


@cache
def start(dataset: str = "teaching", profile: str = "laptop") -> Lab:
    """Load and index "teaching", "hotpotqa", "2wiki" or "musique". Each passage is encoded only once."""
    data = load_dataset(dataset, split="validation")
    return Lab(data, Index.build(data.passages, profile=profile))


def stored(name: str) -> dict[str, Any]:
    """The measurements in data/results/NAME.json, written by a script in benchmarks/."""
    return load_record(name)


def stored_report(name: str) -> Report:
    """The evaluation in data/results/NAME.json, written by `hoplab evaluate --save`."""
    return Report.load(name)
