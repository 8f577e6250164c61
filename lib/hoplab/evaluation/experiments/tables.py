"""Results as tables: for a terminal, a notebook, Markdown, LaTeX and a spreadsheet."""

import html
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tabulate import tabulate

from hoplab.corpus.benchmarks import TITLES
from hoplab.evaluation.experiments.catalogue import EXPERIMENTS
from hoplab.evaluation.experiments.design import MEASURES, Row
from hoplab.evaluation.experiments.plan import READING
from hoplab.plain import for_markdown, for_spreadsheet, for_terminal

if TYPE_CHECKING:
    import pandas as pd

    from hoplab.evaluation.experiments.result import Result

NOT_RUN = "not run yet"
LEGEND = (
    "Under 95%: the interval of a reference row's mean and, for the other rows of its group, the paired "
    "difference from it with that interval."
)
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
)
_AT_MOST_A_LINE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


@dataclass(frozen=True, repr=False)
class Table:
    """Cells of plain text, with a title above and notes below. Each form escapes them in its own way."""

    title: str
    rows: Sequence[dict[str, str]] = ()
    notes: Sequence[str] = ()

    def _grid(self, style: str, escape: Callable[[str], str] = str) -> str:
        rows = [{escape(heading): escape(cell) for heading, cell in row.items()} for row in self.rows]
        return str(tabulate(rows, headers="keys", tablefmt=style, disable_numparse=True)) if rows else ""

    def __repr__(self) -> str:
        return for_terminal("\n".join(filter(None, [self.title, self._grid("simple"), *self.notes])))

    def _repr_html_(self) -> str:
        title, notes = html.escape(self.title), html.escape(" ".join(self.notes))
        body = f"<p><b>{title}</b></p>{self._grid('html')}<p><small>{notes}</small></p>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'

    def to_markdown(self) -> str:
        title = self.title and f"**{for_markdown(self.title)}**"
        parts = [title, self._grid("github", for_markdown), for_markdown(" ".join(self.notes))]
        return "\n\n".join(filter(None, parts))

    def to_latex(self) -> str:
        def escape(text: str) -> str:
            return " ".join(for_terminal(text).split()).translate(_LATEX).replace("--", "-{}-")

        title = self.title and rf"\medskip\noindent\textbf{{{escape(self.title)}}}\nopagebreak"
        grid = self._grid("latex_raw", escape)
        fitted = grid and f"\\noindent{_AT_MOST_A_LINE}{{%\n{grid}}}"
        lines = "".join(f"\\noindent {escape(note)}\\par\n" for note in self.notes)
        notes = lines and f"{{\\smallskip\\footnotesize\\raggedright\n{lines}}}"
        return "\n\n".join(filter(None, [title, fitted, notes]))


def as_csv(frame: "pd.DataFrame") -> str:
    safe = frame.map(lambda cell: for_spreadsheet(cell) if isinstance(cell, str) else cell)
    return str(safe.to_csv(index=False, float_format="%.6g", lineterminator="\n"))


def listing() -> Table:
    rows = [
        {"experiment": name, "what it shows": experiment.title, "measures": ", ".join(experiment.measures)}
        for name, experiment in EXPERIMENTS.items()
    ]
    return Table("", rows, ["", "Name one or more, or all. A dry run estimates their cost first."])


def of_result(result: "Result", narrow: bool = False) -> list[Table]:
    """A heading, a table for each measure, the verdicts, and where it all came from.

    A terminal and a sheet of paper are `narrow`: there each data set has its own table, and a verdict is a sentence.
    """
    from hoplab.evaluation.experiments.verdicts import ledger

    experiment = result.experiment
    heading = f"{experiment.name}: {experiment.title}"
    if not result.runs:
        return [_not_run(result, heading)]
    found = [Table(heading)]
    for measure in experiment.measures:
        apart = [_of_dataset(result, measure, dataset) for dataset in result.datasets(measure) if narrow]
        found += apart or [of_measure(result, measure)]
    if verdicts := ledger({experiment.name: result}):
        found += _in_sentences(verdicts) if narrow else [Table("Claims", verdicts)]
    return [*found, Table("", notes=[LEGEND, *caption(result)])]


def _not_run(result: "Result", title: str) -> Table:
    return Table(title, notes=[f"{NOT_RUN.capitalize()}. Run: hoplab reproduce {result.experiment.name}"])


def of_measure(result: "Result", measure: str) -> Table:
    """The data sets side by side."""
    if not result.datasets(measure):
        return _not_run(result, MEASURES[measure].title)
    columns = {
        f"{TITLES.get(dataset, dataset)}: {heading}": cells
        for dataset in result.datasets(measure)
        for heading, cells in _columns(result, measure, dataset).items()
    }
    return _by_setting(result, MEASURES[measure].title, columns)


def _of_dataset(result: "Result", measure: str, dataset: str) -> Table:
    title = f"{TITLES.get(dataset, dataset)}: {MEASURES[measure].title}"
    return _by_setting(result, title, _columns(result, measure, dataset))


