"""What MatRAG's whole index costs beside encoding alone: `laptop` profile, caches bypassed.

    python benchmarks/matrag_index.py [--passages 12000]

One process encodes the passages and then builds the rest, so both are timed in the same run.
"""

import argparse
import json
from functools import partial
from pathlib import Path

from memory import measured_in_child

import hoplab
from hoplab.evaluation.peers import timed
from hoplab.evaluation.records import save_record
from hoplab.index.entities import entity_table
from hoplab.methods.matrag import MATRAG, PAPER
from hoplab.models.cache import bypassed


def build(count: int, file: Path) -> None:
    passages = [*hoplab.load_corpus("musique"), *hoplab.load_corpus("hotpotqa")][:count]
    hoplab.Index.build(passages[:1])  # the model is loaded before the clock starts
    with bypassed():
        index, packing = timed(partial(hoplab.Index.unbuilt, passages))
        seconds = {
            "packing": packing,
            "encoding": timed(lambda: index.vectors)[1],
            "entities": timed(partial(entity_table, index))[1],
            "hierarchy": timed(partial(MATRAG.prepare, index))[1],
            "saving": timed(partial(index.save, file.with_name("index")))[1],
            "paper's hierarchy": timed(partial(PAPER.prepare, index))[1],
        }
    about = {"passages": len(index), "checksum": index.passages.checksum, "encoder": index.encoder.name}
    file.write_text(json.dumps(about | {"seconds": seconds}), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=12_000)
    parser.add_argument("--record", default="speed/matrag_index")
    parser.add_argument("--child", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        build(options.passages, options.child)
        return
    record = measured_in_child()
    seconds = record["seconds"]
    ours = sum(seconds.values()) - seconds["paper's hierarchy"]
    paper = sum(seconds.values()) - seconds["hierarchy"]
    record["ratio"] = {"matrag": ours / seconds["encoding"], "matrag-paper": paper / seconds["encoding"]}
    save_record(options.record, record)
    print(json.dumps(record, indent=1))


if __name__ == "__main__":
    main()
