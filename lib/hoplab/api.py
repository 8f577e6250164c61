"""`retrieve` and `ask`: every method runs through these two."""

import time
from collections.abc import Callable
from dataclasses import replace
from numbers import Integral
from typing import Any, TypeVar

from hoplab.corpus.limits import MAX_QUESTION_CHARS
from hoplab.corpus.text import terms, well_formed
from hoplab.corpus.trace import Answer, Retrieval
from hoplab.corpus.types import Passage
from hoplab.errors import HoplabError
from hoplab.index.core import Index
from hoplab.methods.base import Answerer, read
from hoplab.methods.registry import label, resolve
from hoplab.models.calls import recording
from hoplab.models.endpoints import is_remote
from hoplab.models.entities import find_names
from hoplab.models.profiles import Profile, choose_profile

BEST_RETRIEVER = "chain-rerank"
BEST_ANSWERER = "hiq-chain"

Result = TypeVar("Result", bound=Retrieval)


def retrieve(
    index: Index,
    question: str,
    method: Any = BEST_RETRIEVER,
    k: int = 5,
    profile: str | Profile | None = None,
    **models: Any,
) -> Retrieval:
    """Find at most k distinct passages for a question, best first.

    `method` is a name, a configured method, or your own function of (index, question, k).
    `profile`, `reader=`, `planner=` and `reranker=` choose the models for this call.
    """
    chosen, index = resolve(method), for_call(index, profile, **models)
    if not callable(chosen):  # it retrieves only by answering
        return ask(index, question, method, k)
    question = check_question(question, k)
    return _traced(lambda: chosen(index, question, k), method, question)


def ask(
    index: Index,
    question: str,
    method: Any = BEST_ANSWERER,
    k: int = 5,
    profile: str | Profile | None = None,
    **models: Any,
) -> Answer:
    """Answer a question from the index's passages, or say that they do not answer it.

    A method that only retrieves hands its k passages to the reader. The options are those of `retrieve`.
    """
    chosen, index, question = resolve(method), for_call(index, profile, **models), check_question(question, k)
    answer = _traced(lambda: _answer(chosen, index, question, k), method, question)
    if not is_remote(index.profile.reader) and _off_topic(question, answer.passages):
        return replace(answer, answered=False)
    return answer


def _answer(method: Any, index: Index, question: str, k: int) -> Answer:
    if isinstance(method, Answerer):
        return method.answer(index, question, k, index.profile)
    found = method(index, question, k)
    return read(index.profile, question, found, found.passages)


def _off_topic(question: str, passages: list[Passage]) -> bool:
    """Whether the passages hold no word of the question's names or, if it has none, no word of it at all.

    Asked who wrote Hamlet, a small reader confidently names whichever person it has been shown.
    """
    subject = set(terms(" ".join(name for name, _, _ in find_names(question))) or terms(question))
    return bool(subject and passages) and all(subject.isdisjoint(terms(p.full_text)) for p in passages)


def for_call(index: Index, profile: str | Profile | None = None, **models: Any) -> Index:
    """The index with the models of one call. Its encoder and its entity extractor cannot change."""
    if not isinstance(index, Index):
        raise HoplabError(f"Expected an index, not {index!r:.60}. Make one with hoplab.Index.build(corpus).")
    if profile is None and not any(models.values()):
        return index
    wanted = choose_profile(profile or index.profile, **models)
    for role in ("encoder", "entities"):
        if models.get(role) and getattr(wanted, role) != (bound := getattr(index.profile, role)):
            raise HoplabError(
                f"This index was built with {role}={bound!r}. Build another to use {models[role]!r}."
            )
    return index.with_models(
        reader=wanted.reader, planner=wanted.planner, reranker=wanted.reranker, device=models.get("device")
    )


def check_question(question: str, k: int) -> str:
    """The question on one line, or an error if it or k cannot be used."""
    if not isinstance(k, Integral) or k < 1:
        raise HoplabError(f"k is the number of passages, a whole number of at least 1, not {k!r}.")
    if not isinstance(question, str):
        raise HoplabError(f"A question is text, not {type(question).__name__}.")
    if len(question) > MAX_QUESTION_CHARS:
        raise HoplabError(
            f"The question has {len(question):,} characters; the limit is {MAX_QUESTION_CHARS:,}."
        )
    if not any(character.isalnum() for character in question):
        raise HoplabError("The question is empty: it has no letter or digit.")
    return " ".join(well_formed(question).split())


def _traced(run: Callable[[], Result], method: Any, question: str) -> Result:
    """Run a method, and complete its trace. A cached call counts with the time that it first took."""
    start = time.perf_counter()
    with recording() as calls:
        result = run()
    seconds = time.perf_counter() - start + sum(call.seconds for call in calls if call.cached)
    trace = replace(
        result.trace, calls=tuple(calls), method=label(method), question=question, seconds=seconds
    )
    return replace(result, trace=trace)
