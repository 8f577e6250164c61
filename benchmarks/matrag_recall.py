"""Recall of MatRAG's presets, beams and ablations on each benchmark's test questions (`laptop` profile).

    python benchmarks/matrag_recall.py [hotpotqa 2wiki musique] [--methods LABEL...]

Writes the report data/results/matrag-NAME.json. With --methods, the report's other rows stay as they are.
"""

import argparse
from dataclasses import replace

from reports import update_report

import hoplab
from hoplab.methods.matrag import MATRAG, PAPER, RELEASED

METHODS = {
    **{name: name for name in ("dense", "bm25", "matrag", "matrag-paper", "matrag-released")},
    **{f"matrag-paper, beam {beam}": replace(PAPER, beam=beam) for beam in (4, 16, 64)},
    "matrag-paper, no hierarchy": replace(PAPER, hierarchy=False),
    "matrag-released, no hierarchy": replace(RELEASED, hierarchy=False),
    "matrag-released, alpha=1": replace(RELEASED, alpha=1),
    **{f"matrag, beam {beam}": replace(MATRAG, beam=beam) for beam in (1, 4, 16)},
    "matrag, no hierarchy": replace(MATRAG, hierarchy=False),
    "matrag, no linked passages": replace(MATRAG, linked=0),
    "matrag, no linked passages or subjects": replace(MATRAG, linked=0, subject=0),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=["hotpotqa", "2wiki", "musique"])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS), metavar="LABEL")
    options = parser.parse_args()
    for name in options.datasets:
        report = hoplab.evaluate(
            name, {label: METHODS[label] for label in options.methods}, retrieval_only=True
        )
        print(update_report(f"matrag-{name}", report, METHODS), flush=True)


if __name__ == "__main__":
    main()
