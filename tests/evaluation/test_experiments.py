"""Running experiments: every one on a tiny slice, and what the runner promises."""

import csv
import io
import json
import shlex
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import silhouette_score

import hoplab
from hoplab.cli import main
from hoplab.corpus.benchmarks import BENCHMARKS
from hoplab.evaluation import outcomes
from hoplab.evaluation.experiments import EXPERIMENTS, Experiment, Result, Row, corpora, vary
from hoplab.evaluation.experiments.bench import SharingEncoder
from hoplab.evaluation.experiments.catalogue import each
from hoplab.evaluation.experiments.claims import CLAIMS
from hoplab.evaluation.experiments.faults import Faulty
from hoplab.evaluation.experiments.plan import jobs
from hoplab.evaluation.experiments.run import make_plan
from hoplab.evaluation.experiments.tables import Table
from hoplab.evaluation.experiments.verdicts import ledger
from hoplab.evaluation.published import published_rows
from hoplab.files import bundled
from hoplab.index.clustering import cluster_level
from hoplab.index.nesting import prefix
from hoplab.methods.matrag import MATRAG, PAPER
from hoplab.models.encoder import Encoder
from hoplab.models.entities import Rules

TEACHING = hoplab.load_dataset("teaching")
QUICK = {"datasets": "teaching", "profile": "static", "retrieval_only": True, "limit": 20}
OWN = Experiment("own", "Passages a hop", vary("max_hop", each("hop", [1, 3]), {"": MATRAG}), ("recall@5",))


@pytest.fixture(scope="module")
def tiny():
    questions = [q for q in corpora.on_topic(TEACHING) if q.kind == "2hop"][:3]
    gold = {id for question in questions for piece in question.gold for id in piece}
    passages = [p for row, p in enumerate(TEACHING.passages) if p.id in gold or row % 8 == 0]
    return replace(TEACHING, passages=passages, questions=questions)


@pytest.fixture(scope="module")
def everything(tiny):
    return hoplab.reproduce("all", datasets=tiny, profile="static", answers=1)


@pytest.fixture
def asked(monkeypatch):
    """Each question that a method is really run on."""
    log, run = [], outcomes.run_question
    monkeypatch.setattr(outcomes, "run_question", lambda *given: log.append(given[-1]) or run(*given))
    return log


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_experiment_takes_every_measure_of_every_row(everything, name):
    result = everything[name]
    for row in result.experiment.rows:
        assert all(result.has("teaching", row.label, measure) for measure in result.experiment.measures)
    assert "not run yet" not in repr(result) and "wordllama" in repr(result)
    assert result.figure().axes[0].get_title() == "teaching"


def test_scores_are_those_of_evaluate(everything, tiny):
    methods = {"matrag-paper: p=3": replace(PAPER, parents=3), "matrag: p=1": replace(MATRAG, parents=1)}
    report = hoplab.evaluate(tiny, methods, profile="static", retrieval_only=True, resume=False)
    for label in methods:
        ours = everything["matrag-2"].values("teaching", label, "recall@5")
        assert ours == pytest.approx(report.values(label, "recall@5"))


def test_a_method_that_reads_to_retrieve_has_recall_only_where_it_answered(everything):
    counts = {row: len(everything["hiq-2"].observed("teaching", row, "recall@5")) for row in ("dense", "hiq")}
    assert counts == {"dense": 3, "hiq": 1}
    assert "(n=1)" in repr(everything["hiq-2"])


def test_ten_passages_are_more_tokens_than_five_though_the_window_is_the_same(everything):
    five, ten = (everything["matrag-1"].mean("teaching", f"matrag: K={k}", "context_tokens") for k in (5, 10))
    assert ten > 1.5 * five and ten > 512


def test_the_parts_of_a_response_add_up(everything):
    split = everything["time-split"]
    retrieval, encoding, search, _ = (split.mean("teaching", "dense", m) for m in split.experiment.measures)
    assert retrieval == pytest.approx(encoding + search, abs=2e-5) and encoding > 0


def test_rows_by_hops_count_only_their_own_questions(everything):
    counts = [len(everything["hiq-7"].observed("teaching", f"{n} hops: hiq", "f1")) for n in (2, 3, 4)]
    assert counts == [1, 0, 0]


