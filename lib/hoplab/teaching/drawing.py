"""Boxes, arrows and labels, for drawings of how a method works. `picture` finishes them like any figure."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from hoplab.teaching.figures import WIDTH, new_figure
from hoplab.teaching.palette import BLUE, INK, tint

Point = tuple[float, float]


def canvas(height: float = 30) -> Axes:
    """A blank sheet, 100 wide and `height` high, with (0, 0) at the bottom left. A letter is about 1 wide."""
    figure = new_figure(WIDTH * height / 100)
    figure.set_layout_engine("none")
    ax = figure.add_axes((0, 0, 1, 1), xlim=(0, 100), ylim=(0, height))
    ax.set_axis_off()
    return ax


def label(ax: Axes, at: Point, text: str, colour: str = INK, **style: Any) -> None:
    """Text centred on a point. `style` is passed to matplotlib: ha="left", weight="bold", size=8."""
    style = {"ha": "center", "va": "center", "size": 9, **style}
    ax.text(*at, text, color=colour, **style)


def box(
    ax: Axes, at: Point, text: str, colour: str = BLUE, size: Point | None = None, dashed: bool = False
) -> FancyBboxPatch:
    """A rounded box centred on a point. It fits its text unless `size` gives (width, height)."""
    rows = text.split("\n")
    width, height = size or (0.95 * max(map(len, rows)) + 3, 2.1 * len(rows) + 2.4)
    corner = (at[0] - width / 2, at[1] - height / 2)
    style: dict[str, Any] = {
        "facecolor": tint(colour),
        "edgecolor": colour,
        "linestyle": "--" if dashed else "-",
    }
    patch = FancyBboxPatch(corner, width, height, boxstyle="round,pad=0,rounding_size=0.9", zorder=2, **style)
    ax.add_patch(patch)
    label(ax, at, text)
    return patch


def arrow(
    ax: Axes,
    start: FancyBboxPatch | Point,
    end: FancyBboxPatch | Point,
    text: str = "",
    colour: str = INK,
    bend: float = 0.0,
    dashed: bool = False,
) -> None:
    """An arrow between boxes or points, with `text` above its middle. `bend` bows it to its right."""
    (x0, y0), (x1, y1) = _centre(start), _centre(end)
    style: dict[str, Any] = {"color": colour, "linestyle": "--" if dashed else "-", "mutation_scale": 11}
    style |= {key: part for key, part in [("patchA", start), ("patchB", end)] if not isinstance(part, tuple)}
    ax.add_patch(
        FancyArrowPatch((x0, y0), (x1, y1), arrowstyle="-|>", connectionstyle=f"arc3,rad={bend}", **style)
    )
    middle = ((x0 + x1 + bend * (y1 - y0)) / 2, (y0 + y1 - bend * (x1 - x0)) / 2 + 0.8)
    if text:
        ground = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        label(ax, middle, text, size=8, va="bottom", style="italic", bbox=ground)


def pipeline(ax: Axes, y: float, steps: Sequence[tuple[str, str]]) -> list[FancyBboxPatch]:
    """A row of boxes, one for each (text, colour), spread across the sheet and joined by arrows."""
    pitch = 100 / len(steps)
    size = (pitch - 4.5, 2.1 * max(text.count("\n") + 1 for text, _ in steps) + 3)
    boxes = [
        box(ax, ((place + 0.5) * pitch, y), text, colour, size) for place, (text, colour) in enumerate(steps)
    ]
    for before, after in pairwise(boxes):
        arrow(ax, before, after)
    return boxes


def _centre(part: FancyBboxPatch | Point) -> Point:
    if isinstance(part, tuple):
        return part
    return part.get_x() + part.get_width() / 2, part.get_y() + part.get_height() / 2
