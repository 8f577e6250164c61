import csv
import io
import json
import runpy
from pathlib import Path

import nbformat
import pytest

import hoplab
from hoplab.cli import main
from hoplab.course import assignment, bakeoff, grading
from hoplab.course.assignment import Assignment
from hoplab.course.supervision import Limits

SEED = 581920473365
REFERENCES = Path(__file__).with_name("references.py")
SOLVED = runpy.run_path(str(REFERENCES))
RETRIEVER = (
    "import hoplab\ndef my_retriever(index, question, k): return hoplab.retrieve(index, question, {!r}, k)"
)
SEARCH = "import numpy as np\ndef my_search(vectors, query, k): return np.argsort(-vectors @ query)[:k]"
RECALL = "def my_recall(ranking, gold, k): return sum(row in ranking[:k] for row in gold) / len(gold)"


def teach(*arguments):
    return main(["teach", *map(str, arguments)])


def sheet(content):
    return {row["file"]: row for row in csv.DictReader(io.StringIO(content.decode("utf-8-sig")))}


@pytest.fixture(scope="module")
def key():
    return Assignment.of(SEED)


@pytest.fixture(scope="module")
def graded(tmp_path_factory, key):
    """The handout with two puzzles and all else solved, a borrowed retriever, and files that are no use."""
    folder = tmp_path_factory.mktemp("class")
    (folder / "in" / "zoë").mkdir(parents=True)
    notebook = key.notebook("static")
    right = {q.text: q.answers[-1].upper() for q in key.puzzles[:2]} | {key.puzzles[2].text: "Atlantis"}
    cells = [REFERENCES.read_text(), RETRIEVER.format("bm25"), f"my_answers.update({right!r})"]
    notebook.cells += map(nbformat.v4.new_code_cell, cells)
    (folder / "in" / "borrower.py").write_text(RETRIEVER.format("chain"))
    nbformat.write(notebook, folder / "in" / "zoë" / "assignment.ipynb")
    (folder / "in" / "=1+1.ipynb").write_text('{"cells": [')
    (folder / "in" / "._resource-fork.ipynb").write_bytes(b"\0")
    assert teach("grade", folder / "in", "--seed", SEED, "--out", folder, "--profile", "static") == 0
    return folder


def test_each_part_gets_its_points_and_a_damaged_file_none(graded):
    marks = sheet((graded / "marks.csv").read_bytes())
    assert list(marks) == ["'=1+1.ipynb", "borrower.py", "zoë/assignment.ipynb"]
    damaged, _, solved = marks.values()
    assert (damaged["total"], damaged["notes"]) == ("0.0", "the file cannot be read")
    assert [float(solved[part]) for part in ("answers", "bridges", "fuse", "sign_test")] == [6, 15, 15, 10]
    assert solved["notes"] == ""
    assert float(solved["total"]) == pytest.approx(46 + float(solved["retriever"]))


def test_calling_the_kits_own_method_earns_nothing(graded):
    borrower = sheet((graded / "marks.csv").read_bytes())["borrower.py"]
    assert borrower["total"] == "0.0" and "calls the kit's chain" in borrower["notes"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["a.PY", "a (1).ipynb", "a.ipynb.json", "a.ipynb.txt"])
def test_an_oddly_saved_file_is_read(tmp_path, name, encoding):
    code = "x = 1  # café"
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": [code]}]}, ensure_ascii=False)
    (tmp_path / name).write_text(code if name == "a.PY" else notebook, encoding)
    assert grading.is_code(name) and grading.code_cells(tmp_path / name)[0][:-1] == code[:-1]


def test_the_leaderboard_and_the_mark_agree_with_evaluate(graded, key):
    data = hoplab.Dataset("hidden", key.world.passages, key.hidden)
    methods = {"dense": "dense", "zoë/assignment.ipynb": "bm25"}
    report = hoplab.evaluate(data, methods, profile="static", retrieval_only=True)
    lines = (graded / "leaderboard.md").read_text(encoding="utf-8").splitlines()
    rows = {cells[1].strip(): cells[3].strip() for line in lines[2:-2] if (cells := line.split("|"))}
    assert set(rows) == {*bakeoff.KIT, "borrower.py", "zoë/assignment.ipynb"}
    assert list(rows.values()) == sorted(rows.values(), reverse=True)
    for name in methods:
        assert rows[name] == "{:.1f} ({:.1f} to {:.1f})".format(*report.interval(name, "recall@5"))
    gain = report.difference("zoë/assignment.ipynb", "dense", "recall@5").mean
    mark = float(sheet((graded / "marks.csv").read_bytes())["zoë/assignment.ipynb"]["retriever"])
    assert 0 < gain < 15 and mark == pytest.approx(25 * gain / 15, abs=0.06)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--seed", SEED + 1], "Use the seed of the handout"),
        (["--seed", 7], "twelve digits"),
        (["--seed", SEED, "--lesson", "99"], "no lesson"),
        (["--seed", SEED, "--seconds", 0], "time limit"),
        (["--seed", SEED, "--memory", "nan"], "gigabytes"),
    ],
)
def test_a_mistake_stops_grading_before_any_mark(graded, tmp_path, capsys, options, message):
    assert teach("grade", graded / "in", "--out", tmp_path, *options) == 1
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_marks_are_never_written_over(graded, capsys):
    assert teach("grade", graded / "in", "--seed", SEED, "--out", graded) == 1
    assert "there already" in capsys.readouterr().err


