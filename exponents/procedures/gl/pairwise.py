"""The GL tests' scores, symbol by symbol."""

from functools import partial

import numpy as np

from ...core.arrays import Floats, Ints
from ...core.hypothesis import Hypothesis
from ...core.rules import Fit, Rule
from ..hints.pairwise import ALL_SYMBOLS, PairwiseError

_NEARLY_ZERO = 1e-300  # added under a logarithm, it makes 0·log 0 come to 0


def _scatter(share: float, x: Floats, r: Floats, symbols: Ints | slice = ALL_SYMBOLS) -> Floats:
    """The terms of V(a row, the rest), where the row has this `share` of their samples.

    They are x log(x/its expected count), and likewise for r. The latter ratio is within 1/M of 1,
    so it goes through `log1p`.
    """
    pooled = np.maximum(x + r, 1e-200)
    expected = share * pooled
    rest_excess = np.maximum((expected - x) / ((1 - share) * pooled), -1 + 1e-16)
    return x * np.log(x / expected + _NEARLY_ZERO) + r * np.log1p(rest_excess)


def _log_ratio(
    as_outlier: Floats | None,
    as_typical: Floats | None,
    x: Floats,
    r: Floats,
    symbols: Ints | slice = ALL_SYMBOLS,
) -> Floats:
    """The terms of a row's log-likelihood ratio, from its expected counts under either account.

    An account that is None fits the row's own counts.
    """
    numerator = x if as_outlier is None else as_outlier[symbols]
    denominator = x if as_typical is None else as_typical[symbols]
    terms = x * (np.log(numerator + _NEARLY_ZERO) - np.log(denominator + _NEARLY_ZERO))
    return terms + np.zeros_like(r)  # of the same shape as if r counted


def pairwise_error(hypothesis: Hypothesis, rule: Rule, a: int | None, b: int) -> PairwiseError:
    """That of the rows at the places a and b. The other outliers count on neither side."""
    n, model = hypothesis.n, hypothesis.model
    known_mu = model.mu if rule.outliers is Fit.KNOWN else None
    as_outlier = None if known_mu is None else n * known_mu
    as_typical = None if rule.typical is Fit.FREE else n * model.pi
    limit_score = partial(_log_ratio, as_outlier, as_typical)

    uses_rest = rule.typical is Fit.POOLED
    pooled_rows = model.M if a is None else model.M - model.T  # one row, and the rest
    return PairwiseError(
        score=partial(_scatter, 1 / pooled_rows) if uses_rest else limit_score,
        limit_score=limit_score,
        uses_rest=uses_rest,
        known_mu=known_mu,
        place_of_a=a,
        place_of_b=b,
    )
