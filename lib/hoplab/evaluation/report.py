"""The scores of a run, question by question, and the table that sums them up."""

import html
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tabulate import tabulate

from hoplab.corpus.benchmarks import TITLES
from hoplab.errors import HoplabError
from hoplab.evaluation.records import load_record, save_record
from hoplab.evaluation.stats import Interval, interval, paired_interval
from hoplab.plain import for_markdown, for_spreadsheet, for_terminal

if TYPE_CHECKING:
    import pandas as pd

PERCENT = {
    "recall@2": "R@2",
    "recall@5": "R@5",
    "all_gold@5": "all gold",
    "em": "EM",
    "f1": "F1",
    "answered": "answered",
    "declined": "declined",
}
COMPARED = ("recall@5", "f1")


@dataclass(frozen=True, repr=False)
class Report:
    """`results[method][metric]` has one value for each question in `ids`, or None where it does not apply."""

    about: dict[str, Any]
    ids: list[str]
    kinds: list[str]
    results: dict[str, dict[str, list[float | None]]]

    def values(self, method: str, metric: str) -> np.ndarray:
        """One value for each question, with scores in percent and NaN where the metric does not apply."""
        values = np.array(self.results[method].get(metric, [None] * len(self.ids)), dtype=float)
        return values * 100 if metric in PERCENT else values

    def mean(self, method: str, metric: str) -> float:
        values = self.values(method, metric)
        return float("nan") if np.isnan(values).all() else float(np.nanmean(values))

    def interval(self, method: str, metric: str) -> Interval:
        return interval(self.values(method, metric))

    def difference(self, method: str, baseline: str, metric: str) -> Interval:
        return paired_interval(self.values(method, metric), self.values(baseline, metric))

    def gain(self, method: str, baseline: str, metric: str) -> str:
        """The difference as a table's cell, which is empty in the baseline's own row."""
        return "" if method == baseline else self.difference(method, baseline, metric).as_text(signed=True)

    @property
    def scores(self) -> "pd.DataFrame":
        """One row for each method and question, with scores between 0 and 1."""
        import pandas as pd

        keys = {"id": self.ids, "kind": self.kinds}
        frames = [pd.DataFrame({"method": method, **keys, **own}) for method, own in self.results.items()]
        return pd.concat(frames, ignore_index=True)

    def summary(self) -> dict[str, dict[str, float]]:
        """For each method: means (scores in percent), intervals, and differences from the first method."""
        first, summary = next(iter(self.results)), {}
        for method, metrics in self.results.items():
            row = {metric: self.mean(method, metric) for metric in metrics}
            row["median_seconds"] = float(np.median(self.values(method, "seconds")))
            for metric in filter(metrics.__contains__, COMPARED):
                _, row[f"{metric}_low"], row[f"{metric}_high"] = self.interval(method, metric)
                names = [f"{metric}_gain{end}" for end in ("", "_low", "_high")]
                row.update(zip(names, self.difference(method, first, metric), strict=True))
            summary[method] = row
        return summary

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame.from_dict(self.summary(), orient="index").rename_axis("method")

    def to_csv(self) -> str:
        return self.to_frame().rename(index=for_spreadsheet).to_csv(lineterminator="\n")

    def to_markdown(self) -> str:
        rows = [{name: for_markdown(cell) for name, cell in row.items()} for row in self._rows()]
        return _table(rows, "pipe") + "\n\n" + for_markdown(" ".join(self.caption()))

    def __repr__(self) -> str:
        return for_terminal("\n".join([_table(self._rows(), "simple"), "", *self.caption()]))

    def _repr_html_(self) -> str:
        caption = html.escape(" ".join(self.caption()))
        table = _table(self._rows(), "html")
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}<p><small>{caption}</small></p></div>'

    def _rows(self) -> list[dict[str, str]]:
        first, rows = next(iter(self.results)), []
        calls_a_model = any(self.mean(method, "calls") for method in self.results)
        for method, metrics in self.results.items():
            row = {"method": method}
            for metric in filter(metrics.__contains__, PERCENT):
                title = PERCENT[metric]
                if metric not in COMPARED:
                    row[title] = f"{self.mean(method, metric):.1f}"
                    continue
                row[title] = self.interval(method, metric).as_text()
                if len(self.results) > 1:
                    row[f"{title} gain"] = self.gain(method, first, metric)
            row["ms"] = f"{np.median(self.values(method, 'seconds')) * 1000:.1f}"
            if calls_a_model:
                row["calls"] = f"{self.mean(method, 'calls'):.1f}"
                row["tokens"] = f"{self.mean(method, 'tokens_in') + self.mean(method, 'tokens_out'):.0f}"
            rows.append(row)
        return rows

    def caption(self) -> list[str]:
        """The data, the models and the sample size, which every figure must name."""
        about, everything = self.about, self.results.values()
        reads = any(any(own["calls"]) for own in everything)
        roles = ["encoder", "entities"] + ["reader", "planner"] * reads
        roles += ["reranker"] * any("rerank" in method.lower() for method in self.results)
        lines = [
            f"{about['dataset']}: {len(self.ids):,} questions (checksum {about['questions_checksum'][:8]}) "
            f"over {about['passages']:,} passages (checksum {about['corpus_checksum'][:8]}).",
            f"Models: {', '.join(f'''{role} {about['models'][role]}''' for role in roles)}.",
            "Scores are percentages, with 95% bootstrap intervals; a gain is paired, against the first row; "
            "ms is the median.",
        ]
        if any("f1" in own for own in everything):
            rule = "HotpotQA's and 2Wiki's" if about["yes_no_rule"] else "MuSiQue's"
            lines.append(f"EM and F1 follow {rule} official rule, and score the best guess even if declined.")
        if failures := sum(sum(filter(None, own["parse_failures"])) for own in everything):
            lines.append(f"{failures:.0f} model replies could not be parsed.")
        return lines + about["notes"]

    def save(self, path: str | Path) -> None:
        """Store the ids and the scores. No question, passage or answer is written."""
        content = asdict(self)
        for metrics in content["results"].values():
            for name, values in metrics.items():
                metrics[name] = [v if v is None else int(v) if v == int(v) else round(v, 4) for v in values]
        save_record(path, content)

    @classmethod
    def load(cls, path: str | Path) -> "Report":
        """A saved report. A bare name such as "retrieval-musique" is one of ours, in data/results/."""
        record = load_record(path)
        if "results" not in record or "ids" not in record:
            raise HoplabError(f"{path} is a measurement, but not a report of `evaluate`.")
        return cls(record["about"], record["ids"], record["kinds"], record["results"])


def benchmark_reports(prefix: str) -> dict[str, Report]:
    """Our stored report of each benchmark, by its title. "chain/" gives chain/hotpotqa and the other two."""
    return {title: Report.load(prefix + name) for name, title in TITLES.items()}


def _table(rows: list[dict[str, str]], style: str) -> str:
    alignment = ["left"] + ["right"] * (len(rows[0]) - 1)
    return str(tabulate(rows, headers="keys", tablefmt=style, disable_numparse=True, colalign=alignment))