def test_cluster_scores_agree_with_scikit_learn(everything, tiny):
    vectors = hoplab.Index.build(tiny, profile="static").vectors
    labels = cluster_level(vectors, "hdbscan", 64)
    kept, row = labels >= 0, "matrag-paper, level 1 (64): prefix"
    own, common = (silhouette_score(prefix(vectors[kept], width), labels[kept]) for width in (64, 256))
    assert everything["matrag-9"].mean("teaching", row, "silhouette") == pytest.approx(own, abs=1e-4)
    found = [everything["common-space"].mean("teaching", row, m) for m in ("common_silhouette", "noise")]
    assert found == pytest.approx([common, 100 - 100 * kept.mean()], abs=1e-2)


def test_every_published_figure_has_its_place_but_those_we_cannot_run():
    placed = {
        (experiment.name, row.published, dataset, measure, experiment.published(row, dataset, measure))
        for experiment in EXPERIMENTS.values()
        for row in experiment.rows
        for dataset in experiment.datasets
        for measure in experiment.measures
    }
    left = set()
    for f in published_rows():
        name, dataset = f"{f['paper']}-{f['table']}", f["dataset"].replace("average", "musique")
        if (name, f["system"], dataset, f["metric"], float(f["value"])) not in placed:
            left.add(f["setting"] if name == "hiq-3" else f["system"])
    assert left == {"coding agent", "RLM", "triggered, clean", "level=5 width=768"}


def test_every_claim_names_rows_and_measures_that_exist():
    for trial in (trial for claim in CLAIMS for trial in claim.trials):
        experiment = EXPERIMENTS[trial.experiment]
        assert {trial.ours, *trial.rivals} <= {row.label for row in experiment.rows}
        assert {trial.measure, trial.rival_measure or trial.measure} <= set(experiment.measures)


def test_an_interrupted_run_goes_on_to_the_same_result(empty_cache, asked, monkeypatch):
    whole = hoplab.reproduce(OWN, resume=False, **QUICK)
    run = outcomes.run_question

    def fragile(*given):
        if len(asked) == 65:
            raise KeyboardInterrupt
        return run(*given)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(outcomes, "run_question", fragile)
        hoplab.reproduce(OWN, **QUICK)
    assert hoplab.reproduce(OWN, **QUICK).runs == whole.runs
    assert len(asked) == 80


def test_a_changed_setting_model_or_corpus_is_run_afresh(empty_cache, asked, tiny):
    def runs(experiment=OWN, **changes):
        before = len(asked)
        hoplab.reproduce(experiment, **QUICK | {"datasets": tiny} | changes)
        return len(asked) - before

    assert [runs(), runs()] == [6, 0]
    assert runs(replace(OWN, rows=vary("max_hop", each("hop", [1, 2]), {"": MATRAG}))) == 3
    assert runs(replace(OWN, rows=(replace(OWN.rows[0], faults=0.5),))) == 3
    assert runs(encoder="wordllama#window=64") == 6
    assert runs(datasets=replace(tiny, passages=tiny.passages[1:])) == 6


def test_changed_gold_labels_are_scored_afresh(tiny):
    unfindable = [replace(question, gold=(frozenset(["nowhere"]),)) for question in tiny.questions]
    before, after = (
        hoplab.reproduce(OWN, **QUICK | {"datasets": replace(tiny, questions=questions)})
        for questions in (tiny.questions, unfindable)
    )
    assert before.mean("teaching", "hop=1", "recall@5") > after.mean("teaching", "hop=1", "recall@5") == 0
    assert "missing from the corpus, counted as not found: 3" in repr(after)


def test_a_query_is_encoded_once_for_all_settings(teaching_index, monkeypatch):
    text, computed, compute = f"Which ferry {np.random.default_rng().random()}?", [], Encoder._compute
    expected = teaching_index.encode_query(text)
    monkeypatch.setattr(Encoder, "_compute", lambda *a, **k: computed.append(a[1]) or compute(*a, **k))
    for _ in range(2):
        assert np.array_equal(
            SharingEncoder(teaching_index.encoder.name).encode([text], "query")[0], expected
        )
    assert computed == [[text]]


