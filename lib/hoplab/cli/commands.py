"""`hoplab index`, `ask`, `evaluate` and `fit`."""

import json
import math
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

import hoplab
from hoplab import api
from hoplab.cli.arguments import models
from hoplab.cli.explain import explain
from hoplab.corpus.trace import Answer
from hoplab.errors import HoplabError
from hoplab.files import refuse_to_replace, write_atomically
from hoplab.index.core import Index
from hoplab.methods.registry import prepare, resolve
from hoplab.plain import for_terminal


def index(options: Namespace) -> None:
    methods = [resolve(name) for name in options.method or ["chain", "matrag"]]
    if Path(options.out).is_file():
        raise HoplabError(f"{options.out} is a file. An index is saved to a folder.")
    built = _new_index(options.source, options)
    built.cluster = options.cluster
    with built.resuming():
        for method in methods:
            prepare(method, built)
        built.save(options.out)
    print(for_terminal(f"Indexed {len(built):,} passages in {options.out}"))


def ask(options: Namespace) -> None:
    verb, best = (
        (api.retrieve, api.BEST_RETRIEVER) if options.retrieval_only else (api.ask, api.BEST_ANSWERER)
    )
    api.check_question(options.question, options.k)
    resolve(method := options.method or best)
    opened = _saved_index(options) or _new_index(options.corpus, options)
    result = verb(opened, options.question, method, options.k)
    if not options.json:
        print(for_terminal(explain(result)))
        return
    content: dict[str, object] = {"question": result.trace.question}
    if isinstance(result, Answer):
        content |= {"answer": result.text, "answered": result.answered, "guess": result.guess}
    passages = [
        {"id": h.passage.id, **asdict(h.passage), "score": h.score, "why": h.why} for h in result.hits
    ]
    print(
        json.dumps(
            {**content, "passages": passages, "trace": asdict(result.trace)}, default=lambda x: x.item()
        )
    )


def evaluate(options: Namespace) -> None:
    from hoplab.evaluation.runner import DEFAULT_METHODS

    kind = Path(options.save).suffix.lower() if options.save else None
    if kind not in (None, ".json", ".csv", ".md"):
        raise HoplabError(f"--save writes a .json, .csv or .md file, not {options.save}.")
    if options.save:
        refuse_to_replace([options.dataset, options.corpus], options.save)
    passed = ("split", "limit", "retrieval_only", "k", "corpus", "data", "profile", "cluster")
    report = hoplab.evaluate(
        options.dataset,
        options.method or DEFAULT_METHODS,
        index=_saved_index(options),
        resume=not options.fresh,
        **{name: getattr(options, name) for name in passed},
        **models(options),
    )
    if options.json:
        summary = {
            m: {k: v for k, v in row.items() if not math.isnan(v)} for m, row in report.summary().items()
        }
        print(json.dumps({**report.about, "questions": len(report.ids), "methods": summary}, indent=1))
    else:
        print(report)
    if kind == ".json":
        report.save(Path(options.save))
    elif kind:
        with write_atomically(Path(options.save)) as file:
            file.write((report.to_csv() if kind == ".csv" else report.to_markdown()).encode())


def fit(options: Namespace) -> None:
    from hoplab.corpus.benchmarks import FILES
    from hoplab.evaluation.fitting import FROM_SCRATCH, fit_chain

    refuse_to_replace([*options.datasets, options.corpus], options.out)
    datasets = [
        hoplab.load_dataset(name, "validation" if name in FILES else "test", options.data, options.corpus)
        for name in options.datasets
    ]
    start = hoplab.Chain(weights=FROM_SCRATCH) if options.from_scratch else hoplab.Chain()
    weights = fit_chain(datasets, start, options.profile or "laptop", **models(options))
    weights.save(options.out)
    print(for_terminal(f"Weights {weights.label}. Use them with --method chain:{options.out}"))


def _saved_index(options: Namespace) -> Index | None:
    return Index.load(options.index, options.profile, **models(options)) if options.index else None


def _new_index(source: str, options: Namespace) -> Index:
    return Index.unbuilt(
        hoplab.load_corpus(source, options.data), options.profile or "laptop", **models(options)
    )
