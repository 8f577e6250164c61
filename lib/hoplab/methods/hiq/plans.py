"""A whole plan made up front from the question alone, as a list of single-hop steps."""

import re

from hoplab.methods.hiq.operators import SLOT, Finding, Operators
from hoplab.methods.hiq.rules import Rules


def steps(question: str, planner: Operators | None = None, max_depth: int = 4) -> list[str]:
    """The leaves of the fully expanded tree, in order. #2 in a step stands for the second step's answer.

    >>> steps("Where was the founder of Tern Press born?")
    ['Who is the founder of Tern Press?', 'Where was #1 born?']
    """
    operators, leaves = planner or Rules(), list[str]()

    def unfold(question: str, depth: int) -> None:
        history = [Finding(question)]
        split = operators.expand(question, history) if depth < max_depth else None
        if split and (objection := operators.verify(question, split, history)):
            split = operators.repair(question, split, objection, history)
        if not split:
            leaves.append(question)
            return
        unfold(split.first, depth + 1)
        unfold(split.second.replace(SLOT, f"Answer_{len(leaves)}"), depth + 1)  # reads as a name meanwhile

    unfold(question, 0)
    return [re.sub(r"\bAnswer_(\d+)", r"#\1", leaf) for leaf in leaves]
