"""Running one method over questions. Each outcome is stored as it arrives, so a stopped run resumes.

Nothing here sees a gold label: an outcome is what the method did, and the runner scores it afterwards.
"""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any

from hoplab.api import ask, retrieve
from hoplab.corpus.trace import Answer, Node
from hoplab.files import code_checksum, fingerprint
from hoplab.index.core import Index
from hoplab.methods.base import Answerer
from hoplab.methods.registry import is_ours, label, prepare, resolve
from hoplab.models import cache, reader
from hoplab.models.cluster import Cluster
from hoplab.models.endpoints import is_remote
from hoplab.progress import progress


@dataclass(frozen=True)
class Outcome:
    ranking: list[str]  # passage ids
    guess: str | None  # None if no answer was asked for
    answered: bool
    costs: dict[str, float]


def run_question(index: Index, method: Any, k: int, answer: bool, question: str) -> Outcome:
    result = (ask if answer else retrieve)(index, question, method, k)
    trace = result.trace
    costs = {
        "seconds": trace.seconds,
        "hops": len(trace.hops),
        "scored": max((hop.scored for hop in trace.hops), default=0) / len(index),
        "calls": len(trace.calls),
        "reads": sum(call.operator == "read" for call in trace.calls),
        "tokens_in": sum(call.tokens_in for call in trace.calls),
        "tokens_out": sum(call.tokens_out for call in trace.calls),
        "parse_failures": sum(call.parse_failures for call in trace.calls),
        "nodes": _size(trace.tree),
    }
    if hasattr(resolve(method), "stand_in"):  # a baseline, which may not have got beyond one plain search
        costs["fell_back"] = sum(note.startswith("fell back") for hop in trace.hops for note in hop.notes)
    ranking = [passage.id for passage in result.passages]
    if answer and isinstance(result, Answer):
        return Outcome(ranking, result.guess, result.answered, costs)
    return Outcome(ranking, None, False, costs)


def _size(node: Node | None) -> int:
    return 1 + sum(map(_size, node.children)) if node else 0


def run_method(
    index: Index,
    method: Any,
    questions: Sequence[str],
    k: int,
    answer: bool,
    resume: bool = True,
    cluster: str | None = None,
) -> list[Outcome]:
    """The outcome of each question, from the store where this very run has been made before."""
    chosen = resolve(method)
    run = run_key(index, chosen, k, answer) if resume else None
    keys = {question: fingerprint(run, question) for question in questions}
    stored = cache.get("runs", list(keys.values())) if run else {}
    done = {question: Outcome(**json.loads(stored[key])) for question, key in keys.items() if key in stored}
    if waiting := [question for question in keys if question not in done]:
        prepare(chosen, index)
        outcomes = progress(label(method), _run(index, chosen, k, answer, waiting, cluster), len(waiting))
        for question, outcome in zip(waiting, outcomes, strict=True):
            done[question] = outcome
            if run:
                cache.put("runs", {keys[question]: json.dumps(asdict(outcome)).encode()})
    return [done[question] for question in questions]


def _run(
    index: Index, method: Any, k: int, answer: bool, questions: list[str], cluster: str | None
) -> Iterator[Outcome]:
    """One question at a time, unless a cluster or a server does the work and can take several."""
    one = partial(run_question, index, method, k, answer)
    if cluster:
        yield one(questions[0])  # here, so that the parts which the method needs are built only once
        yield from Cluster(cluster, index.profile.device).map(one, questions[1:])
        return
    if not any(map(is_remote, asdict(index.profile).values())):
        yield from map(one, questions)
        return
    from hoplab.models.remote import concurrency

    pool = ThreadPoolExecutor(concurrency())
    try:
        yield from pool.map(one, questions)
    finally:
        pool.shutdown(cancel_futures=True)


def run_key(index: Index, method: Any, k: int, answer: bool) -> str | None:
    """A name for all that decides an outcome. A method that runs a user's code has none, and is not stored."""
    try:
        settings = describe(method)
    except TypeError:
        return None
    models = [index.encoder.identity, *map(_model_key, asdict(index.profile).values())]
    profile, called = index.profile, _served_models(settings)
    if reads := answer or isinstance(method, Answerer):
        called.append(profile.reader)
    if profile.planner != "rules" and (reads or hasattr(method, "stand_in")):  # a baseline's index uses it
        called.append(profile.planner)
    models += [reader.load_reader(name, profile.device).identity for name in called]
    return fingerprint(settings, models, index.passages.checksum, k, answer, code_checksum())


def describe(value: Any) -> Any:
    """A method's settings as JSON values. Raises TypeError for anything whose behaviour they would not fix."""
    if is_ours(value):
        return {type(value).__name__: {f.name: describe(getattr(value, f.name)) for f in fields(value)}}
    if isinstance(value, list | tuple):
        return [describe(item) for item in value]
    if isinstance(value, dict):
        return {str(key): describe(item) for key, item in value.items()}
    if isinstance(value, str | int | float | None):
        return value
    module, name = getattr(value, "__module__", None) or "", getattr(value, "__qualname__", "<none>")
    if module.startswith("hoplab.") and "<" not in name:  # one of our functions, and no <lambda>
        return f"{module}.{name}"
    raise TypeError(value)


def _served_models(settings: Any) -> list[str]:
    """The chat models that a method names itself, as in HiQ(planner="ollama:gemma3")."""
    if isinstance(settings, dict):
        return _served_models(list(settings.values()))
    if isinstance(settings, list):
        return [name for item in settings for name in _served_models(item)]
    return [settings] if isinstance(settings, str) and is_remote(settings) else []


def _model_key(name: str) -> Any:
    """A model's name and, if that is a folder, the state of its files."""
    files = sorted(Path(name).rglob("*")) if Path(name, "config.json").is_file() else []
    return [name, [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]]
