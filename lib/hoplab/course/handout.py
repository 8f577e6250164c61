"""Copies of the lessons: a learner's own, and the one that an instructor hands out."""

import re
import shutil
from pathlib import Path

import nbformat

from hoplab.errors import HoplabError
from hoplab.files import bundled

_POINTER_TO_SOLUTIONS = re.compile(r"\s*Worked\s+answers:\s+\[[^\]]*\]\(solutions/[^)]*\)\.?")
_LINK_TO_SOLUTIONS = re.compile(r"\[([^\]]*)\]\(solutions/[^)]*\)")


def lessons(folder: Path | None = None) -> list[Path]:
    """Those in a copy of the course, or else our own."""
    return sorted(((folder or bundled("")) / "notebooks").glob("[0-9][0-9]_*.ipynb"))


def copy_course(folder: Path) -> None:
    """The notebooks, and the manual that they link to. A file that is there already is never replaced."""
    for pattern in ("notebooks/*.ipynb", "notebooks/solutions/*.ipynb", "docs/*.md", "docs/**/*.png"):
        for source in bundled("").glob(pattern):
            copy = folder / source.relative_to(bundled(""))
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, copy)


def without_solutions(text: str) -> str:
    return _LINK_TO_SOLUTIONS.sub(r"\1", _POINTER_TO_SOLUTIONS.sub("", text))


def write_handout(folder: Path, seed: int, profile: str) -> None:
    """The course without its solutions, and the assignment in the world of this seed without its key."""
    from hoplab.course.assignment import Assignment

    if folder.exists() and any(folder.iterdir()):
        raise HoplabError(f"{folder} is not empty. Name a new folder, so that nothing else goes out with it.")
    assignment = Assignment.of(seed)
    copy_course(folder)
    shutil.rmtree(folder / "notebooks" / "solutions")
    (folder / "docs" / "instructors.md").unlink()
    for lesson in lessons():
        notebook = nbformat.read(lesson, as_version=4)
        for cell in notebook.cells:
            cell.source = without_solutions(cell.source)
        nbformat.write(notebook, folder / "notebooks" / lesson.name)
    nbformat.write(assignment.notebook(profile), folder / "notebooks" / "assignment.ipynb")
    assignment.save_public_part(folder / "notebooks")