def test_several_samples_are_averaged():
    three = hoplab.reproduce(OWN, samples=3, seed=5, **QUICK)
    singles = [hoplab.reproduce(OWN, seed=seed, **QUICK) for seed in (5, 6, 7)]
    assert [three.ids("teaching")[n::3] for n in range(3)] == [one.ids("teaching") for one in singles]
    every = np.concatenate([one.values("teaching", "hop=1", "recall@5") for one in singles])
    line = three.line("teaching", OWN.rows[0], "recall@5")
    assert line["measured"] == pytest.approx(np.nanmean(every))
    assert line["n"] < np.isfinite(every).sum(), "a question that was drawn twice counts once"
    means = [one.mean("teaching", "hop=1", "recall@5") for one in singles]
    assert line["sd_of_samples"] == pytest.approx(np.std(means, ddof=1))


def test_tuning_tables_use_validation_questions_and_the_others_do_not():
    validation = {question.id for question in hoplab.load_dataset("teaching", "validation").questions}
    for name, experiment in EXPERIMENTS.items():
        sample = next(jobs(experiment, make_plan([], datasets="teaching"))).sample
        ids = {question.id for question in sample.questions}
        assert ids <= validation if name in ("matrag-1", "matrag-2", "matrag-3") else not ids & validation


def test_a_papers_profile_reads_every_question_of_every_benchmark(benchmarks):
    def answered(profile):
        planned = jobs(EXPERIMENTS["matrag-10"], make_plan([], profile, data=benchmarks))
        return {(job.sample.dataset.name, job.count) for job in planned}

    assert answered("laptop") == {("hotpotqa", 100)}
    assert answered("paper-matrag") == {(name, 500) for name in BENCHMARKS}


@pytest.mark.parametrize("rate", [0, 0.25, 1])
def test_entities_fail_at_the_rate_asked_for(rate):
    texts = [passage.full_text for passage in TEACHING.passages]
    sound, faulty = Rules().extract(texts), Faulty(Rules(), rate).extract(texts)
    total = sum(map(len, sound))
    intact = sum(len(set(before) & set(after)) for before, after in zip(sound, faulty, strict=True))
    assert 1 - intact / total == pytest.approx(rate, abs=0.02)
    assert 1 - sum(map(len, faulty)) / total == pytest.approx(rate / 2, abs=0.02)


def test_the_narrow_corpus_and_its_control_differ_only_in_topic():
    narrow, mixed = corpora.narrow(TEACHING), corpora.mixed(TEACHING)
    gold = {id for question in corpora.on_topic(TEACHING) for piece in question.gold for id in piece}
    assert len(narrow) == len(mixed) and all(gold <= {p.id for p in corpus} for corpus in (narrow, mixed))
    on_topic = [
        sum(bool(corpora.TEACHING_TOPIC.search(p.text)) for p in corpus) for corpus in (narrow, mixed)
    ]
    assert on_topic[0] > 2 * on_topic[1]


def test_the_large_corpus_is_labelled_and_encoded_by_the_static_model(tiny, tmp_path):
    (more := tmp_path / "more.jsonl").write_text('{"title": "Extra", "text": "One more passage."}\n')
    result = hoplab.reproduce("hiq-1", datasets=tiny, methods="dense", retrieval_only=True, corpus=more)
    run = result.runs["teaching"]["dense"]
    assert (run["passages"], run["models"]["encoder"]) == (len(tiny.passages) + 1, "wordllama")
    assert "more.jsonl, not the paper's full corpus" in repr(result) and str(tmp_path) not in repr(result)


def totals(table):
    return {name: float(cell.replace(",", "")) for name, cell in list(table.rows[-1].items())[1:]}


def test_a_dry_run_comes_near_the_real_cost(everything, tiny):
    options = {"datasets": tiny, "profile": "static", "answers": 1, "timings": False}
    estimated, real = totals(hoplab.reproduce("hiq-8", dry_run=True, **options)), everything["hiq-8"]
    for name, measure in {"calls": "model_calls", "input tokens": "input_tokens"}.items():
        spent = sum(real.mean("teaching", row.label, measure) for row in real.experiment.rows)
        assert 1 / 2.5 < estimated[name] / spent < 2.5


