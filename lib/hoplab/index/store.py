"""An index on disk: `hoplab-index.json`, which lists the parts, and one `.npy` file for each of their arrays.

A save writes its arrays to a fresh folder under `hoplab-parts/` and replaces the manifest last. So a kill or a
full disk leaves the old index whole, and other files in the folder are never touched.
"""

import json
import re
import shutil
import uuid
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from hoplab.errors import HoplabError
from hoplab.files import write_atomically
from hoplab.index.tables import Part

FORMAT = 1
MANIFEST = "hoplab-index.json"
PARTS = "hoplab-parts"
_GENERATION = re.compile(r"[0-9a-f]{32}")
_NAME = re.compile(r"[\w-]+")


def write_index(folder: Path, about: dict[str, str], parts: dict[str, Part]) -> None:
    try:
        (folder / PARTS).mkdir(parents=True, exist_ok=True)
        with FileLock(folder / PARTS / ".lock"):
            _write_generation(folder, about, parts)
    except OSError as error:
        raise HoplabError(
            f"Could not save the index to {folder}: {error.strerror or error}. Whatever was there is unchanged."
        ) from error


def _write_generation(folder: Path, about: dict[str, str], parts: dict[str, Part]) -> None:
    fresh = folder / PARTS / uuid.uuid4().hex
    listing = {key: list(part) for key, part in parts.items()}
    manifest = {"format": FORMAT, **about, "folder": fresh.name, "parts": listing}
    try:
        for key, part in parts.items():
            for name, values in part.items():
                with write_atomically(fresh / f"{key}.{name}.npy") as file:
                    np.save(file, values, allow_pickle=False)
        with write_atomically(folder / MANIFEST) as file:
            file.write(json.dumps(manifest, indent=1).encode())
    except OSError:
        shutil.rmtree(fresh, ignore_errors=True)
        raise
    for old in (folder / PARTS).iterdir():
        if old != fresh and _GENERATION.fullmatch(old.name):
            shutil.rmtree(old, ignore_errors=True)  # Windows keeps mapped files; the next save tries again


def read_index(folder: Path) -> tuple[dict[str, str], dict[str, Part]]:
    """What the manifest says of the models, and every part, memory-mapped and read-only."""
    if not (folder / MANIFEST).is_file():
        raise HoplabError(
            f"There is no index in {folder}. Build one with: hoplab index SOURCE --out {folder}"
        )
    written = (folder / MANIFEST).read_bytes()
    try:
        manifest: dict[str, Any] = json.loads(written)
        if manifest["format"] > FORMAT:
            raise HoplabError(
                f"The index in {folder} has format {manifest['format']}, newer than this hoplab reads "
                f"({FORMAT}). Upgrade hoplab, or build the index again."
            )
        parts = {
            key: {name: _open_array(folder, manifest["folder"], key, name) for name in names}
            for key, names in manifest["parts"].items()
        }
        if missing := {"passages", "vectors"} - set(parts):
            raise ValueError(f"it has no {missing.pop()}")
        return {field: str(manifest[field]) for field in ("encoder", "identity", "entities")}, parts
    except (OSError, EOFError, ValueError, KeyError, TypeError, AttributeError) as error:
        if (folder / MANIFEST).read_bytes() != written:  # another process saved over it as we read
            return read_index(folder)
        raise HoplabError(
            f"The index in {folder} is damaged or cut short ({error}). Copy or build it again."
        ) from error


def _open_array(folder: Path, generation: str, key: str, name: str) -> np.ndarray:
    if not all(map(_NAME.fullmatch, (generation, key, name))):
        raise ValueError("its manifest names a file outside it")
    path = folder / PARTS / generation / f"{key}.{name}.npy"
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
