"""The tables of docs/hiq.md, from the results of benchmarks/hiq.py."""

from doc_tables.common import markdown

from hoplab.corpus.benchmarks import TITLES
from hoplab.evaluation.records import load_record
from hoplab.evaluation.report import Report

MEANS = {"R@5": "recall@5", "EM": "em", "F1": "f1", "Reads": "reads"}
RETRIEVERS = {"hiq": "dense", "hiq-chain": "chain"}


def _percent(figures: dict[str, float | None]) -> dict[str, str]:
    return {name: "" if share is None else f"{100 * share:.1f}" for name, share in figures.items()}


def means(report: Report, method: str) -> dict[str, str]:
    return {heading: f"{report.mean(method, metric):.1f}" for heading, metric in MEANS.items()}


def hiq_answers() -> str:
    return markdown(
        [
            {"Benchmark": title, "Method": f"`{method}`"}
            | means(report, method)
            | {"F1 gain over its retriever": report.gain(method, RETRIEVERS.get(method, method), "f1")}
            for name, title in TITLES.items()
            for report in [Report.load(f"hiq-{name}")]
            for method in report.results
        ]
    )


def hiq_ablations() -> str:
    report = Report.load("hiq-ablations-musique")
    return markdown(
        [
            {"Setting": method}
            | means(report, method)
            | {"F1 against `hiq`": report.gain(method, "hiq", "f1")}
            for method in report.results
        ]
    )


def _trigger(part: str) -> dict[str, dict]:
    return {TITLES[name]: own[part] for name, own in load_record("hiq-trigger")["benchmarks"].items()}


def hiq_errors() -> str:
    return markdown(
        [
            {"Benchmark": title, "Trigger": trigger}
            | _percent(rates)
            | {"Brier score": f"{rates['Brier score']:.3f}"}
            for title, errors in _trigger("errors").items()
            for trigger, rates in errors.items()
        ]
    )


def hiq_declined() -> str:
    return markdown([{"Benchmark": title} | _percent(own) for title, own in _trigger("declined").items()])


def hiq_coverage() -> str:
    return markdown(
        [
            {"Benchmark": title} | _percent(own) | {"split": own["split"]}
            for title, own in _trigger("coverage").items()
        ]
    )


def hiq_grammar() -> str:
    return markdown(
        [
            {"Benchmark": TITLES[name]}
            | _percent(own)
            | {"questions": own["questions"], "steps": f"{own['steps']:.2f}"}
            for name, own in load_record("hiq-grammar")["benchmarks"].items()
        ]
    )
