"""The rule that turns scores into a verdict on a claim. docs/claims.md states it in words."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hoplab.corpus.benchmarks import TITLES
from hoplab.evaluation.experiments.claims import CLAIMS, Trial
from hoplab.evaluation.experiments.design import MEASURES
from hoplab.evaluation.experiments.plan import WHOLE_CORPUS
from hoplab.evaluation.experiments.result import Result, by_question, summarise
from hoplab.evaluation.experiments.tables import NOT_RUN, roles, signed
from hoplab.evaluation.stats import Interval, interval
from hoplab.models.profiles import PROFILES

HOLDS = "holds"
FAILS = "does not hold"
INCONCLUSIVE = "inconclusive at this sample size"
UNTESTABLE = "not testable with these models"
FEWEST = 10  # questions that must differ before a bootstrap of their differences is believed


def judge(gain: Interval, published: float | None = None) -> str:
    """A gain holds if its interval is above zero, and does not if that is below half of the published gain."""
    if gain.low > 0:
        return HOLDS
    if gain.high < max(published or 0, 0) / 2:
        return FAILS
    return INCONCLUSIVE


@dataclass(frozen=True)
class Comparison:
    """A trial against one rival, on every data set where both were measured."""

    rival: str
    datasets: list[str]
    differences: np.ndarray  # ours less the rival's; with no rival, ours
    differing: int  # how many of them are not zero
    published: float | None  # the same in the paper, with the data sets weighted alike


def compare(result: Result, trial: Trial, rival: str) -> Comparison:
    found, theirs, differing = {}, [], 0
    rounding = 10 ** -(MEASURES[trial.measure].digits + 1)  # a third may be stored as 0.3333 or as 0.33333
    for dataset in result.runs:
        values = result.values(dataset, trial.ours, trial.measure)
        if rival:
            values = values - result.values(dataset, rival, trial.rival_measure or trial.measure)
        if len(distinct := by_question(result.ids(dataset), values)):
            found[dataset] = distinct
            differing += len(set(np.asarray(result.ids(dataset))[np.abs(values) > rounding]))
            theirs.append(_published(result, trial, rival, dataset))
    paper = np.average(theirs, weights=list(map(len, found.values()))) if found else np.nan
    pooled = np.concatenate([[], *found.values()])
    return Comparison(rival, list(found), pooled, differing, None if np.isnan(paper) else float(paper))


def _published(result: Result, trial: Trial, rival: str, dataset: str) -> float:
    def figure(label: str, measure: str) -> float:
        value = result.experiment.published(result.experiment.row(label), dataset, measure)
        return np.nan if value is None else value

    return figure(trial.ours, trial.measure) - (
        figure(rival, trial.rival_measure or trial.measure) if rival else 0
    )


def verdict_of(trial: Trial, comparison: Comparison) -> str:
    measure, published = MEASURES[trial.measure], comparison.published
    gains = -comparison.differences if measure.lower_is_better else comparison.differences
    if measure.probe in WHOLE_CORPUS:  # one figure a benchmark, and no interval
        return HOLDS if all(gains > 0) else FAILS if all(gains <= 0) else INCONCLUSIVE
    if not comparison.rival:  # a rate, which may be up to twice the published one
        enough = published is not None and len(gains) >= FEWEST
        return judge(interval(2 * (published or 0) + gains)) if enough else INCONCLUSIVE
    if comparison.differing < FEWEST:
        return INCONCLUSIVE
    return judge(interval(gains), published if measure.percent else None)


def stand_ins(result: Result, trial: Trial, paper: str) -> list[str]:
    """The roles in this trial that the paper's own models did not play."""
    theirs = PROFILES[f"paper-{paper}"]
    used = [rows[trial.ours]["models"] for rows in result.runs.values() if trial.ours in rows]
    return [
        role
        for role in dict.fromkeys([*roles(result, [trial.measure]), *trial.needs])
        if any(models[role].partition("@")[0] != getattr(theirs, role) for models in used)
    ]


def decide(result: Result, trial: Trial, paper: str) -> tuple[str, Comparison | None]:
    """The verdict, and the comparison that settles it: of those with that verdict, the least favourable."""
    comparisons = [compare(result, trial, rival) for rival in trial.rivals or [""]]
    if not all(comparison.datasets for comparison in comparisons):
        ran = any(
            all(result.has(d, r, trial.measure) for r in (trial.ours, *trial.rivals)) for d in result.runs
        )
        return (
            INCONCLUSIVE if ran else NOT_RUN,
            None,
        )  # it may have run on no question that the measure is for
    sign = -1 if MEASURES[trial.measure].lower_is_better else 1
    judged = [(verdict_of(trial, comparison), comparison) for comparison in comparisons]
    verdict, comparison = min(
        judged, key=lambda one: ([FAILS, INCONCLUSIVE, HOLDS].index(one[0]), sign * one[1].differences.mean())
    )
    return UNTESTABLE if set(trial.needs) & set(stand_ins(result, trial, paper)) else verdict, comparison


def ledger(results: Mapping[str, Result], paper: str | None = None) -> list[dict[str, str]]:
    """A line for each trial of each claim that these experiments bear on."""
    lines = []
    for claim in CLAIMS:
        trials = [t for t in claim.trials if t.experiment in results and paper in (None, claim.paper)]
        for trial in trials:
            words = f"{claim.words} ({claim.source})" if trial is trials[0] else ""
            line = _line(results[trial.experiment], trial, claim.paper)
            lines.append({"claim": words, "tried on": trial.on} | line)
    return lines


def _line(result: Result, trial: Trial, paper: str) -> dict[str, str]:
    measure, (verdict, found) = MEASURES[trial.measure], decide(result, trial, paper)
    line = {"measure": measure.title, "paper": "", "ours": "", "sample": "", "models": "", "verdict": verdict}
    if not found:
        return line | {"ours": f"run: hoplab reproduce {trial.experiment}" * (verdict == NOT_RUN)}
    if len(trial.rivals) > 1:
        line["measure"] += f", against {result.experiment.row(found.rival).name}"
    if found.published is not None:
        line["paper"] = signed(found.published, np.nan, np.nan, measure.digits)
    whole = measure.probe in WHOLE_CORPUS
    estimate = summarise(found.differences.mean(keepdims=True) if whole else found.differences)
    line["ours"] = signed(*estimate, measure.digits)
    if not found.rival:
        line |= {name: line[name].replace("+", "") for name in ("paper", "ours")}
    names = [TITLES.get(dataset, dataset) for dataset in found.datasets]
    where = "all three" if names == list(TITLES.values()) else ", ".join(names)
    line["sample"] = where if whole else f"{len(found.differences):,} ({where})"
    models = result.runs[found.datasets[0]][trial.ours]["models"]
    replaced = stand_ins(result, trial, paper)
    line["models"] = (
        ", ".join(dict.fromkeys(models[role].rpartition("/")[2] for role in replaced)) or "the paper's"
    )
    return line | {"verdict": f"{FAILS} with these models" if verdict == FAILS and replaced else verdict}
