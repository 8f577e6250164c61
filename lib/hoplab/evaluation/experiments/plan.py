"""The choices of one run, and the jobs that an experiment comes to under them."""

import random
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from hoplab.corpus.benchmarks import BENCHMARKS, FILES
from hoplab.corpus.collection import Corpus
from hoplab.corpus.load import load_dataset
from hoplab.corpus.types import Dataset, Question
from hoplab.errors import HoplabError
from hoplab.evaluation.experiments.corpora import enlarged
from hoplab.evaluation.experiments.design import MEASURES, Clustering, Experiment, Row
from hoplab.evaluation.runner import gaps, held_out
from hoplab.index.core import Index
from hoplab.methods.registry import resolve
from hoplab.models.profiles import PROFILES, ROLES, Profile

ANSWERS = 100
TIMED = 30  # questions
TIMED_ON = "2wiki"  # the smallest corpus
READING = ("answers", "context", "coverage", "errors", "response_time")
TIMINGS = ("response_time", "index_time")
WHOLE_CORPUS = ("clusters", "index_time")


@dataclass(frozen=True)
class Plan:
    """The options of `reproduce`, which docs/reproduce.md describes."""

    profile: Profile = PROFILES["laptop"]
    datasets: Sequence[Any] = ()
    methods: Sequence[str] = ()
    split: str | None = None
    limit: int | None = None
    answers: int | None = None
    samples: int = 1
    seed: int | None = None
    retrieval_only: bool = False
    timings: bool = True
    corpus: str | Path | None = None
    data: str | Path | None = None
    resume: bool = True

    def __post_init__(self) -> None:
        for name in ("limit", "answers", "samples"):
            if (count := getattr(self, name)) is not None and not (isinstance(count, int) and count >= 1):
                raise HoplabError(f"{name} is a whole number of at least 1, not {count!r}.")
        if self.samples > 1 and not self.limit:
            raise HoplabError("Several samples need a size. Give it with --limit (limit=...).")

    @property
    def in_full(self) -> bool:
        """With a paper's profile, every measure is taken on every benchmark, as the paper does."""
        return self.profile.name.startswith("paper-")

    @property
    def large_corpus(self) -> str | Path | None:
        return self.corpus or ("full" if self.profile.name == "paper-hiq" else None)

    @cached_property
    def _loaded(self) -> dict[tuple[Any, str], Dataset]:
        return {}

    def dataset(self, source: Any, split: str) -> Dataset:
        """Read and packed once, for all the experiments of this run."""
        key = (id(source) if isinstance(source, Dataset) else source, split)
        if key not in self._loaded:
            found = load_dataset(source, split, self.data)
            self._loaded[key] = replace(found, name=_short(found.name), passages=Corpus.of(found.passages))
        return self._loaded[key]

    def command(self, experiment: Experiment) -> str:
        """The command line that repeats this run. It names no folder of this machine."""
        words = ["hoplab", "reproduce", experiment.name]
        words += [f"--profile={self.profile.name}"] * (self.profile.name != "laptop")
        usual = PROFILES.get(self.profile.name, Profile())
        words += [f"--{r}={own}" for r in ROLES if (own := getattr(self.profile, r)) != getattr(usual, r)]
        words += [f"--dataset={Path(getattr(source, 'name', source)).name}" for source in self.datasets]
        words += [f"--method={name}" for name in self.methods]
        for option in fields(self):
            value = getattr(self, option.name)
            if option.name in ("split", "limit", "answers", "samples", "seed") and value != option.default:
                words.append(f"--{option.name}={value}")
        words += [f"--corpus={Path(self.corpus).name}"] if self.corpus and experiment.large else []
        skips = {MEASURES[measure].probe for measure in experiment.measures}.intersection
        words += ["--retrieval-only"] * bool(self.retrieval_only and skips(READING))
        return shlex.join(words + ["--no-timings"] * bool(not self.timings and skips(TIMINGS)))


@dataclass(frozen=True)
class Sample:
    """The questions that an experiment asks of one data set.

    Several samples are dealt into one list like cards, so that any start of it is a start of each.
    """

    dataset: Dataset
    questions: Sequence[Question]
    split: str
    notes: list[str]
    corpora: dict[Any, Corpus] = field(default_factory=dict)

    def passages(self, row: Row) -> Corpus:
        if row.corpus not in self.corpora:
            self.corpora[row.corpus] = Corpus.of(
                row.corpus(self.dataset) if row.corpus else self.dataset.passages
            )
        return self.corpora[row.corpus]


