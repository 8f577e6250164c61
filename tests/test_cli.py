import json
import os
import subprocess
import sys

import pytest

import hoplab
from hoplab.cli import main
from hoplab.evaluation import hiq

QUESTION = hoplab.load_dataset("teaching", "validation").questions[0].text


def output(capsys, *arguments):
    assert main(list(map(str, arguments))) == 0
    return capsys.readouterr().out


def test_ask_shows_the_answer_each_hop_and_the_evidence(capsys, teaching_index):
    expected = hoplab.ask(teaching_index, QUESTION, method="matrag")
    shown = output(capsys, "ask", QUESTION, "--method", "matrag")
    assert shown.startswith(f"Answer: {expected.text}") and "Hop 2:" in shown
    assert all(passage.title in shown for passage in expected.passages)


def test_the_chains_that_a_hop_scored_are_not_called_passages(capsys):
    shown = output(capsys, "ask", QUESTION, "--method", "chain", "--retrieval-only", "--profile", "static")
    assert shown.startswith("Hop 1: scored 1,008 candidates")


def test_ask_prints_hiqs_tree(capsys, teaching_index):
    tree = hoplab.ask(teaching_index, QUESTION, method="hiq").trace.tree
    shown = " ".join(output(capsys, "ask", QUESTION, "--method", "hiq").split())
    assert all(f"? {node.query}" in shown for node in (tree, *tree.children))


def test_a_saved_index_answers_as_a_fresh_one(capsys, tmp_path):
    output(capsys, "index", "teaching", "--out", tmp_path, "--profile", "static")
    ask = ["ask", QUESTION, "--method", "chain", "--retrieval-only", "--json"]
    saved = json.loads(output(capsys, *ask, "--index", tmp_path))
    assert len(saved["passages"]) == 5
    assert saved["passages"] == json.loads(output(capsys, *ask, "--profile", "static"))["passages"]


def test_evaluate_prints_what_python_returns(capsys, tmp_path):
    arguments = [
        "teaching",
        "--method",
        "bm25",
        "--limit",
        20,
        "--retrieval-only",
        "--save",
        tmp_path / "run.json",
    ]
    printed = json.loads(output(capsys, "evaluate", *arguments, "--json"))["methods"]["bm25"]["recall@5"]
    assert printed == hoplab.evaluate("teaching", ["bm25"], limit=20, retrieval_only=True).mean(
        "bm25", "recall@5"
    )
    assert printed == pytest.approx(
        hoplab.Report.load(tmp_path / "run.json").mean("bm25", "recall@5"), abs=0.01
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ask", " "], "empty"),
        (["ask", "Who?", "--method", "best"], "no method"),
        (["ask", "Who?", "--index", "nowhere"], "no index"),
        (["evaluate", "nothing"], "neither a question file"),
        (["evaluate", "teaching", "--save", "table.pdf"], ".csv"),
    ],
)
def test_a_mistake_is_one_line_and_a_failing_exit(capsys, arguments, message):
    assert main(arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize("victim", ["questions.csv", "notes.csv"])
def test_no_result_replaces_the_commands_own_input(capsys, tmp_path, monkeypatch, victim):
    monkeypatch.chdir(tmp_path)
    files = {"questions.csv": "question,supporting\nWho?,Ada\n", "notes.csv": "title,text\nAda,Ada sings.\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    inputs, out = ["questions.csv", "--corpus", "notes.csv"], str(tmp_path / victim)
    assert main(["evaluate", *inputs, "--save", out]) == main(["fit", *inputs, "--out", out]) == 1
    with pytest.raises(SystemExit):
        hiq.main(["fit", *inputs, "--out", out])
    assert capsys.readouterr().err.count("is an input of this command") == 3
    assert (tmp_path / victim).read_text() == files[victim]


def test_importing_hoplab_loads_no_heavy_library():
    code = "import sys, hoplab; hoplab.ask, hoplab.Index, hoplab.evaluate; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"torch", "transformers", "faiss", "pandas", "matplotlib", "sklearn", "datasets"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux's wheels use GNU OpenMP")
@pytest.mark.parametrize(
    ("own", "spins"), [({}, 1000), ({"GOMP_SPINCOUNT": "5"}, 5), ({"OMP_WAIT_POLICY": "passive"}, 0)]
)
def test_the_readers_threads_spin_briefly_unless_the_user_says_otherwise(own, spins):
    others = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    command = [sys.executable, "-c", "import hoplab, ctranslate2"]
    done = subprocess.run(command, env=others | own | {"OMP_DISPLAY_ENV": "verbose"}, capture_output=True)
    assert f"GOMP_SPINCOUNT = '{spins}'" in done.stderr.decode()


def test_a_slice_of_a_real_benchmark_scores_as_the_docs_say(capsys, benchmarks, tmp_path):
    stored, limit = hoplab.Report.load("answers-musique"), 20
    methods = [option for method in stored.results for option in ("--method", method)]
    saving = ["--limit", limit, "--save", tmp_path / "run.json"]
    assert " F1 " in output(capsys, "evaluate", benchmarks / "musique.json", *methods, *saving)
    fresh = hoplab.Report.load(tmp_path / "run.json")
    assert fresh.ids == stored.ids[:limit]
    # Another processor rounds differently. That moves a few answers, and can redraw HDBSCAN's clusters.
    for method, tolerance in {"dense": 11, "matrag": 16, "matrag-paper": 25}.items():
        for metric in ("recall@5", "f1"):
            then = stored.values(method, metric)[:limit].mean()
            assert fresh.mean(method, metric) == pytest.approx(then, abs=tolerance)


@pytest.mark.parametrize(("own", "timeout"), [({}, "16"), ({"OPENBLAS_THREAD_TIMEOUT": "20"}, "20")])
def test_importing_hoplab_shortens_numpys_spinning_before_numpy_loads(own, timeout):
    others = {name: value for name, value in os.environ.items() if name != "OPENBLAS_THREAD_TIMEOUT"}
    code = "import hoplab, os, sys; print(os.environ['OPENBLAS_THREAD_TIMEOUT'], 'numpy' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], env=others | own, capture_output=True, text=True)
    assert done.stdout.split() == [timeout, "False"]