def test_a_broken_cell_costs_only_itself(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-a-real-key")
    monkeypatch.setattr(grading, "STEPS", 200)  # three seconds for a cell, and ample time in all
    cells = [
        "import os; assert 'OPENAI_API_KEY' not in os.environ; open('results.jsonl', 'w').write('{}'); os.chdir('..')",
        "def (",
        "input()",
        "raise SystemExit",
        "%matplotlib inline\n%pip install nothing",
        "while True: pass",
        SEARCH,
        "def my_recall(ranking, gold, k):\n    while True: pass",
    ]
    results = grading.run(cells, {"lesson": "01", "seed": 1}, Limits(600, 3))
    assert results["passed"] == ["search"] and results["finished"]
    assert [note.partition(":")[0] for note in results["note"]] == [
        "code cell 2 raised SyntaxError",
        "code cell 3 raised EOFError",
        "code cell 4 raised SystemExit",
        "code cell 6 took too long",
        "my_recall took too long",
        "my_f1 is not defined",
    ]


def test_a_crash_costs_its_cell_or_else_the_checks_still_to_come(tmp_path, capsys):
    cells = [SEARCH, "import os; os._exit(4)", f"import os\n{RECALL}\ndef my_f1(*_): os._exit(3)"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbformat.write(notebook, tmp_path / "a.ipynb")
    (tmp_path / "b.zip").touch()
    assert teach("grade", tmp_path, "--seed", 5, "--lesson", "01", "--out", tmp_path) == 0
    assert "no notebook or Python file: b.zip" in capsys.readouterr().out
    (row,) = sheet((tmp_path / "marks.csv").read_bytes()).values()
    assert [row[name] for name in ("search", "recall", "f1", "total")] == ["1.0", "1.0", "0.0", "2.0"]
    in_cell, in_check = row["notes"].split(" | ")
    assert (
        in_cell.startswith("code cell 2") and in_cell.endswith("status 4") and in_check.endswith("status 3")
    )


def test_no_name_or_note_becomes_a_formula_or_a_new_row():
    marks = [grading.Marks("@SUM(A1)", {"x": 1.0}, ['=HYPERLINK("x")\r\n+2,"\x1b[2J\ud800'])]
    ((name, row),) = sheet(grading.to_csv(marks)).items()
    assert name == "'@SUM(A1)" and row["notes"] == '\'=HYPERLINK("x") +2,"\\x1b[2J?'


@pytest.mark.parametrize("exercise", assignment.EXERCISES, ids=lambda exercise: exercise.name)
def test_the_reference_passes_under_any_seed_and_a_constant_does_not(exercise):
    for seed in range(30):
        verdict = exercise.judge(SOLVED[f"my_{exercise.name}"], seed)
        assert verdict.state == "passed", verdict.message
    assert all(exercise.judge(lambda *_, c=c: c).state == "wrong" for c in (None, 1.0, []))


@pytest.mark.parametrize(
    ("name", "right", "slip"),
    [
        ("bridges", r"(?!\w)", ""),
        ("bridges", 'name in text and re.search(rf"(?<!\\w){re.escape(name)}', 're.search(rf"(?<!\\w){name}'),
        ("bridges", "not find(name, question)", "name not in question"),
        ("fuse", "enumerate(ranking, 1)", "enumerate(ranking, 2)"),
        ("fuse", "(-scores[row], row)", "-scores[row]"),
        ("fuse", "(c + rank)", "(60 + rank)"),
        ("sign_test", " if a != b", ""),
        ("sign_test", ".pvalue", ".pvalue / 2"),
    ],
)
def test_a_likely_slip_is_caught(name, right, slip):
    names = {}
    exec(REFERENCES.read_text().replace(right, slip), names)
    assert getattr(assignment, name).judge(names[f"my_{name}"]).state == "wrong"


def test_the_handout_holds_no_solution_seed_or_key(tmp_path, key, capsys):
    assert teach("handout", tmp_path, "--seed", SEED) == 0
    files = {p.relative_to(tmp_path).as_posix(): p for p in tmp_path.rglob("*") if p.is_file()}
    text = "\n".join(path.read_text("utf-8") for name, path in files.items() if name.startswith("notebooks"))
    assert "notebooks/01_flat_retrieval.ipynb" in files and not any("solutions" in name for name in files)
    assert "solutions/" not in text and str(SEED) not in text
    assert all(text.count(q.text) == 1 for q in key.puzzles) and len(key.puzzles) == 5
    assert not any(q.text in text or q.id in text for q in key.hidden)
    practice = hoplab.load_dataset(files[f"notebooks/{key.name}/practice.json"])
    assert list(practice.passages) == list(key.world.passages)
    assert [q.gold for q in practice.questions] == [q.gold for q in key.world.validation]
    assert key.name in json.dumps(json.loads(files["notebooks/assignment.ipynb"].read_bytes()))
    assert teach("handout", tmp_path, "--seed", SEED) == 1 and "not empty" in capsys.readouterr().err
