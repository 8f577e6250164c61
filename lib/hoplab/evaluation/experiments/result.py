"""The scores of one experiment, question by question, and the means and intervals that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hoplab.errors import HoplabError
from hoplab.evaluation.experiments import tables
from hoplab.evaluation.experiments.design import MEASURES, Experiment, Row
from hoplab.evaluation.records import load_record, save_record
from hoplab.evaluation.stats import Interval, interval
from hoplab.files import bundled, fingerprint, write_atomically

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

FORMATS = ("json", "csv", "md", "tex", "png")


def by_question(ids: Sequence[str], values: np.ndarray) -> np.ndarray:
    """One value for each distinct question, with the same mean as `values`. NaN is left out.

    A question that two samples drew counts twice in the mean, but it is still one observation. So its distance
    from the mean is stretched by its weight, and an interval is no narrower than the distinct questions allow.
    """
    kept = ~np.isnan(values)
    _, first, drawn = np.unique(np.asarray(ids)[kept], return_index=True, return_counts=True)
    if len(first) == kept.sum():
        return values[kept]
    mean = values[kept].mean()
    return mean + (values[kept][first] - mean) * drawn / drawn.mean()


def summarise(values: np.ndarray) -> Interval:
    """The mean and its interval. A single value, such as a corpus's cluster score, has none."""
    return Interval(float(values[0]), np.nan, np.nan) if len(values) == 1 else interval(values)


