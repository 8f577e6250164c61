"""Lesson 13: evaluation, the papers' tables and the ledger."""

import math

import numpy as np

from hoplab.evaluation.experiments import EXPERIMENTS, Result, tables
from hoplab.evaluation.experiments.verdicts import FAILS, HOLDS, INCONCLUSIVE, judge
from hoplab.evaluation.stats import Interval, interval
from hoplab.teaching.drawing import canvas, label
from hoplab.teaching.exercises import Attempt, exercise, expect, require
from hoplab.teaching.figures import picture, plot
from hoplab.teaching.lab import Lab
from hoplab.teaching.palette import BLUE, GREEN, GREY, INK, RED
from hoplab.teaching.shown import Shown, note, show_table
from hoplab.teaching.widgets import Widget, choice, slider

STUDIES = 40


def pair() -> tuple[np.ndarray, np.ndarray]:
    """Each question's Recall@5 on HotpotQA, for our `matrag` and for flat search."""
    result = Result.stored(EXPERIMENTS["hierarchy"])
    return result.values("hotpotqa", "matrag", "recall@5"), result.values("hotpotqa", "dense", "recall@5")


def show_result(result: Result) -> Shown:
    """A result's figure, and the table of its first measure."""
    experiment = result.experiment
    measured = [name for name in experiment.measures if result.datasets(name)]
    if not measured:
        return note(f"Not run yet. To run it: hoplab reproduce {experiment.name}", f"{experiment.title}.")
    table = tables.of_measure(result, measured[0])
    figure = picture(result.figure().axes, f"{experiment.title}. The table below has the figures.")
    return figure + note("", table.title) + show_table(table.rows) + note(" ".join(tables.caption(result)))


def show_means(means: np.ndarray, whole: float, size: int) -> Shown:
    ax = plot(f"Recall@5 of a sample of {size} questions", "samples", height=2.4)
    values, counts = np.unique(means.round(6), return_counts=True)
    ax.bar(values, counts, 0.8 * np.diff(values).min(), color=BLUE, label="samples")
    ax.axvline(whole, color=INK, linestyle="--", label="all the questions")
    return picture(
        ax, f"A bell of sample means around {whole:.1f}, from {means.min():.1f} to {means.max():.1f}."
    )


def show_intervals(intervals: dict[str, Interval]) -> Shown:
    ax = plot("gain in Recall@5, with its 95% interval", "", height=0.8 + 0.4 * len(intervals))
    for place, (mean, low, high) in enumerate(intervals.values()):
        ax.errorbar(mean, place, xerr=[[mean - low], [high - mean]], fmt="o", color=BLUE, capsize=3)
    ax.axvline(0, color=GREY, linestyle="--")
    ax.set_yticks(range(len(intervals)), list(intervals))
    ax.set_ylim(len(intervals) - 0.5, -0.5)
    told = [f"{name}: {low:.1f} to {high:.1f}" for name, (_, low, high) in intervals.items()]
    return picture(ax, f"Intervals around one gain. {'. '.join(told)}.")


def draw_rule() -> Shown:
    ax = canvas(34)
    zero, published = 34, 66
    marks = {zero: "no gain", (zero + published) / 2: "half of it", published: "the published gain"}
    for x, words in marks.items():
        ax.plot([x, x], [5, 32], color=INK if x == zero else GREY, linestyle="-" if x == zero else ":")
        label(ax, (x, 2.8), words)
    cases = [(54, 72), (37, 45), (24, 60), (27, 43), (8, 26)]
    for place, (low, high) in enumerate(cases):
        verdict = judge(Interval(0, low - zero, high - zero), published - zero)
        y, colour = 29.5 - 5.4 * place, {HOLDS: GREEN, FAILS: RED, INCONCLUSIVE: INK}[verdict]
        ax.plot([low, high], [y, y], color=colour, linewidth=2.5)
        ax.plot((low + high) / 2, y, "o", color=colour, markersize=7)
        label(ax, (76, y), verdict.partition(" at ")[0], colour, ha="left", weight="bold")
    return picture(
        ax,
        "Five intervals. Two lie above zero, and hold. One spans zero and half of the published gain, and is "
        "inconclusive. Two lie below that half without clearing zero, and do not hold.",
    )


