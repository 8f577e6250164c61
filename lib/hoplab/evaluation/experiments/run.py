"""`reproduce`: run experiments, each over its data sets and rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from hoplab.errors import HoplabError
from hoplab.evaluation.experiments.bench import Bench
from hoplab.evaluation.experiments.catalogue import EXPERIMENTS
from hoplab.evaluation.experiments.design import MEASURES, Experiment
from hoplab.evaluation.experiments.estimate import estimate
from hoplab.evaluation.experiments.plan import Job, Plan, batches, jobs
from hoplab.evaluation.experiments.probes import Columns, measure
from hoplab.evaluation.experiments.result import Result, Results
from hoplab.evaluation.experiments.tables import Table, listing
from hoplab.evaluation.records import environment
from hoplab.files import fingerprint
from hoplab.methods.registry import resolve
from hoplab.models.profiles import ROLES, Profile, choose_profile
from hoplab.progress import progress

Known = Callable[[Job], tuple[str, Columns] | None]
"""If a stored report already has a job's columns: the report's name, and the columns."""


def reproduce(
    experiments: Any = None,
    *,
    profile: str | Profile = "laptop",
    dry_run: bool = False,
    stored: bool = False,
    out: str | Path | None = None,
    **options: Any,
) -> Result | Results | Table:
    """Run an experiment, given its name or an `Experiment`; or a list of them, or "all". With none, list them.

    `dry_run` estimates the cost, and `stored` returns the results that come with hoplab. Each result is exported
    to the folder `out` as it finishes. The other options are the fields of `Plan`, and models as for `evaluate`.
    """
    if experiments is None:
        return listing()
    chosen = choose(experiments)
    plan = make_plan(chosen, profile, **options)
    if dry_run:
        return estimate(chosen, plan)
    results = Results()
    for result in map(Result.stored, chosen) if stored else run(chosen, plan):
        results[result.experiment.name] = result
        if out:
            result.export(out)
    several = experiments == "all" or isinstance(experiments, list | tuple)
    return results if several else results[chosen[0].name]


def choose(experiments: Any) -> list[Experiment]:
    chosen: dict[str, Experiment] = {}
    for one in experiments if isinstance(experiments, list | tuple) else [experiments]:
        if isinstance(one, Experiment):
            chosen[one.name] = one
        elif one == "all":
            chosen |= EXPERIMENTS
        elif isinstance(one, str) and one in EXPERIMENTS:
            chosen[one] = EXPERIMENTS[one]
        else:
            raise HoplabError(f"There is no experiment {one!r}. Choose from: {', '.join(EXPERIMENTS)}, all.")
    return list(chosen.values())


def make_plan(experiments: Sequence[Experiment], profile: str | Profile = "laptop", **options: Any) -> Plan:
    models = {role: options.pop(role) for role in ROLES if role in options}
    if unknown := sorted(set(options) - set(Plan.__dataclass_fields__)):
        raise HoplabError(
            f"There is no option {unknown[0]!r}. Choose from: {', '.join(Plan.__dataclass_fields__)}."
        )
    for name in ("datasets", "methods"):
        given = options.get(name) or ()
        options[name] = tuple(given) if isinstance(given, list | tuple) else (given,)
    known = {name for experiment in experiments for row in experiment.rows for name in (row.name, row.group)}
    if unknown := [name for name in options["methods"] if name not in known]:
        raise HoplabError(
            f"No row or group is called {unknown[0]!r}. Choose from: {'; '.join(sorted(known - {''}))}."
        )
    return Plan(choose_profile(profile, **models), **options)


def run(experiments: Sequence[Experiment], plan: Plan, known: Known | None = None) -> Iterator[Result]:
    """Each experiment's result as it finishes. One that the options leave nothing of has no scores."""
    bench, where = Bench(), environment()
    for experiment in experiments:
        seed = (plan.seed or 0) if plan.samples > 1 else plan.seed  # None: the first questions, in order
        about = {
            "environment": where,
            "command": plan.command(experiment) if EXPERIMENTS.get(experiment.name) is experiment else "",
            "profile": plan.profile.name,
            "samples": plan.samples,
            "seed": seed,
        }
        result = Result(experiment, about, {}, {})
        for batch in progress(experiment.name, batches(jobs(experiment, plan))):
            source, copied = (known and known(batch[0])) or ("", None)
            found = [copied] if copied else measure(bench, batch, plan.resume)
            for job, columns in zip(batch, found, strict=True):
                _add(result, job, columns, bench, source)
        yield result


def _add(result: Result, job: Job, columns: Columns, bench: Bench, source: str) -> None:
    name, passages = job.sample.dataset.name, job.sample.passages(job.row)
    if job.count >= len(result.questions.get(name, {}).get("ids", ())):
        labels = [(q.id, q.text, q.answers, [sorted(piece) for piece in q.gold]) for q in job.questions]
        result.questions[name] = {
            "split": job.sample.split,
            "notes": job.sample.notes,
            "checksum": fingerprint(labels),
            "ids": [question.id for question in job.questions],
        }
    method = job.method if job.probe == "clusters" else resolve(job.method)
    own = result.runs.setdefault(name, {}).setdefault(job.row.label, {"scores": {}})
    own |= {"passages": len(passages), "corpus_checksum": passages.checksum}
    own |= {"models": asdict(job.profile), "encoder_identity": bench.encoder(job).identity}
    own["stand_in"] = method.stand_in(job.profile) if hasattr(method, "stand_in") else ""
    own |= {"source": source} if source else {}
    for wanted in result.experiment.measures:
        if MEASURES[wanted].probe == job.probe:
            values = columns.get(wanted, [None] * job.count)
            if job.row.kind:
                values = [
                    v if q.kind == job.row.kind else None for v, q in zip(values, job.questions, strict=True)
                ]
            own["scores"][wanted] = [
                v if v is None else int(v) if v == int(v) else round(v, 5) for v in values
            ]
