"""Hi-Q's control flow with scripted operators and a scripted reader, then the whole with real models."""

from dataclasses import dataclass, field

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hoplab
from hoplab import api
from hoplab.corpus.trace import NO_ANSWER, Call
from hoplab.errors import HoplabError
from hoplab.evaluation.hiq import main
from hoplab.evaluation.hiq_plans import oracle, planner_statistics
from hoplab.evaluation.hiq_trigger import coverage, error_rates, refusals
from hoplab.files import bundled
from hoplab.methods.hiq import ABLATIONS, SLOT, Calibration, HiQ, Split, controller
from hoplab.models.calls import record
from hoplab.models.reader import Reading


@dataclass
class Script:
    """A reader that knows `facts`, and a planner that knows `splits`."""

    facts: dict = field(default_factory=dict)
    splits: dict = field(default_factory=dict)
    faulty: tuple = ()
    repaired: Split | None = None
    name: str = "script"
    asked: list = field(default_factory=list)

    def read(self, question, passages):
        self.asked.append(question)
        record(Call("read", self.name, question, "", 1, 1))
        return Reading(self.facts.get(question, "a guess"), question not in self.facts, 0.5)

    def resolve(self, question, given, history):
        return question.replace(SLOT, given.guess if given else "it")

    def expand(self, question, history):
        assert history[-1].question == question
        return self.splits.get(question)

    def verify(self, question, split, history):
        return "It drops a name." if split in self.faulty else ""

    def repair(self, question, split, objection, history):
        return self.repaired

    def synthesise(self, question, first, second, history):
        return second.guess if second.answered else None


