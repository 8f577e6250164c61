"""The baselines on the three benchmarks, under the `laptop` profile.

    python benchmarks/baselines.py recall     all test questions, for the systems that retrieve with no model
    python benchmarks/baselines.py answers    the first 100 test questions, for every system
    python benchmarks/baselines.py causes     validation questions: one part of a weak system changed at a time
    python benchmarks/baselines.py speed      index time, memory and query time, with the caches bypassed

Each writes to data/results/baselines/, after every row. With --methods, a report's other rows stay as they are.
"""

import argparse
import json
import statistics
from functools import partial
from pathlib import Path
from typing import Any

from memory import measured_in_child
from reports import update_report

import hoplab
from hoplab.corpus.benchmarks import TITLES
from hoplab.evaluation.peers import timed
from hoplab.evaluation.records import save_record
from hoplab.methods.baselines.facts import facts_of
from hoplab.methods.baselines.hipporag import HippoRAG
from hoplab.methods.baselines.lightrag import LightRAG
from hoplab.methods.baselines.proprag import PropRAG
from hoplab.methods.registry import prepare, resolve
from hoplab.models.cache import bypassed

INDEXED = ["raptor", "hipporag", "hipporag2", "proprag", "graphrag", "graphrag-global", "lightrag", "kgp"]
STEERED = ["self-ask", "least-to-most", "tog", "ircot", "flare"]
OTHERS = ["matrag", "chain", "hiq", "closed-book", "gold-passages"]
CAUSES = {
    "hipporag": "hipporag",
    "hipporag, no walk": HippoRAG(version="first", damping=0),
    "hipporag2": "hipporag2",
    "hipporag2, no filter": HippoRAG(filter=False),
    "hipporag2, no walk": HippoRAG(damping=0),
    "proprag": "proprag",
    "proprag, no chains": PropRAG(length=1),
    "graphrag": "graphrag",
    "graphrag-global": "graphrag-global",
    "lightrag": "lightrag",
    "lightrag, names alone": LightRAG(mode="local"),
    "lightrag, themes alone": LightRAG(mode="global"),
    "lightrag, with a dense search": LightRAG(mode="mix"),
    "lightrag, ordered by similarity": LightRAG(order="similarity"),
}
RUNS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "recall": ({name: name for name in ["dense", "matrag", "chain", *INDEXED]}, {"retrieval_only": True}),
    "answers": ({name: name for name in ["dense", *OTHERS, *INDEXED, *STEERED]}, {"limit": 100}),
    "causes": ({"dense": "dense"} | CAUSES, {"retrieval_only": True, "split": "validation", "limit": 100}),
}


def score(run: str, dataset: str, chosen: list[str] | None) -> None:
    methods, options = RUNS[run]
    index = hoplab.Index.build(hoplab.load_dataset(dataset, split=options.get("split", "test")).passages)
    for name in chosen or methods:
        report = hoplab.evaluate(dataset, {name: methods[name]}, index=index, **options)
        update_report(f"baselines/{run}-{dataset}", report, methods)
        print(repr(report).splitlines()[2], dataset, flush=True)


def index_seconds(passages: list[hoplab.Passage]) -> dict[str, float]:
    """Each system's whole index. A shared part is built once, and charged to every system that holds it."""
    index = hoplab.Index.unbuilt(passages)
    steps = {
        "vectors": lambda: index.vectors,
        "facts": partial(facts_of, index),
        "fact-vectors": lambda: facts_of(index).vectors,
    }
    shared = {part: timed(step)[1] for part, step in steps.items()}
    seconds = {"dense": shared["vectors"]}
    for name in [*INDEXED, "tog"]:
        parts = SharedParts(index.parts)
        own = timed(partial(prepare, resolve(name), hoplab.Index(index.passages, index.profile, parts)))[1]
        seconds[name] = own + sum(shared[part] for part in {"vectors", *parts.used} & set(shared))
    return seconds


class SharedParts(dict):
    """An index's parts, which remember the names of those that were asked for."""

    def __init__(self, parts: dict[str, Any]) -> None:
        super().__init__(parts)
        self.used: set[str] = set()

    def __getitem__(self, key: str) -> Any:
        self.used.add(key.rpartition("-")[0])
        return super().__getitem__(key)


def query_seconds(index: hoplab.Index, verb: Any, names: list[str], questions: list[str]) -> dict[str, float]:
    """The median over the questions. The systems take turns, so that a slow moment falls on them all."""
    times = [[timed(partial(verb, index, question, name))[1] for name in names] for question in questions]
    return {name: statistics.median(own) for name, own in zip(names, zip(*times, strict=True), strict=True)}


def time_everything(options: argparse.Namespace) -> dict[str, Any]:
    """Index time on a sample. Then the whole corpus, its encodings taken from the cache, for the queries."""
    data = hoplab.load_dataset(options.datasets[-1])
    index, questions = hoplab.Index.build(data.passages), [question.text for question in data.questions]
    facts_of(index).vectors  # noqa: B018
    whole = {name: timed(partial(prepare, resolve(name), index))[1] for name in INDEXED}
    with bypassed():
        hoplab.ask(index, questions[-1], "dense")  # load the models before the clock starts
        return {
            "dataset": data.name,
            "passages": len(index),
            "models": {"encoder": index.profile.encoder, "reader": index.profile.reader},
            "sample": {"passages": options.passages, "retrieve": options.queries, "ask": options.answers},
            "index": index_seconds(list(data.passages[: options.passages])),
            "whole_beside_encoding": whole,
            "retrieve": query_seconds(
                index, hoplab.retrieve, ["dense", *INDEXED], questions[: options.queries]
            ),
            "ask": query_seconds(index, hoplab.ask, ["dense", *STEERED], questions[: options.answers]),
        }


def speed(options: argparse.Namespace) -> None:
    """In a process of its own, whose memory this one watches."""
    if options.child:
        options.child.write_text(json.dumps(time_everything(options)), encoding="utf-8")
        return
    record = measured_in_child()
    save_record(f"baselines/speed-{options.datasets[-1]}", record)
    print(json.dumps(record, indent=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run", choices=[*RUNS, "speed"])
    parser.add_argument("datasets", nargs="*", default=list(TITLES), help="speed takes one at a time")
    parser.add_argument("--methods", nargs="+", metavar="NAME")
    parser.add_argument("--passages", type=int, default=1000, help="for speed: how many to index")
    parser.add_argument("--queries", type=int, default=30, help="for speed: how many to retrieve for")
    parser.add_argument("--answers", type=int, default=9, help="for speed: how many to answer")
    parser.add_argument("--child", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.run == "speed":
        if len(options.datasets) > 1:
            parser.error("name one benchmark to time")
        speed(options)
        return
    if unknown := set(options.methods or ()) - set(RUNS[options.run][0]):
        parser.error(f"{unknown.pop()!r} is not one of: {'; '.join(RUNS[options.run][0])}")
    for dataset in options.datasets:
        score(options.run, dataset, options.methods)


if __name__ == "__main__":
    main()
