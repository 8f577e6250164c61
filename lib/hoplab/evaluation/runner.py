"""`evaluate`: run methods on a data set's questions and score them against its gold labels."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from hoplab.api import for_call
from hoplab.corpus.benchmarks import fitted_ids
from hoplab.corpus.load import load_dataset
from hoplab.corpus.types import Dataset, Question
from hoplab.errors import HoplabError
from hoplab.evaluation.metrics import exact_match, f1, recall_at
from hoplab.evaluation.outcomes import Outcome, run_method
from hoplab.evaluation.report import Report
from hoplab.files import fingerprint
from hoplab.index.core import Index
from hoplab.methods.registry import label, resolve, table_label
from hoplab.models.profiles import Profile

DEFAULT_METHODS = ("dense", "matrag", "chain")
CONTROLS = ("closed-book", "gold-passages")  # methods that mean something only in an evaluation


def evaluate(
    dataset: Any,
    methods: Any = DEFAULT_METHODS,
    *,
    split: str = "test",
    limit: int | None = None,
    retrieval_only: bool = False,
    k: int = 5,
    corpus: Any = None,
    index: Index | None = None,
    data: str | Path | None = None,
    profile: str | Profile | None = None,
    resume: bool = True,
    cluster: str | None = None,
    **models: Any,
) -> Report:
    """Score methods on the same questions. Differences are taken against the first method.

    `dataset`, `split`, `data` and `corpus` are those of `load_dataset`; `index` saves building one.
    `methods` is a list, or a dict from labels to methods. `limit` keeps the first questions only.
    The list may name the controls "closed-book" and "gold-passages".
    `cluster` is the address of a Ray cluster, whose workers then encode the corpus and run the questions.
    """
    labelled = _labelled(methods)
    if limit is not None and limit < 1:
        raise HoplabError(f"The limit is a number of questions, at least 1, not {limit}.")
    if k < 5:
        raise HoplabError(f"Recall@5 needs at least 5 passages, so k cannot be {k}.")
    loaded = load_dataset(dataset, split, data, index.passages if index and corpus is None else corpus)
    index = (
        for_call(index, profile, **models)
        if index
        else Index.unbuilt(loaded, profile or "laptop", cluster, **models)
    )
    labelled = {name: _control(method, loaded.questions) for name, method in labelled.items()}
    labelled = {table_label(name, method, index.profile): method for name, method in labelled.items()}
    questions, notes = held_out(loaded.questions, labelled, split)
    questions = questions[:limit]
    if not questions:
        raise HoplabError(f"{loaded.name} holds no questions.")
    answer = not retrieval_only and any(q.answers or not q.answerable for q in questions)
    notes += gaps(questions, index, retrieval_only)

    results = {}
    for name, method in labelled.items():
        outcomes = run_method(index, method, [q.text for q in questions], k, answer, resume, cluster)
        rows = [score(q, outcome, loaded.yes_no_rule) for q, outcome in zip(questions, outcomes, strict=True)]
        columns = dict.fromkeys(column for row in rows for column in row)
        results[name] = {column: [row.get(column) for row in rows] for column in columns}
    about = _about(loaded, questions, index) | {"split": split, "k": k, "notes": notes}
    return Report(about, [q.id for q in questions], [q.kind for q in questions], results)


def score(question: Question, outcome: Outcome, yes_no_rule: bool) -> dict[str, float]:
    """Every metric that the question's labels allow. One that they do not allow is absent, never 0."""
    scores = {}
    if question.gold and question.answerable:
        scores["recall@2"] = recall_at(2, outcome.ranking, question.gold)
        scores["recall@5"] = recall_at(5, outcome.ranking, question.gold)
        scores["all_gold@5"] = float(scores["recall@5"] == 1)
    if outcome.guess is not None and question.answers:
        scores["em"] = exact_match(outcome.guess, question.answers)
        scores["f1"] = f1(outcome.guess, question.answers, yes_no_rule)
        scores["answered"] = float(outcome.answered)
    if outcome.guess is not None and not question.answerable:
        scores["declined"] = float(not outcome.answered)
    return scores | outcome.costs


def _labelled(methods: Any) -> dict[str, Any]:
    if isinstance(methods, Mapping):
        labelled = dict(methods)
    else:
        labelled = {}
        for method in methods if isinstance(methods, list | tuple) else [methods]:
            name = label(method)
            labelled[f"{name} #{len(labelled) + 1}" if name in labelled else name] = method
    if not [resolve(_control(method, ())) for method in labelled.values()]:
        raise HoplabError("Name at least one method to evaluate.")
    return labelled


def _control(method: Any, questions: Sequence[Question]) -> Any:
    """The control of that name, or else the method itself. This is the one way in for gold passages."""
    if method not in CONTROLS:
        return method
    from hoplab.methods.baselines.controls import ClosedBook, GoldPassages

    if method == "closed-book":
        return ClosedBook()
    return GoldPassages({" ".join(q.text.split()): [min(ids) for ids in q.gold if ids] for q in questions})


def held_out(
    questions: Sequence[Question], methods: dict[str, Any], split: str
) -> tuple[list[Question], list[str]]:
    """Leave out the questions that something was fitted on, unless those are what was asked for."""
    fitted = fitted_ids().union(*(getattr(resolve(method), "fitted_on", ()) for method in methods.values()))
    fresh = [q for q in questions if q.id not in fitted and fingerprint(q.text) not in fitted]
    if split == "validation" or not fresh:
        note = "Weights or settings were chosen on these questions, so scores are optimistic."
        return list(questions), [note]
    if dropped := len(questions) - len(fresh):
        return fresh, [f"Left out, as weights or settings were chosen on them: {dropped} of the questions."]
    return fresh, []


def gaps(questions: Sequence[Question], index: Index, retrieval_only: bool) -> list[str]:
    """What the labels or the corpus lack, and what that does to the scores."""
    answerable = [q for q in questions if q.answerable]
    lost = [q.id for q in answerable for piece in q.gold if not any(i in index.passages.rows for i in piece)]
    no_answer = 0 if retrieval_only else sum(not q.answers for q in answerable)
    counts = {
        "Gold passages missing from the corpus, counted as not found": len(lost),
        "Questions with no supporting passage, left out of recall": sum(not q.gold for q in answerable),
        "Questions with no answer, left out of EM and F1": no_answer,
        "Unanswerable questions, scored only on whether they are declined": len(questions) - len(answerable),
    }
    notes = [f"{what}: {count}." for what, count in counts.items() if count]
    if lost:
        notes[0] += f" The first belongs to question {lost[0]}."
    return notes


def _about(dataset: Dataset, questions: Sequence[Question], index: Index) -> dict[str, Any]:
    labels = [(q.id, q.text, q.answers, [sorted(piece) for piece in q.gold]) for q in questions]
    return {
        "dataset": dataset.name,
        "passages": len(index),
        "corpus_checksum": index.passages.checksum,
        "questions_checksum": fingerprint(labels),
        "yes_no_rule": dataset.yes_no_rule,
        "models": asdict(index.profile),
    }
