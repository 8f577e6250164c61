"""An experiment's figure: a panel for each data set, of dots, curves or stacked bars."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from hoplab.corpus.benchmarks import TITLES
from hoplab.errors import HoplabError
from hoplab.evaluation.experiments.design import MEASURES
from hoplab.evaluation.experiments.result import Result

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")
GRID = "#e8e8e8"


def draw(result: Result, measure: str | None = None) -> Figure:
    experiment = result.experiment
    measured = [name for name in experiment.measures if result.datasets(name)]
    if not measured or measure not in (None, *measured):
        raise HoplabError(f"{experiment.name} has no {measure or 'scores'} to draw.")
    own = experiment.figure if set(experiment.figure) <= set(measured) else ()
    shown = [measure] if measure else own or measured[:1]
    panel = {1: _dots, 2: _curves}.get(len(shown), _stack)
    height = 3.2 if panel is _curves else 1.4 + 0.24 * len(experiment.rows)
    figure = Figure(figsize=(7.6, height), dpi=130, facecolor="white", layout="constrained")
    datasets = result.datasets(shown[0])
    (axes,) = figure.subplots(1, len(datasets), sharey=panel is _curves, squeeze=False)
    for ax, dataset in zip(axes, datasets, strict=True):
        panel(ax, result, dataset, shown)
        ax.set_title(TITLES.get(dataset, dataset), fontsize=10, fontweight="bold")
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(labelsize=8.5)
        ax.grid(axis="both" if panel is _curves else "x", color=GRID)
        ax.set_axisbelow(True)
        ax.label_outer()
    figure.supxlabel("Seconds" if panel is _stack else MEASURES[shown[0]].title, fontsize=9.5)
    entries = {n: h for ax in figure.axes for h, n in zip(*ax.get_legend_handles_labels(), strict=True)}
    figure.legend(list(entries.values()), list(entries), loc="outside upper center", ncols=3, frameon=False)
    for text in figure.findobj(Text):  # a label such as "$5 or $6" is no formula
        text.set_parse_math(False)
    return figure


def _name_rows(ax: Axes, result: Result) -> range:
    """A line for each row, and a darker one between groups. Ticks are slow to draw: only the first panel has any."""
    rows, places = result.experiment.rows, range(len(result.experiment.rows))
    labels = [row.label for row in rows] if ax is ax.figure.axes[0] else []
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    borders = [place - 0.5 for place in places[1:] if rows[place].group != rows[place - 1].group]
    for heights, colour in ((places, GRID), (borders, "#8c8c8c")):
        ax.hlines(heights, 0, 1, colour, linewidth=0.7, transform=ax.get_yaxis_transform(), zorder=0)
    return places


def _dots(ax: Axes, result: Result, dataset: str, shown: Sequence[str]) -> None:
    experiment, places = result.experiment, _name_rows(ax, result)
    mean, low, high = np.transpose([result.interval(dataset, row.label, shown[0]) for row in experiment.rows])
    name = "measured" if np.isnan(low).all() else "measured, with its 95% interval"
    ax.errorbar(
        mean, places, xerr=np.abs([mean - low, high - mean]), fmt="o", ms=4, color=COLOURS[0], label=name
    )
    theirs = np.array([experiment.published(row, dataset, shown[0]) for row in experiment.rows], dtype=float)
    if not np.isnan(theirs).all():
        ax.plot(
            theirs,
            places,
            "D",
            ms=4.5,
            color=COLOURS[1],
            mfc="none",
            label="published, with the paper's models",
        )
    if shown[0].endswith(("seconds", "tokens")):
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:,g}")
        ax.minorticks_off()


def _curves(ax: Axes, result: Result, dataset: str, shown: Sequence[str]) -> None:
    rows = result.experiment.rows
    for group, colour, marker in zip(dict.fromkeys(row.group for row in rows), cycle(COLOURS), cycle("os^D")):
        own = [row for row in rows if row.group == group]
        x, y = ([result.mean(dataset, row.label, name) for row in own] for name in shown)
        ax.plot(x, y, marker=marker, ms=4, color=colour, label=group or "measured")
        for row, across, up in zip(own, x, y, strict=True):
            words = row.name.rpartition("=")[2]
            ax.annotate(words, (across, up), (3, -9), textcoords="offset points", size=7.5, color=colour)
    ax.set_ylabel(MEASURES[shown[1]].title)
    ax.margins(0.1)


def _stack(ax: Axes, result: Result, dataset: str, shown: Sequence[str]) -> None:
    places = _name_rows(ax, result)
    left = np.zeros(len(places))
    for name, colour in zip(shown, cycle(COLOURS)):
        widths = np.nan_to_num([result.mean(dataset, row.label, name) for row in result.experiment.rows])
        ax.barh(places, widths, 0.7, left, color=colour, label=MEASURES[name].title.partition(",")[0])
        left = left + widths
