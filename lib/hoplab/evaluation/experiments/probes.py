"""How each measure is taken. A probe gives a column of values for each: one a question, or one in all."""

import json
import math
import platform
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache as once
from pathlib import Path
from typing import Any

import numpy as np

from hoplab.api import ask, retrieve
from hoplab.corpus.trace import Answer
from hoplab.corpus.types import Question
from hoplab.evaluation import hiq_trigger
from hoplab.evaluation.clusters import quality
from hoplab.evaluation.experiments.bench import Bench
from hoplab.evaluation.experiments.plan import TIMINGS, Job, reads
from hoplab.evaluation.outcomes import run_key
from hoplab.evaluation.runner import evaluate
from hoplab.files import fingerprint
from hoplab.index.clustering import NOISE, cluster_level
from hoplab.index.nesting import fit_rotation
from hoplab.methods.registry import prepare, resolve
from hoplab.models import cache
from hoplab.models.reader import load_reader
from hoplab.progress import progress

Columns = dict[str, list[float | None]]
COSTS = {"calls": "model_calls", "tokens_in": "input_tokens", "tokens_out": "output_tokens"}
COVERAGE = {"root@5": "root's top 5", "leaf@5": "leaves' top 5", "leaf@all": "leaves' union"}


def measure(bench: Bench, batch: Sequence[Job], resume: bool = True) -> list[Columns]:
    """Each job's columns. Those of `evaluate` are stored question by question, and the others for the whole batch."""
    probe = batch[0].probe
    if probe in ("recall", "answers"):
        return [scores(bench, job, resume) for job in batch]
    keys = [_key(bench, job) if resume else None for job in batch]
    key = fingerprint(keys) if all(keys) else None
    if key and (stored := cache.get("experiments", [key])):
        return json.loads(stored[key])
    found = response_time(bench, batch) if probe == "response_time" else [PROBES[probe](bench, *batch)]
    if key:
        cache.put("experiments", {key: json.dumps(found).encode()})
    return found


def _key(bench: Bench, job: Job) -> str | None:
    """A name for all that decides the job's columns: settings, models, data, code and, for a timing, the machine."""
    method = job.method if job.probe == "clusters" else resolve(job.method)
    run = run_key(bench.index(job), method, job.row.k, reads(job.row, job.probe))
    labels = [(q.text, q.answers, q.answerable, [sorted(piece) for piece in q.gold]) for q in job.questions]
    machine = platform.uname() if job.probe in TIMINGS else None
    return run and fingerprint(run, job.probe, labels, machine, _code_checksum())


@once
def _code_checksum() -> str:
    here = Path(__file__)
    files = [here, here.with_name("bench.py"), *sorted(here.parents[1].glob("*.py"))]
    return fingerprint([file.read_text(encoding="utf-8") for file in files])


def scores(bench: Bench, job: Job, resume: bool) -> Columns:
    """Recall, or answers and their cost. Recall needs no more than five passages, whatever the reader gets."""
    answer = reads(job.row, job.probe)
    report = evaluate(
        replace(job.sample.dataset, questions=job.questions),
        {job.row.label: job.method},
        split=job.sample.split,
        retrieval_only=not answer,
        k=job.row.k if answer else 5,
        index=bench.index(job),
        resume=resume,
    )
    (columns,) = report.results.values()
    return renamed(columns)


def renamed(columns: Columns) -> Columns:
    """A report's columns under the names that the papers' tables use."""
    return {COSTS.get(name, name): values for name, values in columns.items()}


def _each(job: Job, probe: Callable[[Question], Mapping[str, float | None]]) -> Columns:
    return _columns([probe(question) for question in progress(job.row.label, job.questions)])


def _columns(rows: Sequence[Mapping[str, float | None]]) -> Columns:
    return {name: [row.get(name) for row in rows] for row in rows for name in row}


