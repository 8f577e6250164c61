from dataclasses import replace
from types import SimpleNamespace

import pytest

import hoplab
from hoplab import Dataset, HoplabError, Passage, Question, Report
from hoplab.corpus.benchmarks import fitted_ids
from hoplab.evaluation import outcomes
from hoplab.evaluation.outcomes import run_key
from hoplab.methods.registry import resolve
from hoplab.models import reader

PASSAGES = [
    Passage(f"Isle {n}", f"Isle {n} is known for its {ware}.")
    for n, ware in enumerate(["wool", "cider", "slate", "lace", "salt", "honey", "rope"])
]


def question(name, *rows, **labels):
    return Question(
        name,
        f"Which isle is known for {name}?",
        gold=tuple(frozenset([PASSAGES[r].id]) for r in rows),
        **labels,
    )


TINY = Dataset("tiny", PASSAGES, [question("wool", 0, 1), question("salt", 4, 6), question("lace", 3)])


def first_five(index, question, k):
    return range(5)


def run(dataset=TINY, methods=("bm25",), **options):
    return hoplab.evaluate(dataset, methods, **{"profile": "static", "retrieval_only": True} | options)


@pytest.fixture
def asked(monkeypatch, empty_cache):
    """The questions that were really run, as opposed to read from the store."""
    log, real = [], outcomes.run_question
    monkeypatch.setattr(outcomes, "run_question", lambda *args: log.append(args[-1]) or real(*args))
    return log


def test_a_run_worked_out_on_paper():
    report = run(methods=[first_five, lambda index, q, k: [PASSAGES[6], PASSAGES[6], PASSAGES[4]]])
    assert report.results["first_five"]["recall@2"] == [1, 0, 0]
    assert report.results["first_five"]["recall@5"] == [1, 0.5, 1]
    assert report.results["first_five"]["all_gold@5"] == [1, 0, 1]
    assert report.results["<lambda>"]["recall@2"] == [0, 1, 0]
    assert report.to_frame().loc["<lambda>", "recall@5_gain"] == pytest.approx(-50)
    assert "83.3" in repr(report) and "3 questions" in repr(report) and "wordllama" in repr(report)


def test_a_stopped_run_keeps_finished_questions_and_resumes(asked, monkeypatch):
    counting = outcomes.run_question

    def stop_at_lace(*args):
        if "lace" in args[-1]:
            raise KeyboardInterrupt
        return counting(*args)

    monkeypatch.setattr(outcomes, "run_question", stop_at_lace)
    with pytest.raises(KeyboardInterrupt):
        run()
    monkeypatch.setattr(outcomes, "run_question", counting)
    resumed = run()
    assert len(asked) == 3
    assert resumed.results["bm25"]["recall@5"] == run(resume=False).results["bm25"]["recall@5"]


@pytest.mark.parametrize(
    "change",
    [
        {"methods": [hoplab.MatRAG(alpha=0.3)]},
        {"k": 6},
        {"dataset": replace(TINY, passages=PASSAGES[::-1])},
        {"encoder": "intfloat/e5-small-v2"},
    ],
)
def test_a_changed_setting_model_or_corpus_reuses_nothing(asked, change):
    base = {"methods": [hoplab.MatRAG(alpha=0.4)]}
    run(**base), run(**base)
    assert len(asked) == 3
    run(**base | change)
    assert len(asked) == 6


def test_a_users_function_is_never_answered_from_the_store(asked):
    run(methods=[first_five]), run(methods=[first_five])
    assert len(asked) == 6


def test_a_gold_passage_missing_from_the_corpus_is_reported():
    report = run(replace(TINY, passages=PASSAGES[:6]))
    assert "missing from the corpus" in repr(report) and "salt" in repr(report)


def test_missing_labels_are_left_out_and_not_scored_as_zero():
    questions = [question("wool", 0), question("salt", answers=("Isle 4",))]
    report = run(replace(TINY, questions=questions), retrieval_only=False)
    assert report.results["bm25"]["recall@5"] == [1, None]
    assert report.results["bm25"]["f1"][0] is None and report.mean("bm25", "f1") > 0
    assert "left out of recall" in repr(report) and "left out of EM and F1" in repr(report)


def test_questions_that_were_fitted_on_are_left_out():
    seen = replace(TINY.questions[0], id=min(fitted_ids()))
    report = run(replace(TINY, questions=[seen, *TINY.questions[1:]]))
    assert report.ids == ["salt", "lace"] and "Left out" in repr(report)
    assert "optimistic" in repr(run(replace(TINY, questions=[seen])))


def test_a_saved_report_holds_scores_and_no_text(tmp_path):
    report = run()
    report.save(tmp_path / "run.json")
    assert (
        Report.load(tmp_path / "run.json").results["bm25"]["recall@5"] == report.results["bm25"]["recall@5"]
    )
    assert "known for" not in (tmp_path / "run.json").read_text(encoding="utf-8")


def test_a_label_stays_text_everywhere():
    report = run(methods={"=1+1 <b>$x$|\x1b[2J": "bm25"})
    assert "\x1b" not in repr(report)
    assert "<b>" not in report._repr_html_()
    assert r"\<b\>\$x\$\|" in report.to_markdown()
    assert report.to_csv().splitlines()[1].startswith("'=1+1")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limit": 0}, "at least 1"),
        ({"methods": ["densse"]}, "Choose from"),
        ({"methods": []}, "at least one method"),
        ({"methods": [lambda index, q, k: [-1]]}, "no passage or row"),
        ({"methods": [lambda index, q, k: None]}, "should return passages"),
        ({"encodr": "x"}, "no option"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(HoplabError, match=message):
        run(**options)


def test_new_weights_behind_a_methods_own_planner_make_a_new_run(static_index, monkeypatch):
    digests = {"ollama:planner": "old"}
    monkeypatch.setattr(reader, "load_reader", lambda name, _: SimpleNamespace(identity=digests.get(name)))
    method = hoplab.HiQ(models={"expand": "ollama:planner"})
    before = run_key(static_index, method, 5, True)
    assert before == run_key(static_index, method, 5, True)
    digests["ollama:planner"] = "new"
    assert before != run_key(static_index, method, 5, True)


@pytest.mark.parametrize(("name", "plans"), [("hipporag2", True), ("kgp", True), ("dense", False)])
def test_new_weights_behind_the_profiles_planner_make_a_new_retrieval(static_index, monkeypatch, name, plans):
    digests = {"ollama:planner": "old"}
    monkeypatch.setattr(reader, "load_reader", lambda name, _: SimpleNamespace(identity=digests.get(name)))
    index = hoplab.Index(static_index.passages, replace(static_index.profile, planner="ollama:planner"), {})
    before = run_key(index, resolve(name), 5, False)
    digests["ollama:planner"] = "new"
    assert (before != run_key(index, resolve(name), 5, False)) == plans