@pytest.fixture(scope="module")
def run(static_index):
    def run(script, question="whole", k=5, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(controller, "load_reader", lambda name, device: script)
            patch.setattr(api, "_off_topic", lambda *_: False)  # a script's questions match no real passage
            return hoplab.ask(static_index, question, HiQ(**{"planner": script} | options), k)

    return run


HALVES = Split("who", "where is #1")
FACTS = {"who": "Ada", "where is Ada": "Arlen"}


def nodes(node):
    return [node, *(below for child in node.children for below in nodes(child))]


def test_an_answer_stops_the_tree(run):
    answer = run(Script({"whole": "Arlen"}, {"whole": HALVES}))
    assert (answer.text, answer.trace.tree.verdict, answer.trace.tree.children) == ("Arlen", "stop", ())


def test_the_prerequisite_is_written_into_the_dependent_question(run):
    answer = run(script := Script(FACTS, {"whole": HALVES}))
    assert answer.text == "Arlen"
    assert script.asked == [hop.query for hop in answer.trace.hops] == ["whole", "who", "where is Ada"]
    assert [(n.verdict, n.answer, len(n.calls)) for n in nodes(answer.trace.tree)] == [
        ("expand", "Arlen", 1),
        ("stop", "Ada", 1),
        ("stop", "Arlen", 1),
    ]


def test_the_second_half_runs_even_if_the_first_fails(run):
    answer = run(script := Script({}, {"whole": HALVES}))
    assert script.asked == ["whole", "who", "where is a guess"]
    assert (answer.text, answer.guess, answer.trace.tree.children[0].verdict) == (
        NO_ANSWER,
        "a guess",
        "fail",
    )


def test_one_repair_is_allowed(run):
    bad, worse = Split("bad", "bad"), Split("worse", "worse")
    assert run(Script(FACTS, {"whole": bad}, (bad,), HALVES)).text == "Arlen"
    failed = run(Script(FACTS, {"whole": bad}, (bad, worse), worse)).trace.tree
    assert (failed.verdict, failed.children) == ("fail", ())
    assert "drops a name" in failed.reason


@pytest.mark.parametrize(
    ("ablation", "facts", "asked"),
    [
        ("static split", FACTS, ["who", "where is Ada"]),
        ("no dependency order", FACTS, ["whole", "where is it", "who"]),
        ("always decompose", FACTS | {"whole": "Kell"}, ["whole", "who", "where is Ada"]),
    ],
)
def test_ablations_change_what_is_asked(run, ablation, facts, asked):
    run(script := Script(facts, {"whole": HALVES}), **ABLATIONS[ablation])
    assert script.asked == asked


def test_without_the_verifier_a_faulty_split_is_followed(run):
    assert run(Script(FACTS, {"whole": HALVES}, (HALVES,)), **ABLATIONS["no verifier"]).text == "Arlen"


def test_each_operator_can_have_its_own_model(run):
    strict = Script(faulty=(HALVES,))
    assert not run(Script(FACTS, {"whole": HALVES}), models={"verify": strict}).answered


@pytest.mark.parametrize(("wrong_stop_cost", "verdict"), [(0.9, "stop"), (1.0, "expand"), (4.0, "expand")])
def test_the_costs_set_the_threshold(run, wrong_stop_cost, verdict):
    even = Calibration("script", {"bias": 0.0}, {}, [])  # a doubt of one half, whatever the evidence
    script = Script(FACTS | {"whole": "Kell"}, {"whole": HALVES})
    answer = run(script, calibration=even, wrong_stop_cost=wrong_stop_cost)
    assert answer.trace.tree.verdict == verdict


def test_the_router_ignores_the_reader(run):
    sure = Calibration("script", {}, {"bias": -9.0}, [])
    assert run(script := Script({}, {"whole": HALVES}), calibration=sure, trigger="router").guess == "a guess"
    assert script.asked == ["whole"]


@pytest.mark.parametrize(
    ("facts", "believed"),
    [
        (FACTS, True),
        ({}, False),
        ({"who": "Ada"}, False),
        ({"who": "Ada", "whole": "Kell"}, False),  # the direct reading must have skipped a step
        ({"where is a guess": "Arlen"}, False),  # a sure answer about the wrong person
        ({"where is a guess": "Arlen", "whole": "Arlen"}, True),  # unless the direct reading agrees
    ],
)
def test_nothing_that_rests_on_a_refusal_is_believed(run, facts, believed):
    mild = Calibration("script", {"bias": -1.0}, {}, [])  # a doubt of 0.27, whatever the reader says
    assert run(Script(facts, {"whole": HALVES}), calibration=mild).answered == believed


def test_a_calibration_for_another_reader_is_refused(run):
    with pytest.raises(HoplabError, match="fitted for google/flan-t5-base"):
        run(Script(), trigger="calibrated")


@pytest.mark.parametrize(("depth", "size"), [(0, 1), (1, 3), (4, 31)])
def test_endless_splitting_ends_at_the_depth_limit(run, depth, size):
    answer = run(Script({}, {"whole": Split("whole", "whole")}), max_depth=depth)
    assert len(nodes(answer.trace.tree)) == len(answer.trace.calls) == size


NAMES = st.sampled_from(["whole", "mill", "river", "ship"])


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.dictionaries(NAMES, NAMES, max_size=2),
    st.dictionaries(NAMES, st.builds(Split, NAMES, NAMES | st.just(SLOT))),
    st.integers(0, 3),
    st.integers(1, 12),
    st.fixed_dictionaries(
        {"static": st.booleans(), "ordered": st.booleans(), "pool": st.sampled_from(["embedding", "rank"])}
    ),
)
def test_any_script_gives_a_bounded_tree_and_distinct_passages(run, facts, splits, depth, k, options):
    answer = run(Script(facts, splits), k=k, max_depth=depth, **options)
    assert len(nodes(answer.trace.tree)) < 2 ** (depth + 1)
    assert len({hit.row for hit in answer.hits}) == len(answer.hits) == k
    assert [hit.score for hit in answer.hits] == sorted((hit.score for hit in answer.hits), reverse=True)


def test_pooling_keeps_each_passages_best_score(run, static_index):
    answer = run(Script({}, {"whole": Split("mill", "ship")}))
    best = (static_index.vectors @ static_index.encoder.encode(["whole", "mill", "ship"], "query").T).max(
        axis=1
    )
    assert [hit.score for hit in answer.hits] == pytest.approx(sorted(best)[:-6:-1], abs=1e-5)


def test_it_runs_over_a_users_function(run):
    answer = run(Script({"whole": "Arlen"}), retriever=lambda index, question, k: [7, 3], pool="rank")
    assert [hit.row for hit in answer.hits] == [7, 3]


@pytest.mark.parametrize("retriever", ["matrag", "lightrag"])  # lightrag can also answer by itself
def test_it_runs_over_a_named_retriever(run, static_index, retriever):
    question = "Where was the founder of Belling Academy born?"
    answer = run(Script({question: "Arlen"}), question, retriever=retriever)
    alone = hoplab.retrieve(static_index, question, retriever)
    assert answer.trace.tree.hits == alone.hits and len(answer.trace.hops) == len(alone.trace.hops)


