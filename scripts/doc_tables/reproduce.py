"""The tables of docs/reproduce.md, docs/experiments.md and docs/claims.md, from data/results/reproduce/."""

from collections import Counter
from functools import cache

from doc_tables.common import markdown

from hoplab.evaluation.experiments import EXPERIMENTS, Result, tables
from hoplab.evaluation.experiments.verdicts import ledger
from hoplab.plain import for_markdown

LEFT_TO_THE_COMMAND = ("recall@2", "em")


@cache
def _results() -> dict[str, Result]:
    return {name: Result.stored(experiment) for name, experiment in EXPERIMENTS.items()}


@cache
def _ledger(paper: str) -> list[dict[str, str]]:
    return ledger(_results(), paper)


def reproduce_experiments() -> str:
    return markdown(
        [
            {"Experiment": f"[`{name}`](experiments.md#{name})", "Shows": experiment.title}
            for name, experiment in EXPERIMENTS.items()
        ]
    )


def reproduce_results() -> str:
    sections = []
    for name, result in _results().items():
        sections += [f"## {name}", f"{result.experiment.title}."]
        shown = [measure for measure in result.experiment.measures if measure not in LEFT_TO_THE_COMMAND]
        sections += [tables.of_measure(result, measure).to_markdown() for measure in shown]
        sections.append(for_markdown(" ".join(tables.caption(result))))
    return "\n\n".join(sections)


def _claims(paper: str) -> str:
    lines = [
        {heading.capitalize(): for_markdown(cell) for heading, cell in line.items()}
        for line in _ledger(paper)
    ]
    return markdown([line | {"Verdict": f"**{line['Verdict']}**"} for line in lines])


def claims_matrag() -> str:
    return _claims("matrag")


def claims_hiq() -> str:
    return _claims("hiq")


def claims_tally() -> str:
    """Each claim counts once, by its first line: the one nearest to the paper's own set-up."""
    tallies = {
        title: Counter(line["verdict"] for line in _ledger(paper) if line["claim"])
        for paper, title in {"matrag": "MatRAG", "hiq": "Hi-Q"}.items()
    }
    return markdown(
        [
            {"Verdict": verdict} | {title: tally[verdict] for title, tally in tallies.items()}
            for verdict in sorted(sum(tallies.values(), Counter()))
        ]
    )
