"""Marks for a folder of handed-in notebooks. Grading runs the students' code, with the grader's own rights."""

import csv
import io
import json
import re
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hoplab.course import bakeoff, worker
from hoplab.course.assignment import FULL_GAIN, POINTS, Assignment
from hoplab.course.supervision import Limits, supervise
from hoplab.errors import HoplabError
from hoplab.evaluation.metrics import exact_match
from hoplab.files import fingerprint
from hoplab.index.core import Index
from hoplab.plain import for_spreadsheet, for_terminal
from hoplab.progress import progress
from hoplab.teaching.lessons import numbers

STEPS = 5  # one cell or check may take this share of a notebook's time, so that an endless loop costs no more
SKIP = "not-graded"  # the tag of a cell that is slow and only shows something
_WORLD = re.compile(r"\bworld-[0-9a-f]{8}\b")

Results = dict[str, list[Any]]


@dataclass(frozen=True)
class Marks:
    file: str
    points: dict[str, float]
    notes: list[str]
    recalls: list[float] = field(default_factory=list)  # on the hidden questions, if it had a retriever


def handed_in(folder: Path) -> dict[str, Path]:
    """The files by their paths within the folder, which may hold a folder for each student."""
    paths = {path.relative_to(folder): path for path in sorted(folder.rglob("*")) if path.is_file()}
    return {name.as_posix(): path for name, path in paths.items() if "/." not in f"/{name.as_posix()}"}


def is_code(name: str) -> bool:
    return name.lower().endswith((".py", ".ipynb", ".ipynb.json", ".ipynb.txt"))  # as browsers save them


def code_cells(path: Path) -> list[str] | None:
    """A notebook's code, a Python file as one cell, or None if the file is neither."""
    try:
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content), errors="replace")  # Windows may save UTF-16
        if path.suffix.lower() == ".py":
            return [text]
        cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
        return ["" if SKIP in c.get("metadata", {}).get("tags", ()) else "".join(c["source"]) for c in cells]
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def grade_lesson(files: dict[str, Path], lesson: str, seed: int, limits: Limits) -> list[Marks]:
    """One point for each of the lesson's coding exercises."""
    if lesson not in numbers():
        raise HoplabError(f"There is no lesson {lesson!r}. Choose from: {', '.join(numbers())}.")
    job, marks = {"lesson": lesson, "seed": int(fingerprint(seed, lesson), 16)}, []
    for name, path in progress("Grading", files.items()):
        results = run(code_cells(path), job, limits)
        points = {e.name: float(e.name in results["passed"]) for e in worker.exercises(lesson)}
        marks.append(Marks(name, points, results["note"]))
    return marks


def grade_assignment(
    files: dict[str, Path], assignment: Assignment, index: Index, limits: Limits
) -> list[Marks]:
    code = {name: code_cells(path) for name, path in files.items()}
    worlds = {name: set(_WORLD.findall("\n".join(cells or []))) for name, cells in code.items()}
    if (named := set().union(*worlds.values())) and assignment.name not in named:
        raise HoplabError(
            f"These notebooks were written for {min(named)}, and this seed gives {assignment.name}. "
            "Use the seed of the handout."
        )
    questions = [question.text for question in assignment.hidden]
    job = {
        "lesson": None,
        "world": assignment.name,
        "profile": index.profile.name,
        "questions": questions,
        "seed": int(fingerprint(questions), 16),
    }
    baseline = float(np.mean(bakeoff.recalls(index, assignment.hidden, bakeoff.BASELINE)))
    marks = []
    for name, cells in progress("Grading", code.items()):
        results = run(cells, job, limits, assignment)
        if worlds[name] and assignment.name not in worlds[name]:
            results["note"].insert(0, "written for another seed's world")
        marks.append(_mark(name, results, assignment, baseline))
    return marks


def _mark(name: str, results: Results, assignment: Assignment, baseline: float) -> Marks:
    answers = results["answers"][0] if results["answers"] else {}
    recalls = bakeoff.recalls_of(results["ranking"], assignment.hidden)
    gain = 0 if results["borrowed"] else 100 * (np.mean(recalls) - baseline)
    shares = {task: float(task in results["passed"]) for task in POINTS} | {
        "answers": np.mean([exact_match(answers.get(q.text, ""), q.answers) for q in assignment.puzzles]),
        "retriever": np.clip(gain / FULL_GAIN, 0, 1),
    }
    points = {task: round(float(POINTS[task] * share), 1) for task, share in shares.items()}
    return Marks(name, points, results["note"], recalls if any(results["ranking"]) else [])


def run(
    cells: list[str] | None, job: dict[str, Any], limits: Limits, assignment: Assignment | None = None
) -> Results:
    """What the worker reports of these cells. A cell that ends its process is left out of another try."""
    if cells is None:
        return defaultdict(list, note=["the file cannot be read"])
    cells, notes, start = list(cells), [], time.monotonic()
    while True:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            folder = Path(scratch)
            if assignment:
                assignment.save_public_part(folder)
            whole_job = job | {"cells": cells, "seconds": limits.seconds / STEPS}
            (folder / worker.JOB.name).write_text(json.dumps(whole_job))
            command = [sys.executable, "-m", worker.__name__]
            ending = supervise(command, folder, limits, spent=time.monotonic() - start)
            results = _reported(folder)
        number = results["cell"][-1] if results["cell"] else None
        if not results["finished"]:
            notes.append(f"code cell {number}: {ending}" if number else ending)
        if not number or time.monotonic() - start >= limits.seconds:
            results["note"][:0] = notes
            return results
        cells[number - 1] = ""


def _reported(folder: Path) -> Results:
    results: Results = defaultdict(list)
    with suppress(OSError, ValueError, TypeError), (folder / worker.RESULTS.name).open("rb") as lines:
        for kind, value in map(json.loads, lines):  # the last line may be cut short
            results[kind].append(value)
    return results


def to_csv(marks: list[Marks]) -> bytes:
    """With a byte-order mark, by which Excel knows UTF-8. No name or note can be taken for a formula."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["file", *marks[0].points, "total", "notes"])
    for mark in marks:
        notes = " | ".join(dict.fromkeys(mark.notes))[:2000]
        file, notes = (for_spreadsheet(for_terminal(" ".join(cell.split()))) for cell in (mark.file, notes))
        writer.writerow([file, *mark.points.values(), round(sum(mark.points.values()), 1), notes])
    return text.getvalue().encode("utf-8-sig", errors="replace")