def _by_setting(result: "Result", title: str, columns: dict[str, list[str]]) -> Table:
    columns = {"setting": [row_title(result, row) for row in result.experiment.rows], **columns}
    return Table(title, [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)])


def _columns(result: "Result", measure: str, dataset: str) -> dict[str, list[str]]:
    """The paper's figure, ours, and its interval. An empty column is left out."""
    lines = [result.line(dataset, row, measure) for row in result.experiment.rows]
    usual = Counter(line["n"] for line in lines if line["n"]).most_common(1)
    n, digits = usual[0][0] if usual else 0, MEASURES[measure].digits
    columns = {
        "paper": ["" if line["published"] is None else f"{line['published']:,g}" for line in lines],
        "ours" + f", n={n:,}" * (n > 1): [
            _ours(line, n, digits) if result.has(dataset, line["row"], measure) else NOT_RUN for line in lines
        ],
        "95%" if n > 1 else "difference": [_spread(line, digits) for line in lines],
    }
    return {heading: cells for heading, cells in columns.items() if any(cells)}


def _in_sentences(verdicts: Sequence[dict[str, str]]) -> list[Table]:
    """Each claim as a title, above a sentence for each of its lines."""
    claims: dict[str, list[str]] = {}
    for line in verdicts:
        if line["claim"]:
            sentences = claims[f"Claim: {line['claim']}"] = []
        facts = [f"{name} {line[name]}" for name in ("ours", "paper", "sample", "models") if line[name]]
        sentences.append(f"{line['tried on']}: {line['verdict']}. {line['measure']}: {'; '.join(facts)}.")
    return [Table(claim, notes=sentences) for claim, sentences in claims.items()]


def row_title(result: "Result", row: Row) -> str:
    """A row's label, with whatever stood in for its paper's language model."""
    stand_ins = {rows[row.label]["stand_in"] for rows in result.runs.values() if row.label in rows} - {""}
    return f"{row.label} ({min(stand_ins)})" if stand_ins else row.label


def _ours(line: dict[str, Any], usual: int, digits: int) -> str:
    if not line["n"]:
        return "undefined"
    spread = f" (sd {line['sd_of_samples']:.{digits}f})" if "sd_of_samples" in line else ""
    return f"{line['measured']:,.{digits}f}{spread}" + f" (n={line['n']:,})" * (line["n"] != usual)


def _spread(line: dict[str, Any], digits: int) -> str:
    if "difference" in line:
        return signed(line["difference"], line["difference_low"], line["difference_high"], digits)
    return "" if math.isnan(line["low"]) else f"({line['low']:,.{digits}f} to {line['high']:,.{digits}f})"


def signed(mean: float, low: float, high: float, digits: int) -> str:
    """A difference, and its interval if it has one."""
    mean_, low_, high_ = (f"{round(x, digits) + 0:+,.{digits}f}" for x in (mean, low + 0.0, high))
    return "" if math.isnan(mean) else mean_ if math.isnan(low) else f"{mean_} ({low_} to {high_})"


def roles(result: "Result", measures: Sequence[str]) -> list[str]:
    """The models that had a part in these measures."""
    probes = {MEASURES[measure].probe for measure in measures if result.datasets(measure)}
    of_hiq = result.experiment.name.startswith("hiq")
    reading = ["reader", "planner"] if of_hiq or probes & set(READING) else []
    return ["encoder", *["entities"] * (probes != {"clusters"}), *reading]


def caption(result: "Result") -> list[str]:
    """The data, the models, the machine and the command, which every figure must name."""
    about, runs = result.about, [run for rows in result.runs.values() for run in rows.values()]
    lines = [result.experiment.note] if result.experiment.note else []
    for dataset, rows in result.runs.items():
        asked = result.questions[dataset]
        corpora = dict.fromkeys(
            f"{r['passages']:,} passages ({r['corpus_checksum'][:8]})" for r in rows.values()
        )
        count = f"{len(set(asked['ids'])):,} {asked['split']} questions ({asked['checksum'][:8]}), "
        lines.append(f"{TITLES.get(dataset, dataset)}: {count * bool(asked['ids'])}{' or '.join(corpora)}.")
    lines += dict.fromkeys(note for asked in result.questions.values() for note in asked["notes"])
    used = roles(result, result.experiment.measures)
    models = {role: " or ".join(dict.fromkeys(run["models"][role] for run in runs)) for role in used}
    lines.append(f"Models: {', '.join(f'{role} {name}' for role, name in models.items())}.")
    if about["seed"] is not None:
        lines.append(f"Random samples: {about['samples']}, from seed {about['seed']}.")
    if sources := [run["source"] for run in runs if "source" in run]:
        reports = ", ".join(dict.fromkeys(sources))
        lines.append(f"Runs copied from the stored reports {reports}: {len(sources)} of {len(runs)}.")
    where = about["environment"]
    repeat = f" To repeat: {about['command']}" if about["command"] else ""  # a user's own experiment has none
    return [*lines, f"Recorded on {where['date']} ({where['machine']}).{repeat}"]