@dataclass(frozen=True)
class Job:
    """One probe of one row, on the first `count` questions of a sample."""

    sample: Sample
    row: Row
    probe: str
    count: int
    profile: Profile

    @property
    def questions(self) -> Sequence[Question]:
        return self.sample.questions[: self.count]

    @property
    def method(self) -> Any:
        return self.row.method(self.sample.dataset.questions) if self.row.oracle else self.row.method


def jobs(experiment: Experiment, plan: Plan, enlarge: bool = True) -> Iterator[Job]:
    """All that has to be measured, data set by data set. A dry run need not `enlarge` the corpus."""
    rows = [row for row in experiment.rows if not plan.methods or {row.name, row.group} & set(plan.methods)]
    probes = dict.fromkeys(MEASURES[measure].probe for measure in experiment.measures)
    for source in plan.datasets or experiment.datasets:
        wanted = [(row, p) for row in rows for p in probes if _wanted(experiment, plan, source, row, p)]
        sample = draw(experiment, plan, source, enlarge) if wanted else None
        for row, probe in wanted:
            assert sample
            if not row.oracle or any(question.steps for question in sample.questions):
                yield Job(
                    sample, row, probe, _count(plan, sample, row, probe), _profile(experiment, plan, row)
                )


def batches(todo: Iterable[Job]) -> list[list[Job]]:
    """Jobs to be measured together: the response times on one sample, and any other job alone."""
    found: dict[int, list[Job]] = {}
    for job in todo:
        found.setdefault(id(job.sample if job.probe == "response_time" else job), []).append(job)
    return list(found.values())


def reads(row: Row, probe: str) -> bool:
    """Whether the reader runs. Some methods cannot retrieve without it."""
    return probe in READING or (probe == "recall" and (row.oracle or not callable(resolve(row.method))))


def _wanted(experiment: Experiment, plan: Plan, source: Any, row: Row, probe: str) -> bool:
    if (plan.retrieval_only and reads(row, probe)) or (probe in TIMINGS and not plan.timings):
        return False
    if plan.datasets or plan.in_full:
        return True
    if probe in TIMINGS:
        return source == TIMED_ON
    return source in experiment.answers_on or not reads(row, probe)


def _count(plan: Plan, sample: Sample, row: Row, probe: str) -> int:
    if probe in WHOLE_CORPUS:
        return 0
    usual = TIMED if probe in TIMINGS else None if plan.in_full else ANSWERS
    each = plan.answers or usual if reads(row, probe) else None
    return min(len(sample.questions), each * plan.samples) if each else len(sample.questions)


def _profile(experiment: Experiment, plan: Plan, row: Row) -> Profile:
    """A laptop would encode a large corpus for hours, so there the static encoder replaces its default."""
    slow = experiment.large and plan.profile.encoder == PROFILES["laptop"].encoder
    return replace(
        plan.profile, encoder=row.encoder or (PROFILES["static"] if slow else plan.profile).encoder
    )


def draw(experiment: Experiment, plan: Plan, source: Any, enlarge: bool = True) -> Sample:
    """The first `limit` questions or, given a seed or several samples, `limit` at random for each."""
    named = isinstance(source, Dataset) or source in FILES
    split = plan.split or (experiment.split if named else "test")
    dataset = plan.dataset(source, split)
    chosen = experiment.select(dataset) if experiment.select else dataset.questions
    methods = {
        r.label: r.method for r in experiment.rows if not (r.oracle or isinstance(r.method, Clustering))
    }
    if not chosen:
        raise HoplabError(f"{dataset.name} has no question that {experiment.name} can use.")
    questions, notes = held_out(chosen, methods, split)
    if experiment.large and enlarge:
        dataset, words = enlarged(dataset, plan.large_corpus, plan.data)
        notes.append(f"The corpus is {words}.")
    dealt = _dealt(questions, plan)
    lacking = gaps(list(dict.fromkeys(dealt)), Index.unbuilt(dataset), plan.retrieval_only)
    return Sample(dataset, dealt, split, notes + [f"{dataset.name}: {gap}" for gap in lacking])


def _short(name: str) -> str:
    """The name that data/published.csv has for a benchmark."""
    return next((short for short, benchmark in BENCHMARKS.items() if benchmark.file == name), name)


def _dealt(questions: list[Question], plan: Plan) -> list[Question]:
    if plan.samples == 1 and plan.seed is None:
        return questions[: plan.limit]
    size = min(plan.limit or len(questions), len(questions))
    if plan.samples > 1 and size == len(questions):
        raise HoplabError(
            f"There are only {size:,} questions, so every sample would be the same. Lower the limit, "
            "or draw from the whole development set with --split dev."
        )
    draws = [random.Random((plan.seed or 0) + n).sample(questions, size) for n in range(plan.samples)]
    return [question for hand in zip(*draws, strict=True) for question in hand]
