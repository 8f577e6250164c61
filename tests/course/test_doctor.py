import json
import sys
from importlib import metadata

import pytest
from fixtures_ollama import serve  # noqa: F401
from huggingface_hub import constants

from hoplab.cli import main
from hoplab.course import checkup


@pytest.fixture
def doctor(serve, monkeypatch, capsys):  # noqa: F811
    """Runs the command with one model to look for, and gives its exit status and what it says of that model."""
    monkeypatch.setattr(checkup, "COMPILED", ())

    def run(model, role="planner"):
        built_in = {"encoder": "wordllama", "reader": "recorded:none", "reranker": "rules"}
        status = main(["doctor", *(f"--{r}={name}" for r, name in (built_in | {role: model}).items())])
        (line,) = [line for line in capsys.readouterr().out.splitlines() if line[6:].startswith(role)]
        return status, " ".join(line.split())

    return run


def test_ollama_is_asked_for_its_models_and_for_no_reply(doctor, serve):  # noqa: F811
    server = serve("unused")
    assert doctor(f"ollama:model@{server.url}") == (0, f"ok planner model at {server.url}")
    status, line = doctor(f"ollama:other@{server.url}")
    assert status == 1 and line.endswith("ollama pull other")
    assert not server.requests
    server.stop()
    status, line = doctor(f"ollama:model@{server.url}")
    assert status == 1 and "ollama serve" in line


def test_a_key_is_reported_but_never_shown_or_sent(doctor, serve, monkeypatch):  # noqa: F811
    server = serve("unused")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    assert "has no key" in doctor("openai:model")[1]
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")
    status, line = doctor("openai:model")
    assert status == 0 and "has a key" in line and "sk-not" not in line
    assert not server.requests


def test_a_model_is_on_disk_or_on_the_hub_or_out_of_reach(doctor, serve, monkeypatch, tmp_path):  # noqa: F811
    hub = serve("unused")
    monkeypatch.setattr(constants, "ENDPOINT", hub.url)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(hub.RequestHandlerClass, "do_GET", lambda self: self.reply(200, {"id": "a/b"}))
    assert doctor("a/b", "reader") == (0, "note reader a/b will be downloaded on first use")
    monkeypatch.setattr(hub.RequestHandlerClass, "do_GET", lambda self: self.reply(404, {}))
    status, line = doctor("a/b", "reader")
    assert status == 1 and "Check the name" in line
    hub.stop()
    status, line = doctor("a/b", "reader")
    assert status == 1 and "hoplab teach fetch" in line
    assert doctor(tmp_path, "reader") == (0, f"ok reader {tmp_path} is on this machine")


def test_missing_and_outdated_packages_are_named(monkeypatch):
    needs = ["numpy>=1", "pytest>=999", "not-installed", "also-absent; extra == 'site'"]
    monkeypatch.setattr(metadata, "requires", lambda _: needs)
    assert checkup.packages().words.endswith('pip install "pytest>=999" "not-installed"')


@pytest.mark.parametrize(
    ("ours", "extension", "state"),
    [("7.7.1", "3.0.17", "FIX"), ("7.8.5", "1.1.11", "ok"), ("8.1.5", "3.0.17", "ok")],
)
def test_widgets_that_jupyterlab_cannot_draw_are_noticed(ours, extension, state, monkeypatch):
    monkeypatch.setattr(checkup, "_version", {"ipywidgets": ours, "jupyterlab_widgets": extension}.get)
    assert checkup.widgets().state == state


def test_a_library_that_kills_its_process_is_reported(tmp_path, monkeypatch):
    (tmp_path / "brittle.py").write_text("import os; os._exit(9)")
    monkeypatch.chdir(tmp_path)
    assert "exit status 9" in checkup.loads("brittle").words
    assert checkup.loads("tabulate").words == f"{metadata.version('tabulate')} loads"


@pytest.mark.parametrize(
    ("python", "state"), [("python", "ok"), (sys.executable, "ok"), ("/old/python", "FIX")]
)
def test_a_kernel_of_another_python_is_noticed(python, state, tmp_path, monkeypatch):
    spec = tmp_path / "kernels" / "python3" / "kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": [python], "display_name": "Python", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    assert checkup.kernel().state == state


def test_a_cache_that_cannot_be_written_is_reported(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HOPLAB_CACHE", str(tmp_path / "file" / "cache"))
    assert checkup.cache().state == "FIX"
