"""hoplab: a course and reproduction kit for multi-hop retrieval.

index = hoplab.Index.build(hoplab.load_corpus("teaching"))
hoplab.retrieve(index, "Who ...?").passages
hoplab.ask(index, "Who ...?").text
hoplab.evaluate("teaching", methods=["dense", "matrag"])
"""

import os
from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# GNU OpenMP's threads spin while they wait for each other, 300,000 times by default. On a busy machine that
# keeps the awaited thread off its core, and the reader crawls. OpenMP looks here once, when it is loaded.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
# Those of numpy's OpenBLAS spin on after a search, for 2**28 cycles by default, on cores that the reader needs.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")

_HOMES = {
    "api": ["ask", "retrieve"],
    "corpus.load": ["load_corpus", "load_dataset"],
    "corpus.types": ["Dataset", "Passage", "Question"],
    "errors": ["HoplabError"],
    "evaluation.experiments.run": ["reproduce"],
    "evaluation.report": ["Report"],
    "evaluation.runner": ["evaluate"],
    "index.core": ["Index"],
    "methods.chain": ["Chain"],
    "methods.hiq": ["HiQ"],
    "methods.matrag": ["MatRAG"],
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that `import hoplab` is instant."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"hoplab.{module}"), name)
    raise AttributeError(f"module 'hoplab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