def studies_widget(lab: Lab) -> Widget:
    """Many studies of one gain, each on its own questions, with the noise of real paired differences."""
    ours, theirs = pair()
    noise = ours - theirs - np.mean(ours - theirs)

    def view(gain: float, size: int) -> Shown:
        samples = gain + np.random.default_rng(size).choice(noise, (STUDIES, size))
        mean, low, high = np.transpose([interval(sample, resamples=1000) for sample in samples])
        found = low > 0
        ax = plot("study", "measured gain", f"{found.sum()} of {STUDIES} studies find a gain", height=2.9)
        for chosen, colour, marker, name in [
            (found, GREEN, "o", "above zero"),
            (~found, GREY, "x", "not so"),
        ]:
            places = np.flatnonzero(chosen) + 1
            ax.vlines(places, low[chosen], high[chosen], color=colour)
            ax.plot(places, mean[chosen], marker, color=colour, label=name)
        ax.axhline(0, color=INK, linewidth=0.8)
        ax.axhline(gain, color=BLUE, linestyle="--", label="the true gain")
        ax.set_ylim(-15, 25)
        return picture(ax, f"{STUDIES} intervals around a true gain of {gain}. {found.sum()} are above zero.")

    return Widget(
        view,
        gain=slider("true gain, in points", [0, 1, 2, 3, 5, 10], 2),
        size=slider("questions", [30, 100, 300, 500, 1000, 5000], 100),
    )


def table_widget(lab: Lab) -> Widget:
    """Any experiment's stored result."""
    menu = {f"{name}: {experiment.title}": experiment for name, experiment in EXPERIMENTS.items()}
    start = next(words for words in menu if words.startswith("hierarchy"))
    return Widget(lambda chosen: show_result(Result.stored(chosen)), chosen=choice("experiment", menu, start))


@exercise(
    "`rng.choice(scores, len(scores))` is one resample. Take its mean, 2,000 times over.",
    "The middle 95% lies between `np.percentile(means, 2.5)` and `np.percentile(means, 97.5)`.",
)
def bootstrap(attempt: Attempt, rng: np.random.Generator) -> None:
    expect(attempt, (np.full(20, 50.0), rng), (50.0, 50.0), "If all scores are alike, so are all resamples.")
    for size in (40, 400):
        scores = rng.choice([0.0, 50.0, 100.0], size)
        (low, high), wanted = attempt(scores, rng), interval(scores)
        said = f"On {size} scores you gave {low:.1f} to {high:.1f}, not about {wanted.low:.1f} to {wanted.high:.1f}."
        require(high > low, f"{said} Draw with replacement: a mere shuffle has the same mean every time.")
        require(
            np.allclose([low, high], wanted[1:], atol=0.06 * (wanted.high - wanted.low) + 50 / size),
            f"{said} Each resample is as long as the scores. Of the resamples' means, cut 2.5% off each end.",
        )


@exercise(
    "Solve 2.8 * sd / sqrt(n) = gain for n.",
    "`math.ceil` rounds up, and half of the gain should give four times the questions.",
)
def questions_needed(attempt: Attempt, rng: np.random.Generator) -> None:
    expect(attempt, (25.0, 7.5), 88, "(2.8 * 25 / 7.5) squared is 87.1. Round up.")
    expect(attempt, (25.0, 3.75), 349, "Half the gain needs four times the questions.")
    for sd, gain in rng.uniform((10, 1), (40, 5), (4, 2)).tolist():
        expect(attempt, (sd, gain), math.ceil((2.8 * sd / gain) ** 2))


@exercise("Test for a gain first.", "Then compare `high` with half of `published`.")
def verdict(attempt: Attempt, rng: np.random.Generator) -> None:
    expect(attempt, (0.5, 2.0, 10.0), "holds", "The gain is small, but the whole interval is above zero.")
    expect(attempt, (-1.0, 3.0, 10.0), "does not hold", "Even its best case is under half of the claim.")
    expect(attempt, (-1.0, 8.0, 10.0), "inconclusive", "There may be no gain, or most of the published one.")
    expect(attempt, (0.0, 8.0, 10.0), "inconclusive", "An interval that touches zero is not above it.")
    for low, width in rng.uniform((-8, 1), (3, 12), (8, 2)).tolist():
        wanted = judge(Interval(low + width / 2, low, low + width), 6.0).partition(" at ")[0]
        expect(attempt, (low, low + width, 6.0), wanted)
