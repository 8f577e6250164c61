"""`hoplab teach`: the instructor's commands."""

from argparse import Namespace
from pathlib import Path

from hoplab.course.handout import lessons, write_handout
from hoplab.errors import HoplabError
from hoplab.files import write_atomically
from hoplab.plain import for_markdown, for_terminal


def fetch(options: Namespace) -> None:
    from hoplab.corpus.benchmarks import BENCHMARKS
    from hoplab.course import checkup, fetching
    from hoplab.models.profiles import Profile

    folder = options.folder.resolve()
    for name in checkup.models_of(Profile()).values():
        print(f"Fetching {name}", flush=True)
        fetching.fetch_model(name, folder)
    print("Preparing the models and the teaching corpus, with downloads off", flush=True)
    fetching.rehearse(folder)
    for name in [] if options.no_benchmarks else BENCHMARKS:
        print(f"Fetching {name}", flush=True)
        fetching.fetch_benchmark(name, folder / "benchmarks", options.data)
    also = "" if options.no_benchmarks else ", and HOPLAB_DATA to the folder `benchmarks` within it"
    print(for_terminal(f"Copy {folder} to each machine. There, set HOPLAB_CACHE to the copy{also}."))


def handout(options: Namespace) -> None:
    write_handout(options.folder, options.seed, options.profile)
    print(for_terminal(f"Wrote {options.folder}. The seed is not in it: keep that for grading."))


def slides(options: Namespace) -> None:
    from hoplab.course.slides import slides_of

    for lesson in lessons():
        _write(options.folder / f"{lesson.stem}.html", slides_of(lesson).encode())


def grade(options: Namespace) -> None:
    from tabulate import tabulate

    from hoplab.course import bakeoff, grading
    from hoplab.course.assignment import Assignment
    from hoplab.course.supervision import Limits
    from hoplab.index.core import Index

    if not 0 < options.seconds < 1e6:
        raise HoplabError(f"--seconds is a notebook's time limit, such as 300, not {options.seconds:g}.")
    if not options.memory > 0:
        raise HoplabError(f"--memory is a notebook's limit in gigabytes, such as 3, not {options.memory:g}.")
    limits, sheet = Limits(options.seconds, options.memory), options.out / "marks.csv"
    everything = grading.handed_in(options.folder)
    if not (files := {name: path for name, path in everything.items() if grading.is_code(name)}):
        raise HoplabError(f"{options.folder} is not a folder of .ipynb or .py files.")
    if sheet.exists():
        raise HoplabError(f"{sheet} is there already, and may hold your own marks. Name another --out.")
    options.out.mkdir(parents=True, exist_ok=True)
    for name in sorted(everything.keys() - files.keys()):
        print(for_terminal(f"Not graded, since it is no notebook or Python file: {name}"))
    if options.lesson:
        _write(sheet, grading.to_csv(grading.grade_lesson(files, options.lesson, options.seed, limits)))
        return
    assignment = Assignment.of(options.seed)
    index = Index.unbuilt(assignment.world.passages, options.profile)
    marks = grading.grade_assignment(files, assignment, index, limits)
    _write(sheet, grading.to_csv(marks))
    board = bakeoff.leaderboard(index, assignment.hidden, {m.file: m.recalls for m in marks if m.recalls})
    about = (
        f"{len(assignment.hidden)} hidden questions over the {len(index):,} synthetic passages of "
        f"{assignment.name}; encoder {index.profile.encoder}; 95% bootstrap intervals, paired for gains."
    )
    table = tabulate(board.map(for_markdown), "keys", "pipe", showindex=False, disable_numparse=True)
    _write(options.out / "leaderboard.md", f"{table}\n\n{about}\n".encode(errors="replace"))
    print(f"\n{table}\n\n{about}")


def _write(path: Path, content: bytes) -> None:
    with write_atomically(path) as file:
        file.write(content)
    print(for_terminal(f"Wrote {path}"))
