"""Whether this machine can run the lessons. Nothing is downloaded, and no model is asked anything."""

import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from hoplab.errors import HoplabError
from hoplab.files import cache_folder
from hoplab.models import hub, remote
from hoplab.models.devices import choose_device, cores
from hoplab.models.endpoints import Endpoint, is_remote, locate
from hoplab.models.profiles import Profile
from hoplab.models.recipes import parse_name

MEMORY_GB, DISK_GB = 4, 2
COMPILED = ("ctranslate2", "torch") + ("faiss",) * (sys.platform != "darwin")  # a Mac never loads FAISS


@dataclass(frozen=True)
class Finding:
    state: str  # "ok", "note" or "FIX"
    subject: str
    words: str


def examine(profile: Profile) -> Iterator[Finding]:
    yield Finding("ok", "Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}")
    yield (installed := packages())
    if installed.state == "FIX":
        return  # the other checks need those packages
    yield from map(loads, COMPILED)
    yield from (kernel(), widgets(), machine(profile.device), cache())
    for role, name in models_of(profile).items():
        try:
            state, words = _served(locate(name, role == "encoder")) if is_remote(name) else _stored(name)
        except HoplabError as error:
            state, words = "FIX", str(error)
        yield Finding(state, role, words)


def models_of(profile: Profile) -> dict[str, str]:
    """The models that do not come with hoplab itself, by role and without their options."""
    roles = ("encoder", "entities", "reader", "planner", "reranker")
    names = {role: parse_name(getattr(profile, role)).model for role in roles}
    return {
        role: name
        for role, name in names.items()
        if name not in ("rules", "wordllama") and not name.startswith("recorded:")
    }


def packages() -> Finding:
    from packaging.requirements import Requirement

    needs = map(Requirement, metadata.requires("hoplab") or [])
    needs_here = [need for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    unmet = [
        f'"{need.name}{need.specifier}"'
        for need in needs_here
        if not (found := _version(need.name)) or not need.specifier.contains(found, prereleases=True)
    ]
    if unmet:
        return Finding("FIX", "packages", f"Run: {sys.executable} -m pip install {' '.join(unmet)}")
    return Finding("ok", "packages", f"hoplab {metadata.version('hoplab')} and all that it needs")


def loads(module: str) -> Finding:
    """In a process of its own, since a compiled library that does not suit the machine may crash."""
    command = [sys.executable, "-c", f"import {module}; print({module}.__version__)"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if not done.returncode:
        return Finding("ok", module, f"{done.stdout.split()[-1]} loads")
    cause = done.stderr.strip().rpartition("\n")[2][:200] or f"exit status {done.returncode}"
    remedy = "Install it again; on Windows, install Microsoft's Visual C++ runtime first."
    return Finding("FIX", module, f"It does not load ({cause}). {remedy}")


def kernel() -> Finding:
    """The commonest cause of "No module named hoplab" is a notebook that runs in another Python."""
    from jupyter_client.kernelspec import KernelSpecManager

    python = KernelSpecManager().get_kernel_spec("python3").argv[0]
    if Path(python).parent in (Path(), Path(sys.executable).parent):  # Jupyter reads a bare name as its own
        return Finding("ok", "kernel", "notebooks run in this Python")
    remedy = f"Run: {sys.executable} -m ipykernel install --sys-prefix"
    return Finding("FIX", "kernel", f"Notebooks would run in {python}. {remedy}")


def widgets() -> Finding:
    """pip pairs the early ipywidgets 7.7 with a JupyterLab extension that can draw only version 8."""
    ours, extension = _version("ipywidgets"), _version("jupyterlab_widgets")
    if ours.startswith("7.") and not extension.startswith("1."):
        remedy = f"Run: {sys.executable} -m pip install --upgrade ipywidgets"
        return Finding("FIX", "widgets", f"This JupyterLab cannot draw those of ipywidgets {ours}. {remedy}")
    return Finding("ok", "widgets", f"ipywidgets {ours}")


def machine(device: str) -> Finding:
    import psutil

    memory = psutil.virtual_memory().total / 1e9
    try:
        words = f"{cores()} cores, {memory:.0f} GB of memory; models run on: {choose_device(device)}"
    except HoplabError as error:
        return Finding("FIX", "machine", str(error))
    if memory < MEMORY_GB:
        return Finding("note", "machine", f"{words}. Under {MEMORY_GB} GB, keep one lesson open at a time.")
    return Finding("ok", "machine", words)


def cache() -> Finding:
    folder, remedy = cache_folder(), "Set HOPLAB_CACHE to another folder."
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return Finding("FIX", "cache", f"{folder} cannot be written to ({error.strerror}). {remedy}")
    free = shutil.disk_usage(folder).free / 1e9
    if free < DISK_GB:
        return Finding(
            "note", "cache", f"{folder} has {free:.1f} GB free; a first run needs {DISK_GB}. {remedy}"
        )
    return Finding("ok", "cache", f"{folder}, with {free:.0f} GB free")


def _version(package: str) -> str:
    """Empty if it is not installed."""
    return next((found.version for found in metadata.distributions(name=package)), "")


def _stored(name: str) -> tuple[str, str]:
    """The hub is asked only about a model that is not on this disk."""
    if hub.cached(name):
        return "ok", f"{name} is on this machine"
    import httpx
    from huggingface_hub import HfApi, errors

    try:
        HfApi().model_info(name, timeout=hub.PATIENCE)
    except (errors.HfHubHTTPError, errors.HFValidationError):
        return "FIX", f"The hub will not give {name}. Check the name; for a gated model run `hf auth login`."
    except (httpx.HTTPError, OSError):
        remedy = "Connect to the internet, or set HOPLAB_CACHE to a folder written by `hoplab teach fetch`."
        return "FIX", f"{name} is not on this machine, and the hub cannot be reached. {remedy}"
    return "note", f"{name} will be downloaded on first use"


def _served(endpoint: Endpoint) -> tuple[str, str]:
    where = f"{endpoint.model} at {endpoint.url}"
    if endpoint.kind == "openai":
        return "note", f"{where} {'has a' if endpoint.key() else 'has no'} key, and was not contacted"
    held = {str(model.model).lower() for model in remote.request(endpoint, lambda c: c.list().models)}
    if held & {endpoint.model.lower(), f"{endpoint.model.lower()}:latest"}:
        return "ok", where
    return "FIX", f"Ollama at {endpoint.url} lacks the model. Run: ollama pull {endpoint.model}"
