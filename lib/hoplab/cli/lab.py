"""`hoplab lab`: open the lessons."""

import os
from argparse import Namespace
from pathlib import Path

from hoplab.course.handout import copy_course, lessons
from hoplab.files import bundled


def course_folder(wanted: str | None) -> Path:
    """A folder that holds the notebooks already, such as a checkout or a handout, or else a new copy."""
    if wanted is None and _holds_lessons(Path()):
        return Path()
    if wanted is None and bundled("pyproject.toml").is_file():
        return bundled("")
    folder = Path(wanted or "hoplab-lessons").expanduser()
    if not _is_handout(folder):
        copy_course(folder)
    return folder


def _holds_lessons(folder: Path) -> bool:
    return any((folder / "notebooks" / lesson.name).is_file() for lesson in lessons())


def _is_handout(folder: Path) -> bool:
    return _holds_lessons(folder) and not (folder / "notebooks" / "solutions").is_dir()


def lab(options: Namespace) -> None:
    from jupyterlab.labapp import LabApp

    folder = course_folder(options.folder).resolve()
    first = lessons(folder)[0].name
    arguments = [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/notebooks/{first}"]
    arguments += ["--no-browser"] * options.no_browser
    arguments += [f"--port={options.port}"] * (options.port is not None)
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # in a container; the token is still needed
    LabApp.launch_instance(arguments + ["--allow-root"] * is_root)
