"""Runs a command within limits of time and memory, and leaves none of its processes behind."""

import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

import psutil

_MARK = "HOPLAB_SUPERVISED"  # a variable that a process inherits, and keeps when its parent has gone
_SECRET = re.compile("(^|_)(KEY|TOKEN|SECRET|PASSWORD)(_|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Limits:
    seconds: float
    gigabytes: float  # of all its processes together


def supervise(command: list[str], folder: Path, limits: Limits, spent: float = 0) -> str:
    """Run the command in a folder of its own, with `spent` seconds gone already, and say how it ended."""
    deadline = monotonic() + limits.seconds - spent
    unheard = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    first = psutil.Popen(command, cwd=folder, env=_environment(folder), **unheard)
    family = {first}
    try:
        while monotonic() < deadline:
            family |= _relatives(first, folder)
            if sum(map(_memory, family)) > limits.gigabytes * 1e9:
                return f"stopped at the limit of {limits.gigabytes:g} GB of memory"
            with suppress(psutil.TimeoutExpired):
                return f"its process ended early, with exit status {first.wait(0.2)}"
        return f"stopped at the limit of {limits.seconds:g} seconds"
    finally:
        ended: set[psutil.Process] = set()
        while left := (family | _relatives(first, folder)) - ended:  # one may start another meanwhile
            for member in left:
                with suppress(psutil.Error):
                    member.kill()
            ended |= left
        first.wait()


def _environment(folder: Path) -> dict[str, str]:
    """Ours without its keys, and with hoplab's folders named so that they are found from anywhere."""
    settings = {name: value for name, value in os.environ.items() if not _SECRET.search(name)}
    for name in filter(settings.get, ("HOPLAB_CACHE", "HOPLAB_DATA")):
        settings[name] = str(Path(settings[name]).expanduser().resolve())
    settings |= {"MPLBACKEND": "agg", "HOPLAB_STRICT": "0", "PYTHONUTF8": "1"}
    return settings | {"IPYTHONDIR": str(folder), _MARK: str(folder)}


def _relatives(first: psutil.Process, folder: Path) -> set[psutil.Process]:
    """Its descendants, and the younger processes that carry its mark."""
    found = set()
    with suppress(psutil.Error):
        found.update(first.children(recursive=True))
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.create_time() >= first.create_time() and process.environ().get(_MARK) == str(folder):
                found.add(process)
    return found


def _memory(process: psutil.Process) -> int:
    """In bytes. Linux forks, so there the pages that processes share are divided among them."""
    with suppress(psutil.Error):
        return int(process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss)
    return 0
