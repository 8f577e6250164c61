"""Evidence chains against the stock recipe: sentence-transformers with its defaults, and flat FAISS.

    python benchmarks/chain_speed.py [BENCHMARK]

Both sides run in this one process, on the same encoder and window, with the cache bypassed.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import faiss
import numpy as np
from sentence_transformers import SentenceTransformer

import hoplab
from hoplab.evaluation.peers import timed
from hoplab.evaluation.records import save_record
from hoplab.methods.chain import CHAIN
from hoplab.methods.registry import prepare, resolve
from hoplab.models import cache, hub
from hoplab.models.profiles import Profile

INDEXED = 800  # passages, drawn from the benchmark's corpus
QUESTIONS = {
    "stock": 200,
    "bm25": 200,
    "dense": 200,
    "matrag": 50,
    "matrag-paper": 30,
    "matrag-released": 30,
    "chain": 200,
    "chain-rerank": 30,
}


def seconds(run: Callable[[], object]) -> float:
    return timed(run)[1]


def mean_seconds(run: Callable[[str], object], questions: Sequence[str]) -> float:
    run(questions[-1])  # load the models
    return seconds(lambda: [run(question) for question in questions]) / len(questions)


def flat_index(vectors: np.ndarray) -> Any:
    flat = faiss.IndexFlatIP(vectors.shape[1])
    flat.add(vectors)
    return flat


def second_ask(index: hoplab.Index, questions: Sequence[str]) -> dict[str, float]:
    """`hoplab ask` on a saved index in a new process, against the same questions with everything loaded."""
    uncached = "import sys; from hoplab.cli import main; from hoplab.models import cache\n"
    uncached += "with cache.bypassed(): main(sys.argv[1:])"
    with tempfile.TemporaryDirectory() as folder:
        index.save(folder)

        def command(*arguments: str) -> None:
            line = [sys.executable, "-c", uncached, "ask", "--index", folder, *arguments]
            subprocess.run(line, check=True, capture_output=True)

        return {
            "command": mean_seconds(command, questions),
            "loaded": mean_seconds(partial(hoplab.ask, index), questions),
            "no model": mean_seconds(partial(command, "--retrieval-only", "--method", "bm25"), questions),
        }


def main(name: str = "musique") -> None:
    dataset = hoplab.load_dataset(name)
    questions = [question.text for question in dataset.questions]
    index = hoplab.Index.build(dataset)
    stock = SentenceTransformer(str(hub.find(Profile().encoder)), device="cpu")
    flat = flat_index(index.vectors)  # a flat search takes the same time whoever encoded the passages
    sample = [dataset.passages[row] for row in np.random.default_rng(0).permutation(len(index))[:INDEXED]]

    for method in QUESTIONS.keys() - {"stock"}:
        prepare(resolve(method), index)
    query = {}
    with cache.bypassed():
        for method, count in QUESTIONS.items():
            if method == "stock":
                query[method] = mean_seconds(
                    lambda q: flat.search(stock.encode([f"query: {q}"]), 5), questions[:count]
                )
            else:
                query[method] = mean_seconds(
                    partial(hoplab.retrieve, index, method=method), questions[:count]
                )
        print(query, flush=True)
        build = {
            "stock": seconds(lambda: flat_index(stock.encode([f"passage: {p.full_text}" for p in sample]))),
            "chain": seconds(lambda: CHAIN.prepare(hoplab.Index.build(sample))),
        }
        ask = second_ask(index, questions[:6])
    print(build, ask)
    about = {
        "dataset": name,
        "passages": len(index),
        "checksum": index.passages.checksum,
        "indexed": len(sample),
    }
    save_record("speed/chain", about | {"questions": QUESTIONS, "query": query, "build": build, "ask": ask})


if __name__ == "__main__":
    main(*sys.argv[1:])
