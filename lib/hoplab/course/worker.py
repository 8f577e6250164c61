"""Runs one handed-in notebook, in a process of its own: `python -m hoplab.course.worker`.

It reads its job from its working folder, and appends each result to a file there as it comes, so that a crash
or a time-out loses only what was still to come. It is told neither the world's seed nor any gold label.
"""

import json
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from hoplab.api import retrieve
from hoplab.course import assignment, bakeoff
from hoplab.index.core import Index
from hoplab.teaching.exercises import Exercise
from hoplab.teaching.lessons import exercises_of

# A notebook may change folder, and write files with the obvious names.
JOB, RESULTS = Path(".grader-job.json").resolve(), Path(".grader-results.jsonl").resolve()
_BARRED = re.compile(r"hoplab\.methods\.(matrag|hiq|chain|baselines)\b")  # by the bake-off's rules


def exercises(lesson: str | None) -> list[Exercise]:
    """Those of a lesson, or else of the assignment."""
    return exercises_of(lesson) if lesson else list(assignment.EXERCISES)


def report(kind: str, value: Any) -> None:
    with RESULTS.open("a", encoding="utf-8") as file:
        file.write(json.dumps([kind, value]) + "\n")


def describe(error: BaseException) -> str:
    if isinstance(error, KeyError) and str(error).startswith("'my_"):
        return "is not defined"
    if isinstance(error, KeyboardInterrupt):
        return "took too long"
    return f"raised {type(error).__name__}: {error}"[:200]


@contextmanager
def step(name: str, seconds: float) -> Iterator[None]:
    """Whatever goes wrong inside is noted, and the next step still runs. A slow step gets a Ctrl-C."""
    main = threading.get_ident()
    stop = getattr(signal, "pthread_kill", lambda _thread, number: signal.raise_signal(number))
    timer = threading.Timer(seconds, stop, [main, signal.SIGINT])
    timer.start()
    try:
        yield
    except BaseException as error:
        report("note", f"{name} {describe(error)}")
    finally:
        timer.cancel()


def bake(index: Index, questions: list[str], retriever: Callable[..., Any], seconds: float) -> None:
    """Report a ranking for each question. The first is watched for calls to the kit's own methods."""

    def watch(frame: FrameType, _event: str, _argument: Any) -> None:
        if barred := _BARRED.match(str(frame.f_globals.get("__name__"))):
            sys.settrace(None)
            report("borrowed", True)
            report("note", f"my_retriever calls the kit's {barred[1]}, so it earns no points")

    sys.settrace(watch)
    for question in questions:
        found = []
        with step("my_retriever", seconds):
            found = retrieve(index, question, retriever, bakeoff.K).passages
        sys.settrace(None)
        report("ranking", [passage.id for passage in found])


def main() -> None:
    job = json.loads(JOB.read_bytes())
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    for magic in ("pip", "conda", "matplotlib"):  # these set up the student's machine, not the instructor's
        shell.register_magic_function(lambda _line: None, "line", magic)
    names, seconds = shell.user_ns, job["seconds"]
    lab = None if job["lesson"] else assignment.start(job["world"], job["profile"])
    for number, cell in enumerate(job["cells"], 1):
        report("cell", number)
        with step(f"code cell {number}", seconds):
            shell.run_cell(cell).raise_error()
    report("cell", None)
    for exercise in exercises(job["lesson"]):
        with step(f"my_{exercise.name}", seconds):
            verdict = exercise.judge(names[f"my_{exercise.name}"], job["seed"])
            if verdict.state == "passed":
                report("passed", exercise.name)
            else:
                why = "not attempted" if verdict.state == "unsolved" else verdict.message
                report("note", f"my_{exercise.name}: {why[:300]}")
    if lab:
        with step("my_answers", seconds):
            report("answers", {str(asked): str(answer) for asked, answer in names["my_answers"].items()})
        if "my_retriever" in names:
            bake(lab.index, job["questions"], names["my_retriever"], seconds)
        else:
            report("note", "my_retriever is not defined")
    report("finished", True)
    os._exit(0)  # without waiting for any thread or process that the notebook left running


if __name__ == "__main__":
    main()
