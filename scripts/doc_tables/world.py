"""The tables of docs/teaching-corpus.md."""

from collections import Counter

import numpy as np
from doc_tables.common import markdown

from hoplab.corpus.world import topics
from hoplab.evaluation.report import Report


def teaching_topics() -> str:
    rows: dict[str, list[str]] = {}
    for (topic, subtopic), count in sorted(Counter(topics().values()).items()):
        rows.setdefault(topic, []).append(f"{subtopic} ({count})")
    return markdown([{"Topic": topic, "Subtopics": ", ".join(parts)} for topic, parts in rows.items()])


def teaching_difficulty() -> str:
    report = Report.load("teaching-corpus")
    kinds = np.array(report.kinds)
    groups = {f"`{kind}`": kinds == kind for kind in sorted(set(report.kinds) - {"unanswerable"})}
    groups["all answerable"] = kinds != "unanswerable"
    rows = [
        {"Type": name, "Questions": chosen.sum()}
        | {method: f"{report.values(method, 'recall@5')[chosen].mean():.1f}" for method in report.results}
        for name, chosen in groups.items()
    ]
    return f"{markdown(rows)}\n\n{' '.join(report.caption()[:2])}"
