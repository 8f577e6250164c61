"""Measuring Hi-Q's trigger against gold labels: its mistakes, its refusals, and what its splits find."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import mean

from hoplab.api import ask
from hoplab.corpus.trace import Hit, Node, Retrieval
from hoplab.corpus.types import Question
from hoplab.evaluation.metrics import f1, recall_at
from hoplab.index.core import Index
from hoplab.methods.hiq import HiQ
from hoplab.methods.hiq.trigger import estimator
from hoplab.methods.registry import resolve
from hoplab.models.reader import load_reader
from hoplab.progress import progress

RIGHT = 0.5  # a guess is right above this F1, which "River Carra" scores for "River Ormet"


def tree_of(index: Index, question: Question, method: HiQ) -> Node:
    tree = ask(index, question.text, method).trace.tree
    assert tree is not None
    return tree


def is_right(guess: str, answers: Sequence[str]) -> bool:
    return bool(answers) and f1(guess, answers, False) > RIGHT


def withholding(question: Question, retriever: object) -> Callable[[Index, str, int], Retrieval]:
    """The retriever, as if the question's gold passages were not in the corpus."""
    gold = frozenset().union(*question.gold)

    def search(index: Index, query: str, k: int) -> Retrieval:
        hits = resolve(retriever)(index, query, k + len(gold)).hits
        return Retrieval(tuple(hit for hit in hits if hit.passage.id not in gold)[:k])

    return search


def error_rates(
    index: Index, questions: Sequence[Question], method: HiQ
) -> dict[str, dict[str, float | None]]:
    """Each trigger's mistakes at the root, as in the paper's Table 5.

    A false rejection expands although all gold passages were retrieved; a false acceptance stops although
    some were not. A small reader can fail on complete evidence, so we also count by its guess.
    """
    reader = load_reader(index.profile.reader, index.profile.device)
    roots = [
        tree_of(index, question, replace(method, max_depth=0)) for question in progress("roots", questions)
    ]
    readings = [reader.read(root.query, [hit.passage for hit in root.hits]) for root in roots]
    complete = [_has_all(question, root.hits) for question, root in zip(questions, roots, strict=True)]
    right = [is_right(root.guess, question.answers) for question, root in zip(questions, roots, strict=True)]
    rates = {}
    for trigger in dict.fromkeys(["abstention", "router", method.trigger]):
        doubt = estimator(trigger, method.calibration, reader.name)
        doubts = [
            doubt(root.query, root.hits, reading) for root, reading in zip(roots, readings, strict=True)
        ]
        rejects = [value >= method.threshold for value in doubts]
        accepts = [not rejected for rejected in rejects]
        rates[trigger] = {
            "false rejections": _share(rejects, complete, True),
            "false acceptances": _share(accepts, complete, False),
            "right guesses rejected": _share(rejects, right, True),
            "wrong guesses accepted": _share(accepts, right, False),
            "Brier score": mean((value - (not was)) ** 2 for value, was in zip(doubts, right, strict=True)),
        }
    return rates


def refusals(
    index: Index, questions: Sequence[Question], method: HiQ, withheld: int | None = None
) -> dict[str, float | None]:
    """How often `ask` declines to answer: when it is right, when it is wrong, and when the gold passages
    are withheld, which is tried on the first `withheld` questions."""
    answers = [ask(index, question.text, method) for question in progress("answering", questions)]
    right = [
        is_right(answer.guess, question.answers) for question, answer in zip(questions, answers, strict=True)
    ]
    declined = [not answer.answered for answer in answers]
    blind = [
        ask(index, question.text, replace(method, retriever=withholding(question, method.retriever)))
        for question in progress("withholding", questions[:withheld])
    ]
    return {
        "right": _share(declined, right, True),
        "wrong": _share(declined, right, False),
        "gold withheld": mean(not answer.answered for answer in blind),
    }


def coverage(index: Index, questions: Sequence[Question], method: HiQ) -> dict[str, float]:
    """The paper's Table 3: of the questions that were split, the share with all their gold passages."""
    rows = []
    for question in progress("answering", questions):
        if (tree := tree_of(index, question, method)).children:
            union = sorted((hit for leaf in _leaves(tree) for hit in leaf.hits), key=lambda hit: -hit.score)
            best = list({hit.row: hit for hit in union}.values())[:5]
            rows.append([_has_all(question, hits) for hits in (tree.hits[:5], best, union)])
    names = ("root's top 5", "leaves' top 5", "leaves' union")
    return {"split": len(rows)} | dict(zip(names, map(mean, zip(*rows, strict=True)), strict=False))


def _leaves(node: Node) -> list[Node]:
    return [leaf for child in node.children for leaf in _leaves(child)] or [node]


def _has_all(question: Question, hits: Sequence[Hit]) -> bool:
    ranking = [hit.passage.id for hit in hits]
    return (
        bool(question.gold) and question.answerable and recall_at(len(ranking), ranking, question.gold) == 1
    )


def _share(events: Sequence[bool], groups: Sequence[bool], group: bool) -> float | None:
    within = [event for event, its in zip(events, groups, strict=True) if its == group]
    return mean(within) if within else None
