"""The tables of docs/readers.md, from benchmarks/reader_speed.py and benchmarks/hiq_planners.py."""

from doc_tables.common import markdown
from doc_tables.hiq import means

from hoplab.evaluation.records import load_record
from hoplab.evaluation.report import Report
from hoplab.evaluation.stats import Interval


def reader_speed() -> str:
    record = load_record("speed/reader")
    row = {
        "A transformers `generate` loop": f"{record['transformers_ms']:.0f} ms",
        "hoplab": f"{record['hoplab_ms']:.0f} ms",
        "Times as fast": f"{record['ratio']:.1f}",
    }
    about = f"Mean of {record['reads']} reads of {record['model']}; {record['environment']['machine']}."
    return f"{markdown([row])}\n\n{about}"


def reader_quality() -> str:
    record = load_record("reader-quality")
    difference = Interval(*record["difference"]).as_text(signed=True)
    questions, steps = f"{record['questions']} questions", f"{record['steps']} single-hop steps"
    rows = [
        ["F1 of the greedy reply, transformers in float32", f"{record['transformers_f1']:.1f}", questions],
        ["F1 of the greedy reply, hoplab in int8", f"{record['hoplab_f1']:.1f}", questions],
        ["The difference, with its 95% interval", difference, questions],
        ["F1 of hoplab's best guess, abstaining or not", f"{record['best_guess_f1']:.1f}", questions],
        ["Abstains although the gold passage is given", f"{record['abstains_with_gold']:.0f}%", steps],
        ["Abstains when it is withheld", f"{record['abstains_without']:.0f}%", steps],
        ["How well `confidence` tells the two apart (ROC AUC)", f"{record['auc']:.2f}", steps],
    ]
    return markdown([dict(zip([record["model"], "Result", "On"], row, strict=True)) for row in rows])


def hiq_planners() -> str:
    report = Report.load("hiq-planners")
    rows = [
        {"Planner": method, "Split": f"{100 * (report.values(method, 'nodes') > 1).mean():.0f}%"}
        | means(report, method)
        | {"F1 gain over dense": report.gain(method, "dense", "f1")}
        | {"Parse failures": f"{report.values(method, 'parse_failures').sum():.0f}"}
        for method in report.results
    ]
    models = report.about["models"]
    return (
        f"{markdown(rows)}\n\n{report.caption()[0]} Encoder {models['encoder']} and reader "
        f"{models['reader']}, standing in for the paper's models. Intervals are paired, at 95%."
    )
