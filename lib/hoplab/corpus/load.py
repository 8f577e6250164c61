"""The two front doors: passages from any source, and questions from any source."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from hoplab.corpus import benchmarks
from hoplab.corpus.collection import Corpus
from hoplab.corpus.types import Dataset, Passage
from hoplab.errors import HoplabError

FULL_CORPORA = {f"{name}-full": name for name in benchmarks.BENCHMARKS}


def load_corpus(source: Any, data: str | Path | None = None) -> Corpus:
    """The passages of a file, a folder, a list, a data frame, a `datasets` object, or a named corpus.

    The names are teaching, hotpotqa, 2wiki and musique, and for Hi-Q's full corpora hotpotqa-full, 2wiki-full
    and musique-full. Write "./teaching" for a folder of that name.
    """
    if isinstance(source, Corpus):
        return source
    if isinstance(source, Dataset):
        return Corpus.of(source.passages)
    if isinstance(source, str) and source in FULL_CORPORA:
        return benchmarks.full_corpus(FULL_CORPORA[source])
    if isinstance(source, str) and source in benchmarks.FILES:
        return Corpus.of(benchmarks.pooled_corpus(source, data))
    if isinstance(source, list | tuple) and all(isinstance(item, Passage) for item in source):
        return Corpus.of(source)
    from hoplab.corpus.documents import read_documents

    return Corpus.of(read_documents(source))


def load_dataset(
    source: Any, split: str = "test", data: str | Path | None = None, corpus: Any = None
) -> Dataset:
    """A named benchmark, a question file in a benchmark's layout, or your own questions about `corpus`.

    Given with a benchmark, `corpus` replaces its passages.
    """
    dataset = source if isinstance(source, Dataset) else _benchmark(source, split, data)
    if corpus is None:
        if dataset is None:
            raise HoplabError(
                "These questions bring no passages. Name the documents with --corpus (corpus=...)."
            )
        return dataset
    passages = load_corpus(corpus, data)
    if dataset is None:
        from hoplab.corpus.documents import read_questions

        name = Path(source).stem if isinstance(source, str | Path) else "questions"
        return Dataset(name, passages, read_questions(source, passages))
    if dataset.name == "hotpotqa":
        dataset = _match_gold_by_title(dataset, passages)
    return replace(dataset, passages=passages)


def _benchmark(source: Any, split: str, data: str | Path | None) -> Dataset | None:
    if isinstance(source, str) and source in benchmarks.FILES:
        return benchmarks.load_benchmark(source, split, data)
    if not isinstance(source, str | Path):
        return None
    path = Path(source).expanduser()
    if not path.is_file():
        names = ", ".join(["teaching", *benchmarks.BENCHMARKS])
        raise HoplabError(f"{source} is neither a question file nor one of: {names}.")
    if split != "test":
        raise HoplabError(f"A question file has no split {split!r}: only named data sets have splits.")
    records = benchmarks.read_records(path) if path.suffix.lower() in (".json", ".jsonl") else []
    return benchmarks.load_question_file(path, records) if benchmarks.holds_benchmark(records) else None


def _match_gold_by_title(dataset: Dataset, corpus: Corpus) -> Dataset:
    """Wikipedia has one lead section to a title, but the full corpus's copy may be spelled differently."""
    lost = {
        i for question in dataset.questions for group in question.gold for i in group if i not in corpus.rows
    }
    old = {passage.title: passage.id for passage in dataset.passages if passage.id in lost}
    namesakes = [passage for passage in corpus if passage.title in old] if old else []
    counts = Counter(passage.title for passage in namesakes)
    new = {old[passage.title]: passage.id for passage in namesakes if counts[passage.title] == 1}
    questions = [
        replace(question, gold=tuple(frozenset(new.get(i, i) for i in group) for group in question.gold))
        for question in dataset.questions
    ]
    return replace(dataset, questions=questions)
