"""Figures in one style: `plot` opens labelled axes, and `picture` finishes them with a description."""

import base64
import html
import io
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.typing import ArrayLike
from PIL import Image

from hoplab.teaching.palette import GREY, INK, MARKERS, PALETTE
from hoplab.teaching.shown import Shown

WIDTH = 7.6  # inches: every figure is as wide as the text
DPI = 130
STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "text.color": INK,
    "axes.prop_cycle": cycler(color=list(PALETTE)),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.facecolor": "white",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "image.cmap": "cividis",
}


def new_figure(height: float) -> Figure:
    """A figure on its own white ground, so that it is as legible in a dark theme as in a light one."""
    matplotlib.rcParams.update(STYLE)
    return Figure(figsize=(WIDTH, height), dpi=DPI, facecolor="white", layout="constrained")


def plot(x: str, y: str | Sequence[str], titles: str | Sequence[str] = "", height: float = 3.0) -> Any:
    """Labelled axes. A list of titles gives a list of panels, on one y axis unless `y` is a list too."""
    names = [titles] if isinstance(titles, str) else titles
    panels = new_figure(height).subplots(1, len(names), sharey=isinstance(y, str), squeeze=False)[0]
    for place, (ax, title) in enumerate(zip(panels, names, strict=True)):
        ax.set(title=title, xlabel=x, ylabel=(y if place == 0 else "") if isinstance(y, str) else y[place])
    return panels[0] if isinstance(titles, str) else list(panels)


def lines(ax: Axes, x: Sequence[float], series: Mapping[str, ArrayLike], log: bool = False) -> None:
    """A line for each series, with a marker of its own. `log` spaces x by ratio and ticks each value."""
    for (name, values), marker in zip(series.items(), cycle(MARKERS)):
        ax.plot(x, values, marker=marker, label=name)
    if log:
        ax.set_xscale("log")
        ax.set_xticks(x, [f"{value:,.10g}" for value in x])
        ax.minorticks_off()
    ax.grid(axis="y")


def bars(
    ax: Axes,
    groups: Sequence[str],
    series: Mapping[str, Sequence[float]],
    intervals: Mapping[str, Sequence[tuple[float, float]]] | None = None,
    digits: int = 0,
) -> None:
    """A bar for each series in each group, with its value above it, and whiskers from (low, high) pairs."""
    width = 0.8 / len(series)
    for place, (name, values) in enumerate(series.items()):
        x = np.arange(len(groups)) + (place - (len(series) - 1) / 2) * width
        whiskers = np.abs(np.transpose(intervals[name]) - values) if intervals else None
        drawn = ax.bar(x, values, 0.92 * width, yerr=whiskers, label=name, error_kw={"linewidth": 1})
        ax.bar_label(drawn, fmt=f"%.{digits}f", fontsize=8.5, padding=1)
    ax.set_xticks(range(len(groups)), groups)
    ax.margins(y=0.1)


def picture(ax: Axes | Sequence[Axes], alt: str) -> Shown:
    """Finish a figure. `alt` says what it shows to someone who cannot see it.

    Whatever was drawn with a label goes into one legend above the figure, unless a panel has its own.
    """
    figure = (ax if isinstance(ax, Axes) else ax[0]).figure
    assert isinstance(figure, Figure)
    _add_legend(figure)
    for text in figure.findobj(Text):  # a title such as "$5 or $6" is no formula; a log axis's ticks are
        text.set_parse_math(text.get_text() == "" or r"\mathdefault" in text.get_text())
    for panel in figure.axes:
        for text in (*panel.get_xticklabels(), *panel.get_yticklabels()) if panel.axison else ():
            text.set_parse_math(r"\mathdefault" in text.get_text())
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    file = io.BytesIO()
    image.quantize(128, Image.Quantize.FASTOCTREE).save(file, "PNG")
    png = base64.b64encode(file.getvalue()).decode()
    size = f'width="{round(96 * figure.get_figwidth())}" style="max-width:100%;height:auto"'
    return Shown(f'<img src="data:image/png;base64,{png}" alt="{html.escape(alt)}" {size}>', alt, png)


def _add_legend(figure: Figure) -> None:
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, names = ax.get_legend_handles_labels()
        entries.update(zip(names, handles, strict=True))
    if len(entries) > 1 and not figure.legends and not any(ax.get_legend() for ax in figure.axes):
        figure.legend(
            list(entries.values()), list(entries), loc="outside upper center", ncols=min(len(entries), 4)
        )