def test_a_method_that_only_answers_is_no_retriever(run):
    with pytest.raises(HoplabError, match="ircot is a method that answers"):
        run(Script(), retriever="ircot")


def test_with_no_passages_nothing_is_read(run):
    answer = run(script := Script({"whole": "Arlen"}), retriever=lambda index, question, k: [])
    assert (answer.text, script.asked) == (NO_ANSWER, [])


@pytest.mark.parametrize(
    "options",
    [
        {"trigger": "coin"},
        {"pool": "deep"},
        {"max_depth": 99},
        {"passages": 0},
        {"wrong_stop_cost": -1},
        {"models": {"plan": "rules"}},
        {"retriever": "hiq"},
    ],
)
def test_bad_settings_are_refused(run, options):
    with pytest.raises(HoplabError, match="Hi-Q"):
        run(Script(), **options)


@pytest.fixture(scope="module")
def two_hops():
    return [question for question in hoplab.load_dataset("teaching").questions if question.kind == "2hop"][:8]


def test_real_models_answer_more_by_splitting(teaching_index, two_hops):
    methods = {"dense": "dense", "hiq": "hiq", "oracle": oracle(two_hops)}
    questions = hoplab.Dataset("two hops", teaching_index.passages, two_hops)
    report = hoplab.evaluate(questions, methods, index=teaching_index)
    assert report.mean("hiq", "f1") >= report.mean("dense", "f1") + 0.25
    assert report.mean("oracle", "f1") >= 0.6
    assert report.mean("oracle", "reads") == 2


def test_the_trigger_catches_missing_evidence_that_abstention_misses(teaching_index, two_hops):
    rates = error_rates(teaching_index, two_hops, HiQ())
    assert rates["auto"]["wrong guesses accepted"] < rates["abstention"]["wrong guesses accepted"]
    found = coverage(teaching_index, two_hops, HiQ())
    assert found["leaves' union"] > found["root's top 5"]


def test_it_declines_when_the_evidence_is_withheld(teaching_index, two_hops):
    declined = refusals(teaching_index, two_hops[:5], HiQ())
    assert declined["right"] <= 0.25 and declined["gold withheld"] >= 0.6


def test_the_fit_command_writes_a_calibration_that_can_be_used(tmp_path, teaching_index, two_hops):
    main(["fit", "teaching", "--limit", "4", "--out", str(tmp_path / "fitted.json")])
    fitted = Calibration.load(tmp_path / "fitted.json")
    assert fitted.fitted_on == sorted(
        q.id for q in hoplab.load_dataset("teaching", "validation").questions[:4]
    )
    assert 0 < hoplab.ask(teaching_index, two_hops[0].text, HiQ(calibration=fitted)).trace.tree.doubt < 1
    with pytest.raises(HoplabError, match="not a calibration"):
        Calibration.load(tmp_path / "absent.json")


def test_a_fit_to_ones_own_questions_keeps_them_out_of_evaluations(tmp_path):
    folder = bundled("data") / "field_station"
    questions, documents = str(folder / "questions.csv"), str(folder / "documents")
    main(["fit", questions, "--corpus", documents, "--limit", "2", "--out", str(tmp_path / "own.json")])
    method = HiQ(calibration=Calibration.load(tmp_path / "own.json"), max_depth=0)
    report = hoplab.evaluate(questions, method, corpus=documents, limit=1)
    assert report.ids == [hoplab.load_dataset(questions, corpus=documents).questions[2].id]


def test_the_rules_agree_with_musiques_gold_steps(benchmarks):
    figures = planner_statistics(hoplab.load_dataset("musique", "validation", benchmarks).questions)
    assert figures["split"] > 0.8 and figures["first step agrees"] > 0.6


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Where did the leader of the Otter Census study?", "Dornbeck University"),
        ("Where did the leader of the Badger Survey study?", NO_ANSWER),
        ("Where was Mirela Voss born?", NO_ANSWER),
        ("What is the capital of Australia?", NO_ANSWER),
    ],
)
def test_the_default_answers_only_what_the_documents_say(station, question, text):
    assert hoplab.ask(station, question).text == text


@pytest.fixture(scope="module")
def station():
    return hoplab.Index.build(bundled("data") / "field_station" / "documents")