def test_a_dry_run_of_a_papers_profile_loads_no_model(empty_cache, monkeypatch):
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("a dry run went online"))
    options = {"datasets": "teaching", "profile": "paper-hiq", "dry_run": True, "limit": 10}
    assert totals(hoplab.reproduce("hiq-2", methods="dense", **options))["calls"] == 10
    assert totals(hoplab.reproduce("hiq-2", methods="proprag", **options))["calls"] >= 2000, (
        "it reads the corpus"
    )
    assert len(hoplab.reproduce("all", **options).rows) == len(EXPERIMENTS) + 1
    assert not empty_cache.exists()


def test_the_command_lists_runs_and_exports(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["reproduce"]) == 0 and set(EXPERIMENTS) <= set(capsys.readouterr().out.split())
    assert main(shlex.split("reproduce beam --dataset teaching --profile static --limit 9")) == 0
    folder = tmp_path / "hoplab-results" / "static"
    assert {file.suffix for file in folder.iterdir()} == {".json", ".csv", ".md", ".tex", ".png"}
    result = Result.stored(EXPERIMENTS["beam"], folder)
    assert repr(result) in capsys.readouterr().out
    assert {"python", "numpy"} <= result.about["environment"]["versions"].keys()
    line = next(csv.DictReader(io.StringIO((folder / "beam.csv").read_text())))
    assert float(line["measured"]) == pytest.approx(
        result.mean("teaching", line["row"], "recall@5"), abs=1e-3
    )
    assert not any(question.text in (folder / "beam.json").read_text() for question in TEACHING.questions)


def test_an_exported_result_keeps_its_intervals_but_not_for_other_scores(everything, tmp_path, monkeypatch):
    result = everything["hierarchy"]
    result.export(tmp_path, ["json"])
    stored, table = Result.stored(result.experiment, tmp_path), replace(result, intervals={}).to_csv()
    monkeypatch.setattr("hoplab.evaluation.experiments.result.interval", lambda values: (0, -7, 7))
    assert stored.to_csv() == table
    stored.runs["teaching"]["dense"]["scores"]["recall@5"][0] = 0.123
    assert stored.interval("teaching", "dense", "recall@5")[1:] == (-7, 7)


def test_a_run_with_nothing_to_measure_replaces_no_file(tmp_path):
    (tmp_path / "hiq-7.json").write_text("an earlier result")
    assert not hoplab.reproduce("hiq-7", out=tmp_path, **QUICK).runs
    assert [file.read_text() for file in tmp_path.iterdir()] == ["an earlier result"]


def test_a_rows_name_stays_text_in_every_form(tmp_path):
    name = r"=1+1 <b>|$x^2_\input{a}%&"
    result = hoplab.reproduce(replace(OWN, rows=(Row(name, "dense"),)), out=tmp_path, **QUICK)
    assert f"'{name}" in result.to_csv() and "&lt;b&gt;" in result._repr_html_()
    assert r"\<b\>\|\$x" in result.to_markdown()
    assert r"\$x\textasciicircum{}2\_\textbackslash{}input\{a\}\%\&" in result.to_latex()


@pytest.mark.parametrize(
    ("experiment", "options", "message"),
    [
        ("matrag-12", {}, "no experiment 'matrag-12'"),
        ("beam", {"limit": 0}, "at least 1"),
        ("beam", {"samples": 2, "limit": None}, "need a size"),
        ("beam", {"samples": 2, "limit": 999}, "every sample would be the same"),
        ("beam", {"methods": "bem=4"}, "No row or group"),
        ("beam", {"methods": "bem=4", "dry_run": True}, "No row or group"),
        ("beam", {"limt": 3}, "no option 'limt'"),
        ("beam", {"datasets": "nowhere"}, "neither a question file"),
    ],
)
def test_bad_input_gets_a_clear_error(experiment, options, message):
    with pytest.raises(hoplab.HoplabError, match=message):
        hoplab.reproduce(experiment, **QUICK | options)


@pytest.mark.parametrize("change", [{"name": "../x"}, {"rows": OWN.rows * 2}, {"measures": ("speed",)}])
def test_a_faulty_experiment_is_refused(change):
    with pytest.raises(hoplab.HoplabError, match="needs"):
        replace(OWN, **change)


