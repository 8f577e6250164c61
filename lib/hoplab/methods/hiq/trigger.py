"""How much to doubt a reading: the estimate behind Hi-Q's choice to stop or to expand.

The paper's estimate is one bit, whether the reader abstained. A small reader guesses when it should abstain,
so we also fit a logistic model of the probability that its guess is wrong. `estimator`, at the end, chooses.
"""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path

from hoplab.corpus.text import sentences, terms
from hoplab.corpus.trace import Hit
from hoplab.errors import HoplabError
from hoplab.files import write_atomically
from hoplab.methods.hiq.grammar import values
from hoplab.methods.hiq.grammar.bridges import bridges
from hoplab.methods.hiq.grammar.pairs import pair
from hoplab.methods.hiq.grammar.words import parse
from hoplab.methods.hiq.operators import Finding
from hoplab.methods.hiq.rules import sentence_in_context
from hoplab.models.reader import Reading

Estimate = Callable[[str, tuple[Hit, ...], Reading], float]
TRIGGERS = ("auto", "abstention", "calibrated", "router")
SHIPPED = Path(__file__).with_name("calibration.json")
FIT = "python -m hoplab.evaluation.hiq fit --out FILE"
WANTS_A_NUMBER = re.compile(
    r"^when\b|\bhow (?:many|much|long|tall|high)\b|\b(?:what|which) (?:year|date)\b", re.I
)


def question_features(question: str) -> dict[str, float]:
    """All that a router can know: it sees no evidence."""
    sentence = parse(question)
    comparison = pair(sentence) is not None
    return {
        "bias": 1.0,
        "compares": comparison,
        "holds a description": not comparison and bool(bridges(sentence)),
        "log words": math.log(1 + len(sentence.words)),
    }


def features(question: str, hits: tuple[Hit, ...], reading: Reading) -> dict[str, float]:
    """What the question, the reader and the passages say about the reader's guess."""
    yes_or_no = reading.text.lower() in ("yes", "no")
    return {
        **question_features(question),
        "log confidence": math.log(max(reading.confidence, 1e-3)),
        "confidence": reading.confidence,
        "refusal": reading.refusal,
        "log refusal": math.log(max(reading.refusal, 1e-4)),
        "yes or no": yes_or_no,
        "echoes the question": not yes_or_no
        and " or " not in question
        and _words(reading.text) <= _words(question),
        "wrong kind of answer": _wrong_kind(question, reading.text),
        **_support(question, hits, set() if yes_or_no else _words(reading.text)),
    }


def _support(question: str, hits: tuple[Hit, ...], guess: set[str]) -> dict[str, float]:
    """Is the passage that the guess came from, its source, about what was asked?"""
    sentence = sentence_in_context(question, [Finding(question, hits)])
    asked, names = _words(question), [_words(name.partition("(")[0]) for name in sentence.tagged("name")]
    passages = {hit.passage: _words(hit.passage.full_text) for hit in hits}
    sources = {passage: words for passage, words in passages.items() if guess <= words}
    titles = [_words(passage.title.partition("(")[0]) for passage in sources]
    lines = [_words(f"{passage.title} {line}") for passage in sources for line in sentences(passage.text)]

    def covered(texts: Iterable[set[str]]) -> float:
        return max((len(asked & words) / max(len(asked), 1) for words in texts if guess <= words), default=0)

    return {
        "source covers the question": covered(sources.values()),
        "sentence covers the question": covered(lines),
        "source is named": any(title and title <= asked for title in titles),
        "source has a name": not names or any(name <= words for name in names for words in sources.values()),
        "a name is missing": any(not any(name <= words for words in passages.values()) for name in names),
    }


def _words(text: str) -> set[str]:
    return set(terms(text))


def _wrong_kind(question: str, guess: str) -> bool:
    """A "when" answered with no number, or a "who" or a "where" answered with a date."""
    if WANTS_A_NUMBER.search(question):
        return values.number(guess) is None
    return question.lower().startswith(("who", "where", "why")) and values.date(guess) is not None


def logistic(weights: Mapping[str, float], given: Mapping[str, float]) -> float:
    return 0.5 + math.tanh(sum(weights.get(name, 0.0) * value for name, value in given.items()) / 2) / 2


@dataclass(frozen=True)
class Calibration:
    """Weights for one reader: `evidence` over `features`, and `router` over `question_features`."""

    reader: str
    evidence: dict[str, float] = field(repr=False, hash=False)
    router: dict[str, float] = field(repr=False, hash=False)
    fitted_on: list[str] = field(repr=False, hash=False)  # question ids

    @staticmethod
    def load(path: str | Path) -> "Calibration":
        try:
            return Calibration(**json.loads(Path(path).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise HoplabError(f"{path} is not a calibration ({error}). Make one with: {FIT}") from error

    def save(self, path: str | Path) -> None:
        with write_atomically(Path(path)) as file:
            file.write(json.dumps(asdict(self), indent=1).encode() + b"\n")


@cache
def shipped() -> Calibration:
    return Calibration.load(SHIPPED)


def estimator(trigger: str, calibration: Calibration | None, reader: str) -> Estimate:
    """The function that gives a reading's doubt under this trigger. None is the shipped calibration."""
    if trigger == "abstention":
        return _abstained
    fitted = calibration or shipped()
    if trigger == "router":
        return lambda question, hits, reading: logistic(fitted.router, question_features(question))
    if fitted.reader == reader:
        return lambda question, hits, reading: logistic(fitted.evidence, features(question, hits, reading))
    if trigger == "auto" and not calibration:
        return _abstained
    raise HoplabError(
        f"The calibration was fitted for {fitted.reader}, not {reader}. Use trigger='abstention', "
        f"or fit one with: {FIT} --reader {reader}"
    )


def _abstained(question: str, hits: tuple[Hit, ...], reading: Reading) -> float:
    return float(reading.abstained)
