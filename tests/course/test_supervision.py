import contextlib
import sys
import time

import psutil
import pytest

from hoplab.course import supervision
from hoplab.course.supervision import Limits, supervise

SLEEP = "import time; time.sleep(100)"


def starting(code, options=""):
    """Code that starts a process for this code, and notes its id."""
    return (
        "import subprocess, sys\n"
        f"child = subprocess.Popen([sys.executable, '-c', {code!r}], {options})\n"
        "open('id', 'w').write(str(child.pid))\n"
    )


def has_ended(folder):
    with contextlib.suppress(psutil.NoSuchProcess):
        child = psutil.Process(int((folder / "id").read_text()))
        return any(child.status() == psutil.STATUS_ZOMBIE or time.sleep(0.1) for _ in range(300))
    return True


def test_a_child_in_a_session_of_its_own_ends_with_its_parent_and_a_bystander_does_not(tmp_path):
    bystander = psutil.Popen([sys.executable, "-c", SLEEP], cwd=tmp_path)
    code = starting(SLEEP, "start_new_session=True") + "sys.exit(4)"
    try:
        assert supervise([sys.executable, "-c", code], tmp_path, Limits(600, 1)).endswith("exit status 4")
        assert has_ended(tmp_path) and bystander.poll() is None
    finally:
        bystander.kill()
        bystander.wait()


def test_at_the_time_limit_even_a_child_without_the_mark_ends(tmp_path, monkeypatch):
    """The clock stands still until the child is there."""
    note = tmp_path / "id"
    monkeypatch.setattr(supervision, "monotonic", lambda: 9 * bool(note.exists() and note.read_text()))
    code = starting(SLEEP, "env={'SYSTEMROOT': os.getenv('SYSTEMROOT', '')}")
    command = [sys.executable, "-c", f"import os\n{code}{SLEEP}"]
    assert supervise(command, tmp_path, Limits(5, 1)) == "stopped at the limit of 5 seconds"
    assert has_ended(tmp_path)


@pytest.mark.parametrize(("gigabytes", "ending"), [(0.1, "0.1 GB of memory"), (1, "exit status 0")])
def test_a_childs_memory_counts(tmp_path, gigabytes, ending):
    stay = 100 if "GB" in ending else 0.5
    code = starting(f"import time; held = b'x' * 150_000_000; time.sleep({stay})") + "child.wait()"
    assert supervise([sys.executable, "-c", code], tmp_path, Limits(600, gigabytes)).endswith(ending)
    assert has_ended(tmp_path)
