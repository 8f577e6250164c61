"""The time and the peak memory of a whole process."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil


def watch(command: list[str], environment: Mapping[str, str]) -> dict[str, float]:
    """Run a command; its time, and the peak of its resident memory, looked at 50 times a second."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        raise SystemExit(f"This failed: {' '.join(command)}")
    return {"seconds": time.perf_counter() - start, "peak_gb": peak / 1e9}


def measured_in_child() -> dict[str, Any]:
    """Run this script again with `--child FILE`. Returns the JSON that it writes there, and its peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "times.json")
        peak = watch([sys.executable, *sys.argv, "--child", str(file)], os.environ)["peak_gb"]
        return json.loads(file.read_bytes()) | {"peak_gb": peak}
