"""The tables of docs/models.md."""

from doc_tables.common import markdown

from hoplab.corpus.benchmarks import BENCHMARKS, TITLES
from hoplab.evaluation.records import load_record
from hoplab.evaluation.stats import Interval, paired_interval
from hoplab.models.profiles import PROFILES


def model_profiles() -> str:
    roles = ["encoder", "entities", "reader", "planner"]
    return markdown(
        [
            {"Profile": f"`{name}`"} | {role.capitalize(): f"`{getattr(profile, role)}`" for role in roles}
            for name, profile in PROFILES.items()
        ]
    )


def encoder_speed() -> str:
    record = load_record("speed/encoder")
    rows = [
        {
            "Job": job,
            "sentence-transformers, ms": f"{1000 * seconds['stock']:,.1f}",
            "hoplab, ms": f"{1000 * seconds['hoplab']:,.1f}",
            "Ratio": f"{seconds['stock'] / seconds['hoplab']:.1f}x",
        }
        for job, seconds in record["seconds"].items()
    ]
    about = f"{record['encoder']} and {record['reranker']}; {record['environment']['machine']}."
    return f"{markdown(rows)}\n\n{about}"


def _precisions(title: str, full: list[float], fast: list[float], cosine: str = "") -> dict[str, object]:
    difference = Interval(*(100 * value for value in paired_interval(fast, full)))
    return {
        "Benchmark": title,
        "Questions": len(full),
        "Recall@5, fp32": f"{100 * sum(full) / len(full):.1f}",
        "int8": f"{100 * sum(fast) / len(fast):.1f}",
        "Difference (95% interval)": difference.as_text(signed=True),
        "Mean cosine": cosine,
    }


def encoder_recall() -> str:
    results = load_record("speed/encoder-recall")["benchmarks"]
    titles = {BENCHMARKS[name].file: title for name, title in TITLES.items()}
    rows = [
        _precisions(titles[name], r["fp32"], r["int8"], f"{r['cosine']:.4f}") for name, r in results.items()
    ]
    full, fast = ([score for result in results.values() for score in result[key]] for key in ("fp32", "int8"))
    return markdown([*rows, _precisions("all", full, fast)])
