"""The ledger's rule, on made-up scores whose verdict is known."""

from dataclasses import asdict

import numpy as np
import pytest
from scipy import stats

from hoplab.evaluation.experiments import EXPERIMENTS, Result
from hoplab.evaluation.experiments.result import by_question
from hoplab.evaluation.experiments.verdicts import FAILS, HOLDS, INCONCLUSIVE, UNTESTABLE, judge, ledger
from hoplab.evaluation.stats import Interval, interval
from hoplab.models.profiles import PROFILES


def verdicts(name, measure, profile="paper-matrag", **datasets):
    """The ledger's lines for one experiment, given each data set's scores by row."""
    models = asdict(PROFILES[profile])
    runs = {
        dataset: {row: {"scores": {measure: list(values)}, "models": models} for row, values in rows.items()}
        for dataset, rows in datasets.items()
    }
    sizes = {dataset: max(map(len, rows.values())) for dataset, rows in datasets.items()}
    questions = {dataset: {"ids": list(map(str, range(size)))} for dataset, size in sizes.items()}
    return ledger({name: Result(EXPERIMENTS[name], {"samples": 1}, questions, runs)})


def duel(wins, losses, n, ours="matrag-paper", rival="dense"):
    ties = [0] * (n - wins - losses)
    return {ours: [1] * wins + [0] * losses + ties, rival: [0] * wins + [1] * losses + ties}


@pytest.mark.parametrize(
    ("low", "high", "published", "expected"),
    [
        (0.1, 1, 10, HOLDS),
        (0, 6, 10, INCONCLUSIVE),
        (-3, 4.9, 10, FAILS),
        (-3, 5, 10, INCONCLUSIVE),
        (-3, 0.1, None, INCONCLUSIVE),
        (-3, -0.1, None, FAILS),
        (-3, -0.1, -8, FAILS),
    ],
)
def test_the_rule(low, high, published, expected):
    assert judge(Interval((low + high) / 2, low, high), published) == expected


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        (duel(30, 5, 100), HOLDS),
        (duel(5, 30, 100), FAILS),
        (duel(12, 10, 100), INCONCLUSIVE),
        (duel(50, 50, 2000), FAILS),  # not worse, but far short of the published 5.2
        (duel(9, 0, 100), INCONCLUSIVE),
        (duel(0, 0, 100), INCONCLUSIVE),
        ({"matrag-paper": [0.33333] * 100, "dense": [0.3333] * 100}, INCONCLUSIVE),  # the same, but rounded
    ],
)
def test_a_gain_in_recall(scores, expected):
    line = verdicts("matrag-4", "recall@5", hotpotqa=scores)[0]
    assert (line["verdict"], line["paper"], line["models"]) == (expected, "+5.2", "the paper's")


def test_a_stand_in_that_fails_refutes_only_itself():
    line = verdicts("matrag-4", "recall@5", "laptop", hotpotqa=duel(5, 30, 100))[0]
    assert (line["verdict"], line["models"]) == ("does not hold with these models", "e5-small-v2, rules")


@pytest.mark.parametrize(("wins", "losses"), [(30, 5), (5, 30)])
def test_a_claim_about_a_model_that_was_not_run_is_not_testable(wins, losses):
    scores = duel(wins, losses, 100, "all: hiq", "all: no verifier")
    assert verdicts("hiq-7", "f1", "laptop", musique=scores)[0]["verdict"] == UNTESTABLE
    assert verdicts("hiq-7", "f1", "paper-hiq", musique=scores)[0]["verdict"] == (
        HOLDS if wins > 5 else FAILS
    )


def test_there_is_no_verdict_without_every_rival():
    scores = duel(30, 5, 100, rival="hipporag2")
    assert {line["verdict"] for line in verdicts("matrag-4", "recall@5", hotpotqa=scores)} == {"not run yet"}


def test_one_stronger_rival_sinks_a_claim():
    scores = duel(30, 5, 100, rival="hipporag2") | {"lightrag": [1] * 100}
    line = verdicts("matrag-4", "recall@5", hotpotqa=scores)[2]
    assert (line["verdict"], line["measure"]) == (FAILS, "Recall@5, against lightrag")


def test_benchmarks_are_pooled_and_the_paper_is_weighted_alike():
    line = verdicts("matrag-4", "recall@5", hotpotqa=duel(30, 0, 300), musique=duel(2, 0, 100))[0]
    assert line["ours"].startswith("+8.0 (") and line["sample"] == "400 (HotpotQA, MuSiQue)"
    assert line["paper"] == f"{(3 * (89.30 - 84.10) + (57.08 - 50.35)) / 4:+.1f}"


def test_less_time_is_better():
    slow, quick = np.linspace(2, 3, 30), np.linspace(1, 1.5, 30)
    for ours, rival, expected in [(quick, slow, HOLDS), (slow, quick, FAILS)]:
        lines = verdicts("matrag-7", "response_seconds", hotpotqa={"matrag-paper": ours, "dense": rival})
        assert lines[0]["verdict"] == expected


@pytest.mark.parametrize(("errors", "expected"), [(8, HOLDS), (20, INCONCLUSIVE), (40, FAILS)])
def test_a_rate_may_be_twice_the_published_eleven_percent(errors, expected):
    scores = {"abstention": [1] * errors + [0] * (100 - errors)}
    assert verdicts("hiq-5", "false_rejection", "paper-hiq", musique=scores)[0]["verdict"] == expected


@pytest.mark.parametrize(
    ("a", "b", "expected"), [(0.6, 0.7, HOLDS), (0.6, 0.4, INCONCLUSIVE), (0.3, 0.4, FAILS)]
)
def test_a_score_of_the_whole_corpus_must_agree_on_every_benchmark(a, b, expected):
    group = "matrag-paper, static, level 1 (64)"
    scores = [{f"{group}: prefix": [score], f"{group}: full width": [0.5]} for score in (a, b)]
    assert verdicts("matrag-9", "silhouette", hotpotqa=scores[0], musique=scores[1])[0]["verdict"] == expected


def test_drawing_the_same_questions_again_does_not_narrow_an_interval():
    values, ids = np.random.default_rng(0).random(80), [f"{n:02}" for n in range(80)]
    assert by_question(ids * 5, np.tile(values, 5)) == pytest.approx(values)


def test_an_interval_over_overlapping_samples_agrees_with_resampling_whole_questions():
    rng = np.random.default_rng(1)
    values, drawn = rng.random(200), rng.integers(1, 5, 200)
    ours = interval(by_question(np.repeat(np.arange(200), drawn).astype(str), np.repeat(values, drawn)))
    theirs = stats.bootstrap(
        (values, drawn),
        lambda v, w, axis=-1: (v * w).sum(axis) / w.sum(axis),
        paired=True,
        method="percentile",
        n_resamples=4000,
        random_state=rng,
    ).confidence_interval
    assert ours == pytest.approx((np.average(values, weights=drawn), *theirs), abs=0.004)
