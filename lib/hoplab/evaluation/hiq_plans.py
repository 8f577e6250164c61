"""Gold decompositions: as an oracle planner for Hi-Q, and as a yardstick for real planners."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import mean
from typing import Any

from hoplab.corpus.text import terms
from hoplab.corpus.types import Question
from hoplab.errors import HoplabError
from hoplab.methods.hiq import HiQ, Operators, Split, steps
from hoplab.methods.hiq.grammar.bridges import ask_for
from hoplab.methods.hiq.operators import Finding, History
from hoplab.methods.hiq.rules import Rules

THEN = " Then: "


def gold_steps(question: Question) -> list[str]:
    """The gold steps in English. MuSiQue writes some as "Salt Road >> author"."""
    return [_in_english(*step.question.split(" >> ", 1)) for step in question.steps]


def _in_english(subject: str, relation: str = "") -> str:
    if re.search(r" (?:at|by|in|of|to|with)$", relation):
        return f"What is {subject} {relation}?"
    if relation.startswith("located in"):
        return f"Where is {subject} located?"
    return ask_for(relation, subject) if relation else subject


@dataclass(frozen=True)
class GoldPlanner(Rules):
    """Splits a question into its first gold step and the rest of the plan."""

    plans: dict[str, list[str]] = field(default_factory=dict, repr=False, hash=False)

    def expand(self, question: str, history: History) -> Split | None:
        rest = re.sub(r"#(\d)", lambda slot: f"#{int(slot[1]) - 1}", question)  # the old #1 has been filled
        plan = self.plans.get(question) or rest.split(THEN)
        return Split(plan[0], THEN.join(plan[1:])) if len(plan) > 1 else None

    def synthesise(self, question: str, first: Finding, second: Finding, history: History) -> str | None:
        return super().synthesise(question, first, second, history) or second.guess


def oracle(questions: Sequence[Question], **settings: Any) -> HiQ:
    """Hi-Q following these questions' gold plans. It sees their steps, but not the steps' answers."""
    plans = {question.text: gold_steps(question) for question in questions if question.steps}
    if not plans:
        raise HoplabError("These questions have no gold decompositions. MuSiQue and the teaching set have.")
    method = HiQ(planner=GoldPlanner(plans), static=True, verify=False, label="hiq, gold plans (oracle)")
    return replace(method, **settings)


def planner_statistics(questions: Sequence[Question], planner: Operators | None = None) -> dict[str, float]:
    """How often a planner splits these questions, and how well it matches their gold steps, if any.

    It plans from the question alone. Gold steps are worded freely, so a step "agrees" with one when they
    start from the same name: each holds most of the capitalised words of the other.
    """
    operators = planner or Rules()
    plans = [steps(question.text, operators) for question in questions]
    split = [(question, plan) for question, plan in zip(questions, plans, strict=True) if len(plan) > 1]
    figures = {
        "questions": len(questions),
        "split": len(split) / len(questions),
        "steps": mean(map(len, plans)),
        "objected": mean(_objects(operators, question.text) for question in questions),
    }
    if known := [(plan, gold_steps(question)) for question, plan in split if question.steps]:
        first = [any(_agree(plan[0], step) for step in gold if "#" not in step) for plan, gold in known]
        length = [len(plan) == len(gold) for plan, gold in known]
        figures["first step agrees"] = mean(first)
        figures["as many steps"] = mean(length)
        figures["both"] = mean(map(all, zip(first, length, strict=True)))
    return figures


def _objects(operators: Operators, question: str) -> bool:
    history = [Finding(question)]
    split = operators.expand(question, history)
    return bool(split and operators.verify(question, split, history))


def _agree(ours: str, gold: str) -> bool:
    """Compare the names; a gold step in lower case has none to go by, so compare all content words."""
    one, other = (set(terms(" ".join(re.findall(r"\b[A-Z\d]\w*", step)))) for step in (ours, gold))
    if not one or not other:
        one, other = set(terms(ours)), set(terms(gold))
    return 2 * len(one & other) > max(len(one), len(other))
