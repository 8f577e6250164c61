"""The tables of docs/baselines.md. They show the benchmarks and the rows that have been measured."""

from collections.abc import Callable

from doc_tables.common import markdown

from hoplab.corpus.benchmarks import TITLES
from hoplab.evaluation.records import load_record
from hoplab.evaluation.report import Report, benchmark_reports
from hoplab.files import bundled


def _tables(run: str, rows: Callable[[Report, str], list[dict[str, str]]]) -> str:
    parts, missing = [], []
    for name, title in TITLES.items():
        if bundled(f"data/results/baselines/{run}-{name}.json").is_file():
            report = Report.load(f"baselines/{run}-{name}")
            parts += [markdown(rows(report, title)), " ".join(report.caption()[:2])]
        else:
            missing.append(title)
    if missing:
        parts.append(f"Not measured: {', '.join(missing)}.")
    return "\n\n".join(parts)


def _fell_back(report: Report, method: str) -> str:
    shares = report.results[method].get("fell_back", [None])
    return "" if None in shares or method.startswith("gold") else f"{report.mean(method, 'fell_back'):.0%}"


def _costs(report: Report, method: str) -> dict[str, str]:
    calls, read, written = (report.mean(method, cost) for cost in ("calls", "tokens_in", "tokens_out"))
    return {
        "calls": f"{calls:.1f}",
        "tokens in / out": f"{read:.0f} / {written:.0f}",
        "fell back": _fell_back(report, method),
    }


def _recall(report: Report, title: str) -> list[dict[str, str]]:
    return [
        {
            title: method,
            "R@2": f"{report.mean(method, 'recall@2'):.1f}",
            "R@5": f"{report.mean(method, 'recall@5'):.1f}",
            "R@5 gain": report.gain(method, "dense", "recall@5"),
            "fell back": _fell_back(report, method),
        }
        for method in report.results
    ]


def _answers(report: Report, title: str) -> list[dict[str, str]]:
    return [
        {
            title: method,
            "R@5": f"{report.mean(method, 'recall@5'):.1f}",
            "EM": f"{report.mean(method, 'em'):.1f}",
            "F1": f"{report.mean(method, 'f1'):.1f}",
            "F1 gain": report.gain(method, "dense", "f1"),
        }
        | _costs(report, method)
        for method in report.results
    ]


def baseline_recall() -> str:
    return _tables("recall", _recall)


def baseline_answers() -> str:
    return _tables("answers", _answers)


def baseline_steering() -> str:
    rows: dict[str, dict[str, str]] = {}
    for title, report in benchmark_reports("baselines/answers-").items():
        for method in (label for label in report.results if label.startswith(("ircot", "flare"))):
            for metric, short in [("recall@5", "R@5"), ("f1", "F1")]:
                row = rows.setdefault(method + short, {"`matrag`, less": method, "in": short})
                row[title] = report.gain("matrag", method, metric)
    return markdown(list(rows.values()))


def baseline_causes() -> str:
    return _tables("causes", _recall)


def baseline_speed() -> str:
    records = [load_record(f"baselines/speed-{name}") for name in TITLES]
    first = records[0]

    def each(cell: Callable[[dict], str]) -> str:
        return " / ".join(map(cell, records))

    def row(name: str) -> dict[str, str]:
        retrieves, answers = name in first["retrieve"], name in first["ask"]
        return {
            "system, with its stand-in": name,
            "index, times `dense`'s": each(lambda r: f"{_index_ratio(r['index'], name):.1f}"),
            "retrieve, ms": each(lambda r: f"{1000 * r['retrieve'][name]:.1f}") if retrieves else "",
            "answer, s": each(lambda r: f"{r['ask'][name]:.2f}") if answers else "",
        }

    def longest(record: dict) -> str:
        name, seconds = max(record["whole_beside_encoding"].items(), key=lambda item: item[1])
        return f"{seconds:.1f} s (`{name}`)"

    sample = {part: each(lambda r, part=part: f"{r['sample'][part]:,}") for part in first["sample"]}
    dense, peak = each(lambda r: f"{r['index']['dense']:.1f}"), each(lambda r: f"{r['peak_gb']:.1f}")
    return (
        f"{markdown([row(name) for name in first['index'] | first['ask']])}\n\n"
        f"Each cell is for {' / '.join(TITLES.values())}. Indexing is timed on the first {sample['passages']} "
        f"passages, for which `dense` takes {dense} s. Queries search the whole corpus, and are medians over "
        f"{sample['retrieve']} questions to retrieve and {sample['ask']} to answer. On the whole corpus, the "
        f"longest step beside encoding takes {each(longest)}, and one process that holds every system's index "
        f"and the reader peaks at {peak} GB. "
        f"Models: {', '.join(first['models'].values())}. Machine: {first['environment']['machine']}."
    )


def _index_ratio(seconds: dict[str, float], name: str) -> float:
    """A planner has no index of its own."""
    return seconds.get(name, seconds["dense"]) / seconds["dense"]
