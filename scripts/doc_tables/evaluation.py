"""The table of docs/evaluation.md."""

from doc_tables.common import markdown

from hoplab.evaluation.report import benchmark_reports


def first_answers() -> str:
    reports, rows = benchmark_reports("answers-"), []
    for title, report in reports.items():
        for method in report.results:
            means = {"R@5": report.mean(method, "recall@5"), "EM": report.mean(method, "em")}
            f1 = report.interval(method, "f1").as_text()
            scores = {name: f"{mean:.1f}" for name, mean in means.items()} | {"F1": f1}
            rows.append({"Benchmark": title, "Method": f"`{method}`"} | scores)
    notes = [report.caption()[0] for report in reports.values()] + [report.caption()[1]]
    return markdown(rows) + "\n\n" + "\n".join(f"- {note}" for note in notes)
