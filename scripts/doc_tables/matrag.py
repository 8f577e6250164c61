"""The tables of docs/matrag.md."""

from dataclasses import fields
from statistics import mean

from doc_tables.common import markdown

from hoplab.evaluation.records import load_record
from hoplab.evaluation.report import benchmark_reports
from hoplab.methods.matrag import MATRAG, PAPER, RELEASED

MAIN = ("dense", "bm25", "matrag", "matrag-paper", "matrag-released")


def matrag_presets() -> str:
    presets = {"matrag-paper": PAPER, "matrag-released": RELEASED, "matrag": MATRAG}
    return markdown(
        [
            {"setting": f"`{field.name}`"}
            | {name: repr(getattr(m, field.name)) for name, m in presets.items()}
            for field in fields(MATRAG)
        ]
    )


def matrag_recall() -> str:
    reports, rows = benchmark_reports("matrag-"), []
    for method in MAIN:
        row = {"method": f"`{method}`"}
        for title, report in reports.items():
            row[title] = f"{report.mean(method, 'recall@2'):.1f} / {report.mean(method, 'recall@5'):.1f}"
            if method != "dense":
                gain = report.difference(method, "dense", "recall@5")
                row[title] += " ({:+.1f}; {:+.1f} to {:+.1f})".format(*gain)
        rows.append(row)
    lead = mean(report.difference("matrag", "dense", "recall@5").mean for report in reports.values())
    most = max(report.values("matrag", "scored").max() for report in reports.values())
    return (
        f"{markdown(rows)}\n\n`matrag` is {lead:.1f} points above `dense` on average, and none of its hops "
        f"scores more than {most:.1%} of the passages.\n\n"
        + "\n".join(f"- {report.caption()[0]}" for report in reports.values())
    )


def matrag_ablations() -> str:
    reports = benchmark_reports("matrag-")
    methods = sorted(
        (method for method in reports["MuSiQue"].results if method.startswith("matrag")),
        key=lambda method: method.partition(",")[0],
    )
    return markdown(
        [
            {"method": method}
            | {
                title: f"{report.mean(method, 'recall@5'):.1f} ({report.mean(method, 'scored'):.0%})"
                for title, report in reports.items()
            }
            for method in methods
        ]
    )


def matrag_index_time() -> str:
    record = load_record("speed/matrag_index")
    ratio = record["ratio"]
    return (
        markdown([{step: f"{seconds:.2f} s" for step, seconds in record["seconds"].items()}])
        + f"\n\nThe whole index takes **{ratio['matrag']:.2f}** times the encoding for `matrag`, and "
        f"{ratio['matrag-paper']:.2f} times for `matrag-paper`. Peak memory, with both built, is "
        f"{record['peak_gb']:.2f} GB ({record['passages']:,} passages, {record['encoder']}; "
        f"{record['environment']['machine']})."
    )
