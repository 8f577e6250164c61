"""Hi-Q: try a question as it stands, and split it only when its evidence does not answer it.

Start at `Search.solve` in controller.py, which grows the tree. The paper's method is that file and these:

    operators.py   what a planner must do: resolve, expand, verify, repair, synthesise
    chat.py        a language model as the planner
    trigger.py     the doubt that decides whether a node stops or expands
    pooling.py     one ranking from all the nodes' passages

rules.py and grammar/ stand in for the language model. plans.py unfolds a whole plan without any evidence.
"""

from typing import Any

from hoplab.methods.hiq.controller import HiQ
from hoplab.methods.hiq.operators import SLOT, Finding, Operators, Split, load_operators
from hoplab.methods.hiq.plans import steps
from hoplab.methods.hiq.trigger import Calibration

HIQ_CHAIN = HiQ(retriever="chain", pool="rank")

# The paper's ablations and controls, as settings: HiQ(**ABLATIONS["no verifier"]).
ABLATIONS: dict[str, dict[str, Any]] = {
    "static split": {"static": True, "max_depth": 1},
    "no dependency order": {"ordered": False},
    "always decompose": {"needless_split_cost": 0.0},
    "no verifier": {"verify": False},
    "depth 1": {"max_depth": 1},
    "abstention trigger": {"trigger": "abstention"},
    "router": {"trigger": "router"},
}

__all__ = [
    "ABLATIONS",
    "HIQ_CHAIN",
    "SLOT",
    "Calibration",
    "Finding",
    "HiQ",
    "Operators",
    "Split",
    "load_operators",
    "steps",
]
