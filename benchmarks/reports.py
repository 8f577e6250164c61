"""Storing a report whose rows are measured a few at a time."""

from collections.abc import Iterable
from dataclasses import replace

from hoplab.evaluation.report import Report
from hoplab.files import bundled
from hoplab.methods.registry import name_in


def update_report(name: str, report: Report, order: Iterable[str]) -> Report:
    """Save data/results/NAME.json. The rows already there stay, if their data and models are the same."""
    path = bundled(f"data/results/{name}.json")
    kept = old.results if path.is_file() and (old := Report.load(path)).about == report.about else {}
    rows = {name_in(label): (label, row) for label, row in [*kept.items(), *report.results.items()]}
    merged = replace(report, results=dict(rows[method] for method in order if method in rows))
    merged.save(path)
    return merged
