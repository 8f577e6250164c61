"""Exercises that check themselves. A check explains the first mistake that it finds, and never raises."""

import copy
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from IPython.display import display

from hoplab.teaching.palette import GREEN, GREY, RED
from hoplab.teaching.shown import Shown, card, folded, note

Attempt = Callable[..., Any]
Trial = Callable[[Attempt, np.random.Generator], None]


class Mistake(Exception):
    """What is wrong with an attempt, in words that help to put it right."""


@dataclass(frozen=True)
class Verdict:
    state: str  # "passed", "wrong" or "unsolved"
    message: str


@dataclass(frozen=True)
class Exercise:
    """The learner writes `my_<name>`. `trial` tries it on worked cases, then on cases drawn from a seed."""

    name: str
    trial: Trial
    hints: tuple[str, ...]

    def judge(self, attempt: Attempt, seed: int = 0) -> Verdict:
        try:
            self.trial(attempt, np.random.default_rng(seed))
        except NotImplementedError:
            return Verdict("unsolved", "Replace the `raise` line with your code, and run the cell again.")
        except Mistake as mistake:
            return Verdict("wrong", str(mistake))
        except Exception as error:
            return Verdict("wrong", f"Trying your function led to {type(error).__name__}: {error}")
        return Verdict("passed", "Your function gets every case right.")

    def check(self, attempt: Attempt) -> Shown:
        """The verdict and, until the attempt passes, hints to open one at a time."""
        verdict = self.judge(attempt)
        if verdict.state == "passed":
            return note(verdict.message, "✓ Passed.", GREEN)
        heading, colour = ("Not solved yet.", GREY) if verdict.state == "unsolved" else ("✗ Not quite.", RED)
        hints = "".join(folded(f"Hint {number}", hint) for number, hint in enumerate(self.hints, 1))
        return note(verdict.message, heading, colour) + Shown(card(hints), "")

    def ready(self, attempt: Attempt) -> bool:
        """Whether the attempt passes. It guards a cell that runs the system with the learner's function."""
        passed = self.judge(attempt).state == "passed"
        if not passed:
            display(note(f"This cell has more to show once my_{self.name} passes its check."))
        return passed


def exercise(*hints: str) -> Callable[[Trial], Exercise]:
    """Make an exercise of a function `(attempt, rng)` that calls `expect`. Give the gentlest hint first."""
    return lambda trial: Exercise(trial.__name__, trial, hints)


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Mistake(complaint)


def expect(
    attempt: Attempt, arguments: tuple[Any, ...], wanted: Any, why: str = "", tolerance: float = 1e-4
) -> None:
    """Require that `attempt(*arguments)` gives `wanted`, and leaves its arguments as they were.

    Numbers may differ by `tolerance`, as they do between processors. Lists, tuples and arrays count alike.
    """
    call = f"{getattr(attempt, '__name__', 'your function')}({', '.join(map(_brief, arguments))})"
    copies = tuple(copy.deepcopy(value) if isinstance(value, _PLAIN) else value for value in arguments)
    try:
        got = attempt(*copies)
    except NotImplementedError:
        raise
    except Exception as error:
        raise Mistake(f"{call}\nraised {type(error).__name__}: {error}\n{why}".strip()) from error
    require(got is not None or wanted is None, f"{call}\nreturned None. Is a `return` missing?")
    said, right = _brief(got), _brief(wanted)
    fault = "with wrong values in it" if said == right else f"but should return {right}"
    require(_same(got, wanted, tolerance), f"{call}\nreturned {said}, {fault}.\n{why}".strip())
    require(_same(copies, arguments, 0), f"{call}\nchanged one of its arguments. Make a new value instead.")


_PLAIN = (np.ndarray, list, set, dict)


def _without_numpy(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _same(got: Any, wanted: Any, tolerance: float) -> bool:
    if got is wanted:
        return True
    got, wanted = _without_numpy(got), _without_numpy(wanted)
    if isinstance(wanted, Mapping):
        alike = isinstance(got, Mapping) and got.keys() == wanted.keys()
        return alike and all(_same(got[key], wanted[key], tolerance) for key in wanted)
    if isinstance(wanted, list | tuple):
        alike = isinstance(got, list | tuple) and len(got) == len(wanted)
        return alike and all(_same(a, b, tolerance) for a, b in zip(got, wanted, strict=True))
    if isinstance(wanted, float) and isinstance(got, int | float):
        return bool(np.isclose(got, wanted, rtol=tolerance, atol=tolerance, equal_nan=True))
    return bool(got == wanted)


class _Brief(reprlib.Repr):
    """Values as a message shows them: plain rounded numbers, and only the name of whatever is large."""

    def __init__(self) -> None:
        super().__init__()
        self.maxstring = self.maxother = 120
        self.maxlist = self.maxtuple = self.maxset = self.maxdict = 12

    def repr1(self, value: Any, level: int) -> str:
        if callable(value):
            return getattr(value, "__name__", "a function")
        if isinstance(value, np.ndarray) and value.size > 16:
            return f"<array of shape {value.shape}>"
        value = _without_numpy(value)
        text = super().repr1(round(value, 4) if isinstance(value, float) else value, level)
        return f"<{type(value).__name__}>" if len(text) > 400 else text

    def repr_instance(self, value: Any, level: int) -> str:
        return f"<{type(value).__name__}>" if "\n" in repr(value) else super().repr_instance(value, level)


_brief = _Brief().repr
