"""Refresh data/results/reproduce/. It takes the arguments of `hoplab reproduce`:

    python benchmarks/reproduce.py all

Where another script here has stored the same method's scores, on the same questions, corpus and models, they are
copied and the result says so. A report does not record the code that made it: after changing a method, rerun its
own script first, or pass --fresh to copy nothing.
Any run replaces the experiment's whole file.
"""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

from matrag_recall import METHODS as MATRAGS

from hoplab.cli.arguments import parser
from hoplab.cli.reproduce import reproduce
from hoplab.evaluation.experiments.plan import Job, reads
from hoplab.evaluation.experiments.probes import Columns, renamed
from hoplab.evaluation.report import Report
from hoplab.files import bundled
from hoplab.methods.baselines.controls import ClosedBook
from hoplab.methods.hiq import ABLATIONS, HiQ
from hoplab.methods.registry import METHODS, name_in, resolve

REPORTS = ("hiq-{}", "hiq-ablations-{}", "baselines/answers-{}", "matrag-{}", "baselines/recall-{}")
LABELS: dict[str, Any] = {name: name for name in METHODS} | MATRAGS | {"closed-book": ClosedBook()}
LABELS |= {name: HiQ(**settings) for name, settings in ABLATIONS.items()}


@cache
def report(name: str) -> Report | None:
    return Report.load(name) if bundled(f"data/results/{name}.json").is_file() else None


def known(job: Job) -> tuple[str, Columns] | None:
    if job.probe not in ("recall", "answers") or job.row.faults:
        return None
    for pattern in REPORTS:
        stored = report(pattern.format(job.sample.dataset.name))
        for label, columns in stored.results.items() if stored and same_setting(stored, job) else ():
            if same_method(label, job) and ("f1" in columns or not reads(job.row, job.probe)):
                return pattern.format("*"), renamed({name: own[: job.count] for name, own in columns.items()})
    return None


def same_setting(stored: Report, job: Job) -> bool:
    return (
        stored.ids[: job.count] == [question.id for question in job.questions]
        and stored.about["corpus_checksum"] == job.sample.passages(job.row).checksum
        and stored.about["models"] == asdict(job.profile)
        and stored.about["k"] == (job.row.k if reads(job.row, job.probe) else 5)
    )


def same_method(label: str, job: Job) -> bool:
    theirs = LABELS.get(name_in(label))
    return (
        label == job.row.name if job.row.oracle else bool(theirs) and resolve(theirs) == resolve(job.method)
    )


def main(arguments: Sequence[str]) -> None:
    out = ["--out", str(bundled("data/results/reproduce")), "--format", "json"]
    options = parser().parse_args(["reproduce", *out, *arguments])
    reproduce(options, known if options.resume else None)


if __name__ == "__main__":
    main(sys.argv[1:])
