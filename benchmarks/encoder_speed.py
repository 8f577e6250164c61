"""The fast CPU encoder and reranker against sentence-transformers with its defaults.

python benchmarks/encoder_speed.py speed     both side by side, with the cache bypassed
python benchmarks/encoder_speed.py recall    what 8-bit weights cost in Recall@5, on validation questions
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from typing import Any

import numpy as np

import hoplab
from hoplab.evaluation.metrics import recall_at
from hoplab.evaluation.peers import timed
from hoplab.evaluation.records import save_record
from hoplab.evaluation.stats import paired_interval
from hoplab.files import fingerprint
from hoplab.index.flat import top
from hoplab.models import cache, hub
from hoplab.models.encoder import load_encoder
from hoplab.models.profiles import Profile
from hoplab.models.reranker import load_reranker

ENCODER, RERANKER = Profile().encoder, Profile().reranker
BENCHMARKS = ("musique", "2wikimultihopqa", "hotpotqa")
SHORTLIST = 10


def seconds(run: Callable[[Any], object], inputs: Sequence[Any]) -> float:
    """The median time of `run` over the inputs."""
    return median(timed(partial(run, item))[1] for item in inputs)


def speed(count: int) -> None:
    from sentence_transformers import CrossEncoder, SentenceTransformer

    dataset = hoplab.load_dataset("musique", split="validation")
    rows = np.random.default_rng(0).choice(len(dataset.passages), count, replace=False)
    texts = [dataset.passages[int(row)].full_text for row in rows]
    queries = [question.text for question in dataset.questions[:100]]
    lists = [[(query, text) for text in texts[20 * n : 20 * n + 20]] for n, query in enumerate(queries[:5])]
    ours, stock = load_encoder(ENCODER, "cpu"), SentenceTransformer(str(hub.find(ENCODER)), device="cpu")
    cross = CrossEncoder(str(hub.find(RERANKER)), device="cpu")
    jobs = {
        f"{count:,} passages": (
            [texts],
            ours.encode,
            lambda some: stock.encode([f"passage: {t}" for t in some]),
        ),
        "One query": (queries, lambda q: ours.encode([q], "query"), lambda q: stock.encode([f"query: {q}"])),
        "Reranking 20 passages": (lists, load_reranker(RERANKER, "cpu").score, cross.predict),
    }
    times = {}
    with cache.bypassed():
        for job, (inputs, *runs) in jobs.items():
            for run in runs:
                run(inputs[0][:8])  # load the weights
            times[job] = dict(zip(("hoplab", "stock"), (seconds(run, inputs) for run in runs), strict=True))
            print(job, times[job])
    about = {"encoder": ENCODER, "reranker": RERANKER, "data": "musique", "checksum": fingerprint(texts)}
    save_record("speed/encoder", about | {"seconds": times})


def compare(name: str, limit: int) -> dict[str, Any]:
    """Both precisions search one pool: every question's gold passages and its nearest ten in the corpus."""
    dataset = hoplab.load_dataset(name, split="validation")
    questions, passages = dataset.questions[:limit], list(dataset.passages)
    encoders = {"int8": load_encoder(ENCODER, "cpu"), "fp32": load_encoder(ENCODER + "#fp32", "cpu")}
    asked = {key: encoder.encode([q.text for q in questions], "query") for key, encoder in encoders.items()}
    corpus = encoders["int8"].encode([passage.full_text for passage in passages])
    keep = {passages[row].id for query in asked["fp32"] for row in top(corpus @ query, SHORTLIST)}
    keep.update(*(piece for question in questions for piece in question.gold))
    pool = [passage for passage in passages if passage.id in keep]
    vectors = {key: encoder.encode([p.full_text for p in pool]) for key, encoder in encoders.items()}
    result: dict[str, Any] = {"passages": len(pool), "checksum": fingerprint([p.id for p in pool])}
    result["cosine"] = float((vectors["int8"] * vectors["fp32"]).sum(axis=1).mean())
    for key in encoders:
        rankings = [[pool[row].id for row in top(vectors[key] @ query, 5)] for query in asked[key]]
        result[key] = [round(recall_at(5, r, q.gold), 4) for r, q in zip(rankings, questions, strict=True)]
    print(name, len(pool), paired_interval(result["int8"], result["fp32"]), flush=True)
    return result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["speed", "recall"])
    parser.add_argument("--passages", type=int, default=200, help="how many to time (100 or more)")
    parser.add_argument("--limit", type=int, default=170, help="validation questions of each benchmark")
    arguments = parser.parse_args()
    if arguments.what == "speed":
        speed(arguments.passages)
    else:
        compared = {name: compare(name, arguments.limit) for name in BENCHMARKS}
        save_record("speed/encoder-recall", {"encoder": ENCODER, "benchmarks": compared})
