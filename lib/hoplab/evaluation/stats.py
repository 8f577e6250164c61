"""How far a mean could move with another sample of questions: the percentile bootstrap, as Hi-Q uses it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Interval(NamedTuple):
    mean: float
    low: float
    high: float

    def as_text(self, signed: bool = False) -> str:
        """As tables show it: "57.6 (45.2 to 70.0)", or for a gain "+8.8 (+4.3 to +13.5)"."""
        mean, low, high = (f"{value:+.1f}" if signed else f"{value:.1f}" for value in self)
        return f"{mean} ({low} to {high})"


def interval(scores: ArrayLike, resamples: int = 10_000, seed: int = 0) -> Interval:
    """The mean of the questions' scores, and the middle 95% of the means of resamples. NaN is left out."""
    values = np.asarray(scores, dtype=float)
    values = values[~np.isnan(values)]
    if not len(values):
        return Interval(np.nan, np.nan, np.nan)
    # A resample is decided by how often it draws each distinct score, which is quick even for many questions.
    distinct, counts = np.unique(values, return_counts=True)
    draws = np.random.default_rng(seed).multinomial(len(values), counts / len(values), size=resamples)
    low, high = np.percentile(draws @ distinct / len(values), [2.5, 97.5])
    return Interval(float(values.mean()), float(low), float(high))


def paired_interval(
    scores: ArrayLike, baseline: ArrayLike, resamples: int = 10_000, seed: int = 0
) -> Interval:
    """The interval of a difference on the same questions. Pairing removes the luck of easy and hard ones."""
    return interval(np.asarray(scores, dtype=float) - np.asarray(baseline, dtype=float), resamples, seed)
