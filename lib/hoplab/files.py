"""Where hoplab keeps things, how it names them by content, and how it writes them safely."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

import platformdirs

from hoplab.errors import HoplabError


def cache_folder() -> Path:
    """The one folder for encodings, model calls, converted models, downloads and runs."""
    return Path(os.environ.get("HOPLAB_CACHE") or platformdirs.user_cache_path("hoplab")).expanduser()


def bundled(name: str) -> Path:
    """A path under `data/` or `notebooks/`: inside the installed wheel, or else in the checkout."""
    package = Path(__file__).parent
    return (package / "_bundled" if (package / "_bundled").is_dir() else package.parents[1]) / name


def fingerprint(*values: object) -> str:
    """A short, stable name for JSON values: the same values give the same name on any machine."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:20]


@cache
def code_checksum() -> str:
    """Students edit the library, and an edited method must not get the old one's results."""
    package, digest = Path(__file__).parent, hashlib.sha256()
    for layer in ("api.py", "corpus/text.py", "models/**/*", "index/**/*", "methods/**/*"):
        for file in sorted(package.glob(layer)):
            if file.suffix in (".py", ".json") and ".ipynb_checkpoints" not in file.parts:
                digest.update(file.read_bytes())
    return digest.hexdigest()


def refuse_to_replace(inputs: Iterable[str | None], output: str) -> None:
    """A slip on the command line must not put a result in the place of somebody's questions or documents."""
    target = Path(output).expanduser().resolve()
    if target.is_file() and target in {Path(name).expanduser().resolve() for name in inputs if name}:
        raise HoplabError(f"{output} is an input of this command, and would be lost. Write to another file.")


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """Open a draft that replaces `path` only once it is complete, so a crash leaves the old file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.draft")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
