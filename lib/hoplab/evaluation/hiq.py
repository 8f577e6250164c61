"""Calibrate Hi-Q's trigger for a reader: `python -m hoplab.evaluation.hiq fit --out FILE [DATASET ...]`."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hoplab.corpus.benchmarks import BENCHMARKS, FILES
from hoplab.corpus.load import load_dataset
from hoplab.corpus.trace import Hit, Node
from hoplab.corpus.types import Question
from hoplab.errors import HoplabError
from hoplab.evaluation.hiq_trigger import is_right, tree_of, withholding
from hoplab.files import fingerprint, refuse_to_replace
from hoplab.index.core import Index
from hoplab.methods.hiq import SLOT, Calibration, HiQ
from hoplab.methods.hiq.trigger import features, question_features
from hoplab.models.profiles import choose_profile
from hoplab.models.reader import Reading, load_reader
from hoplab.progress import progress

WITHHOLD_EVERY = 3  # every third labelled node is read again without its gold passages


@dataclass(frozen=True)
class Example:
    """One reading, and whether its guess was wrong."""

    query: str
    hits: tuple[Hit, ...]
    reading: Reading
    wrong: bool


def calibrate(
    datasets: Sequence[Any] = tuple(BENCHMARKS),
    retrievers: Sequence[Any] = ("dense",),
    limit: int | None = 60,
    corpus: Any = None,
    **models: Any,
) -> Calibration:
    """Fit on the first `limit` validation questions of each data set, or on files of your own questions."""
    profile, labelled, ids = choose_profile(**models), [], []
    for source in datasets:
        named = source in FILES  # a file of one's own has no splits, and its ids may recur in another file
        dataset = load_dataset(source, "validation" if named else "test", corpus=corpus)
        index, questions = Index.unbuilt(dataset, profile), dataset.questions[:limit]
        ids += [question.id if named else fingerprint(question.text) for question in questions]
        for retriever in retrievers:
            labelled += examples(index, questions, HiQ(retriever))
    return fit(labelled, profile.reader, ids)


def examples(index: Index, questions: Sequence[Question], method: HiQ) -> list[Example]:
    """Expand each question fully, and label the nodes whose right answer is known.

    Benchmark questions all have an answer in the corpus, and users' questions do not. So some nodes are
    read a second time with the gold passages withheld.
    """
    eager = replace(method, trigger="abstention", needless_split_cost=0.0, calibration=None)
    reader = load_reader(index.profile.reader, index.profile.device)
    nodes = [
        (question, node, answers)
        for question in progress("expanding", [question for question in questions if question.answers])
        for node, answers in _labelled(
            tree_of(index, question, eager), question.answers, _bridges(index, question)
        )
    ]
    asked = [(node.query, node.hits, answers) for _, node, answers in nodes]
    for question, node, answers in nodes[::WITHHOLD_EVERY]:
        hits = withholding(question, method.retriever)(index, node.query, method.passages).hits
        asked.append((node.query, hits, answers))
    readings = [
        reader.read(query, [hit.passage for hit in hits]) for query, hits, _ in progress("reading", asked)
    ]
    return [
        Example(query, hits, reading, not is_right(reading.text, answers))
        for (query, hits, answers), reading in zip(asked, readings, strict=True)
    ]


def _bridges(index: Index, question: Question) -> list[str]:
    """What a prerequisite may rightly answer: a gold step's answer, or a gold title not in the question."""
    rows = [index.passages.rows.get(id) for piece in question.gold for id in sorted(piece)]
    titles = [index.passages[row].title.partition(" (")[0] for row in rows if row is not None]
    unnamed = [title for title in titles if title.lower() not in question.text.lower()]
    return [step.answer for step in question.steps[:-1]] or unnamed


def _labelled(
    node: Node, answers: Sequence[str], bridges: Sequence[str]
) -> Iterator[tuple[Node, Sequence[str]]]:
    """Each node with its right answers. A dependent question counts only if it was given a right answer."""
    if answers:
        yield node, answers
    if node.children:
        first, second = node.children
        bridged = SLOT in second.question
        yield from _labelled(first, bridges if bridged else (), bridges)
        if not bridged:
            yield from _labelled(second, (), bridges)
        elif any(
            is_right(bridge, [name]) for bridge in bridges for name in _guesses(first) if name in second.query
        ):
            yield from _labelled(second, answers, bridges)


def _guesses(node: Node) -> list[str]:
    return [node.guess, *(guess for child in node.children for guess in _guesses(child))]


def fit(labelled: Sequence[Example], reader: str, ids: Sequence[str]) -> Calibration:
    """Two logistic regressions of "the guess was wrong": with the evidence, and on the question alone."""
    wrong = [example.wrong for example in labelled]
    if len(set(wrong)) < 2:
        raise HoplabError("Calibrating needs both right and wrong guesses. Give more questions with answers.")
    evidence = _weights([features(one.query, one.hits, one.reading) for one in labelled], wrong)
    router = _weights([question_features(one.query) for one in labelled], wrong)
    return Calibration(reader, evidence, router, sorted(ids))


def _weights(rows: Sequence[dict[str, float]], labels: Sequence[bool]) -> dict[str, float]:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(fit_intercept=False, max_iter=1000)  # "bias" is one of the features
    model.fit([[float(value) for value in row.values()] for row in rows], labels)
    return {name: round(float(weight), 3) for name, weight in zip(rows[0], model.coef_[0], strict=True)}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m hoplab.evaluation.hiq", description=calibrate.__doc__)
    parser.add_argument("command", choices=["fit"])
    parser.add_argument("datasets", nargs="*", default=[*BENCHMARKS], help="names, or files of questions")
    parser.add_argument("--out", required=True, help="the JSON file to write")
    parser.add_argument("--retriever", action="append", help="may be repeated (default: dense)")
    parser.add_argument("--limit", type=int, default=60, help="questions from each data set")
    parser.add_argument("--corpus", help="the documents that a file of questions is about")
    for option in ("--profile", "--reader", "--planner", "--device"):
        parser.add_argument(option, default=argparse.SUPPRESS)
    options = vars(parser.parse_intermixed_args(arguments))
    del options["command"]
    out, retrievers = options.pop("out"), options.pop("retriever") or ["dense"]
    try:
        refuse_to_replace([*options["datasets"], options["corpus"]], out)
        calibrate(retrievers=retrievers, **options).save(out)
    except (HoplabError, OSError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