def context(bench: Bench, job: Job) -> Columns:
    """The tokens of the last reading's prompt, and of whatever its window had no room for."""
    index, model = bench.index(job), load_reader(job.profile.reader, job.profile.device).model
    count: Callable[[str], int] = getattr(model, "count_tokens", index.encoder.count_tokens)

    def offered(question: Question) -> dict[str, float]:
        calls = [
            c for c in ask(index, question.text, job.method, job.row.k).trace.calls if c.operator == "read"
        ]
        return {"context_tokens": sum(c.tokens_in + sum(map(count, c.left_out)) for c in calls[-1:])}

    return _each(job, offered)


def coverage(bench: Bench, job: Job) -> Columns:
    def covered(question: Question) -> dict[str, float | None]:
        found = (
            hiq_trigger.coverage(bench.index(job), [question], resolve(job.method)) if question.gold else {}
        )
        return {name: found.get(theirs) for name, theirs in COVERAGE.items()}

    return _each(job, covered)


def errors(bench: Bench, job: Job) -> Columns:
    def mistakes(question: Question) -> dict[str, float | None]:
        rates = hiq_trigger.error_rates(bench.index(job), [question], job.method)[job.method.trigger]
        return {f"false_{name}": rates[f"false {name}s"] for name in ("rejection", "acceptance")}

    return _each(job, mistakes)


def response_time(bench: Bench, batch: Sequence[Job]) -> list[Columns]:
    """Seconds with every cache bypassed. The rows take turns, so that a machine's slow minute slows them alike.

    Each starts at another question: a server would answer quickly the prompt that it has only just seen.
    """
    questions = batch[0].questions
    for job in batch:
        index = bench.index(job)
        _ = index.vectors
        prepare(resolve(job.method), index)
        ask(index, questions[0].text, job.method, job.row.k)  # builds what is left to build
    seconds = {}
    with cache.bypassed():
        for turn in progress("Timing", range(-1, len(questions))):  # turn -1 only warms up
            for place, job in enumerate(batch):
                number = (turn + place) % len(questions)
                seconds[place, number] = _timed(bench, job, questions[number])
    return [_columns([seconds[place, n] for n in range(len(questions))]) for place in range(len(batch))]


def _timed(bench: Bench, job: Job, question: Question) -> dict[str, float]:
    """Generation is whatever follows the search, and any call within it."""
    index, encoder = bench.index(job), bench.encoder(job)
    before = encoder.seconds
    found = retrieve(index, question.text, job.method, job.row.k)
    encoding = encoder.seconds - before
    retrieval = found.trace.seconds - sum(call.seconds for call in found.trace.calls)
    whole = found if isinstance(found, Answer) else ask(index, question.text, job.method, job.row.k)
    parts = {"response": whole.trace.seconds, "retrieval": retrieval, "encoding": encoding}
    parts |= {"search": retrieval - encoding, "generation": whole.trace.seconds - retrieval}
    return {f"{part}_seconds": seconds for part, seconds in parts.items()}


def index_time(bench: Bench, job: Job) -> Columns:
    """From the passages to all the parts that the method needs, with every cache bypassed."""
    index, method = bench.unbuilt(job), resolve(job.method)
    with cache.bypassed():
        index.encode_query("Load the model before the clock starts.")
        start = time.perf_counter()
        _ = index.vectors
        prepare(method, index)
        return {"index_seconds": [time.perf_counter() - start]}


def clusters(bench: Bench, job: Job) -> Columns:
    """One clustering, scored at the width where it was made and again at the full width."""
    index, how = bench.index(job), job.method
    nested = index.vectors if index.encoder.matryoshka else index.vectors @ fit_rotation(index.vectors)
    width = min(how.width or nested.shape[1], nested.shape[1])
    points = index.encoder.shorten(nested, width)
    labels = cluster_level(points, how.clusterer, width)
    own = quality(points, labels)
    common = quality(nested, labels) if width < nested.shape[1] else own
    found: dict[str, Any] = {"noise": np.mean(labels == NOISE), "clusters": labels.max() + 1}
    for name, title in {"silhouette": "Silhouette", "davies_bouldin": "Davies-Bouldin"}.items():
        found |= {name: own[title], f"common_{name}": common[title]}
    return {name: [None if math.isnan(value) else float(value)] for name, value in found.items()}


PROBES = {probe.__name__: probe for probe in (context, coverage, errors, index_time, clusters)}