def assert_close(stored, fresh):
    """Another processor rounds differently, which reorders a near tie now and then."""
    for dataset, rows in fresh.runs.items():
        count = len(fresh.ids(dataset))
        assert fresh.ids(dataset) == stored.ids(dataset)[:count]
        for label, run in rows.items():
            assert run["corpus_checksum"] == stored.runs[dataset][label]["corpus_checksum"]
            measure = fresh.experiment.measures[0]
            change = fresh.values(dataset, label, measure) - stored.values(dataset, label, measure)[:count]
            differing = np.sum(np.abs(change) > 0.1)
            assert np.isfinite(change).any() and differing <= 1 + count // 10, (
                f"rerun: {stored.about['command']}"
            )


@pytest.mark.parametrize("name", ["hierarchy", "matrag-5"])
def test_a_teaching_slice_gives_its_stored_scores(name, tmp_path, teaching_index):
    stored = Result.stored(EXPERIMENTS[name], bundled("data/results/reproduce/teaching"))
    _, *arguments = shlex.split(stored.about["command"])
    assert main([*arguments, "--fresh", f"--out={tmp_path}", "--format=json"]) == 0
    fresh = Result.stored(stored.experiment, tmp_path)
    assert fresh.runs["teaching"].keys() == stored.runs["teaching"].keys()
    assert_close(stored, fresh)


def test_a_benchmark_slice_gives_its_stored_scores(benchmarks):
    options = {"datasets": "2wiki", "methods": ["matrag-paper, static", "matrag, static"], "limit": 60}
    fresh = hoplab.reproduce("matrag-11", data=benchmarks, retrieval_only=True, resume=False, **options)
    assert len(fresh.runs["2wiki"]) == 4
    assert_close(hoplab.reproduce("matrag-11", stored=True), fresh)


def test_stored_results_have_only_rows_and_measures_that_still_exist():
    for path in bundled("data/results/reproduce").glob("*.json"):
        experiment = EXPERIMENTS[path.stem]
        for rows in json.loads(path.read_bytes())["runs"].values():
            assert rows.keys() <= {row.label for row in experiment.rows}
            assert all(run["scores"].keys() <= set(experiment.measures) for run in rows.values())


def test_a_terminal_and_latex_get_a_table_for_each_benchmark_and_verdicts_in_sentences():
    result = hoplab.reproduce("matrag-4", stored=True)
    first = ledger({"matrag-4": result})[0]
    for text in (repr(result), result.to_latex()):
        assert all(f"{name}: Recall@5" in text for name in ("HotpotQA", "2Wiki", "MuSiQue"))
        assert f"matrag-paper: {first['verdict']}. Recall@5: ours {first['ours']}; paper +7.2" in text
    assert max(len(line) for line in repr(result).splitlines() if line.startswith("---")) <= 100
    assert "-{}-limit" in Table("", notes=["--limit"]).to_latex()  # two hyphens would be set as a dash


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_every_experiment_is_stored_whole_with_the_intervals_of_its_scores(name):
    stored = hoplab.reproduce(name, stored=True)
    assert "not run yet" not in repr(stored).lower()
    measure = stored.experiment.measures[0]
    figure = (stored.datasets(measure)[0], stored.experiment.rows[-1].label, measure)
    fresh = replace(stored, intervals={}).interval(*figure)
    assert stored.interval(*figure) == pytest.approx(fresh, rel=0.05, nan_ok=True)


def test_timed_rows_take_turns_at_different_questions_and_keep_their_own_seconds(tiny, monkeypatch):
    turns = []

    def timed(bench, job, question):
        turns.append((job.row.name, question.id))
        return {"response_seconds": 10 * int(job.row.name) + tiny.questions.index(question)}

    monkeypatch.setattr("hoplab.evaluation.experiments.probes._timed", timed)
    race = Experiment("race", "Two rows", (Row("1", "dense"), Row("2", "bm25")), ("response_seconds",))
    result = hoplab.reproduce(race, datasets=tiny, profile="static", resume=False)
    assert [row for row, _ in turns] == ["1", "2"] * 4
    assert all(one != other for (_, one), (_, other) in zip(turns[::2], turns[1::2], strict=True))
    assert result.values("teaching", "1", "response_seconds").tolist() == [10, 11, 12]
    assert result.values("teaching", "2", "response_seconds").tolist() == [20, 21, 22]