@dataclass(frozen=True, repr=False)
class Result:
    """`runs[dataset][row]["scores"][measure]` has a value for each of the first of `questions[dataset]["ids"]`.

    A table takes dozens of bootstraps, so `intervals` keeps the ends of each, and is exported with the scores.
    Its keys are fingerprints of the values that were resampled: changed scores never get an old interval.
    """

    experiment: Experiment
    about: dict[str, Any]
    questions: dict[str, dict[str, Any]]
    runs: dict[str, dict[str, dict[str, Any]]]
    intervals: dict[str, Sequence[float]] = field(default_factory=dict, compare=False)

    def ids(self, dataset: str) -> list[str]:
        """The questions asked, or the data set's name if the measures are of its whole corpus."""
        return self.questions.get(dataset, {}).get("ids") or [dataset]

    def has(self, dataset: str, row: str, measure: str) -> bool:
        return measure in self.runs.get(dataset, {}).get(row, {}).get("scores", {})

    def values(self, dataset: str, row: str, measure: str) -> np.ndarray:
        """One value for each of `ids`, with scores in percent, and NaN where there is none."""
        values = np.full(len(self.ids(dataset)), np.nan)
        if self.has(dataset, row, measure):
            found = np.array(self.runs[dataset][row]["scores"][measure], dtype=float)
            values[: len(found)] = found * 100 if MEASURES[measure].percent else found
        return values

    def observed(self, dataset: str, row: str, measure: str, minus: str = "") -> np.ndarray:
        """The values that exist, one for each distinct question; or their differences from the row `minus`."""
        other = self.values(dataset, minus, measure) if minus else 0
        return by_question(self.ids(dataset), self.values(dataset, row, measure) - other)

    def mean(self, dataset: str, row: str, measure: str) -> float:
        values = self.observed(dataset, row, measure)
        return float(values.mean()) if len(values) else np.nan

    def interval(self, dataset: str, row: str, measure: str, minus: str = "") -> Interval:
        """The 95% interval of a row's mean or, with `minus`, of its paired difference from another row."""
        values = self.observed(dataset, row, measure, minus)
        if len(values) < 2:
            return summarise(values)
        if (key := fingerprint(values.tolist())) not in self.intervals:
            self.intervals[key] = interval(values)[1:]
        return Interval(float(values.mean()), *self.intervals[key])

    def datasets(self, measure: str) -> list[str]:
        """Those on which any row has this measure."""
        return [name for name, rows in self.runs.items() if any(self.has(name, row, measure) for row in rows)]

    def line(self, dataset: str, row: Row, measure: str) -> dict[str, Any]:
        """All that is known of one figure."""
        reference, samples = self.experiment.reference(row), self.about["samples"]
        line = {"experiment": self.experiment.name, "dataset": dataset, "row": row.label, "measure": measure}
        found: dict[str, Any] = {"published": self.experiment.published(row, dataset, measure)}
        found |= zip(("measured", "low", "high"), self.interval(dataset, row.label, measure), strict=True)
        found |= {"n": len(self.observed(dataset, row.label, measure)), "reference": reference.label}
        if row != reference:
            gain = self.interval(dataset, row.label, measure, reference.label)
            found |= zip(("difference", "difference_low", "difference_high"), gain, strict=True)
        hands = [self.values(dataset, row.label, measure)[n::samples] for n in range(samples)]
        if samples > 1 and not any(np.isnan(hand).all() for hand in hands):
            found["sd_of_samples"] = float(np.std([np.nanmean(hand) for hand in hands], ddof=1))
        return line | found

    def to_frame(self) -> "pd.DataFrame":
        """One line for each data set, row and measure."""
        import pandas as pd

        experiment = self.experiment
        return pd.DataFrame(
            self.line(dataset, row, measure)
            for measure in experiment.measures
            for dataset in self.datasets(measure)
            for row in experiment.rows
        )

    def to_csv(self) -> str:
        return tables.as_csv(self.to_frame())

    def to_markdown(self) -> str:
        return "\n\n".join(table.to_markdown() for table in tables.of_result(self))

    def to_latex(self) -> str:
        return "\n\n".join(table.to_latex() for table in tables.of_result(self, narrow=True))

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, tables.of_result(self, narrow=True)))

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in tables.of_result(self))

    def figure(self, measure: str | None = None) -> "Figure":
        """The experiment's figure, or the dots of one measure."""
        from hoplab.evaluation.experiments.figures import draw

        return draw(self, measure)

    def export(self, folder: str | Path, formats: Sequence[str] = FORMATS) -> None:
        """Write NAME.json and the rest. A result with no scores writes nothing, and so replaces nothing."""
        if unknown := set(formats) - set(FORMATS):
            raise HoplabError(f"There is no format {min(unknown)!r}. Choose from: {', '.join(FORMATS)}.")
        texts = {"csv": self.to_csv, "md": self.to_markdown, "tex": self.to_latex}
        for kind in formats if self.runs else ():
            path = Path(folder, f"{self.experiment.name}.{kind}").expanduser()
            if kind == "json":
                self._save(path)
                continue
            with write_atomically(path) as file:
                if kind == "png":
                    self.figure().savefig(file, format="png")
                else:
                    file.write(f"{texts[kind]().rstrip()}\n".encode())

    def _save(self, path: Path) -> None:
        fresh = replace(self, intervals={})
        fresh.to_frame()  # works out every interval that a table shows
        scores = {"questions": self.questions, "runs": self.runs, "intervals": fresh.intervals}
        save_record(path, self.about | scores)

    @classmethod
    def stored(cls, experiment: Experiment, folder: str | Path | None = None) -> "Result":
        """The result in a folder, by default the one that comes with hoplab. It is empty if there is none."""
        path = Path(folder or bundled("data/results/reproduce"), f"{experiment.name}.json").expanduser()
        if not path.is_file():
            return cls(experiment, {"samples": 1}, {}, {})
        record = load_record(path)
        if not {"questions", "runs"} <= record.keys():
            raise HoplabError(f"{path} is a measurement, but not a result of `reproduce`.")
        questions, runs, intervals = record.pop("questions"), record.pop("runs"), record.pop("intervals", {})
        return cls(experiment, record, questions, runs, intervals)


class Results(dict[str, Result]):
    """Several results, by their experiments' names."""

    def __repr__(self) -> str:
        return "\n\n\n".join(map(repr, self.values()))

    def _repr_html_(self) -> str:
        return "".join(result._repr_html_() for result in self.values())
