import itertools

import numpy as np
import pytest
from helpers import close
from scipy import stats

from exponents.core.hypergeometric import hypergeometric, rows_given_totals
from exponents.core.polya import log_polya, polya

TRIALS = 40_000
OUTCOMES = np.array([c for c in itertools.product(range(6), repeat=3) if sum(c) == 5])


def follows(draws, probabilities):
    seen = (draws[:, None] == OUTCOMES).all(2).sum(0)
    possible = probabilities > 0
    assert seen[possible].sum() == len(draws)
    return stats.chisquare(seen[possible], len(draws) * probabilities[possible]).pvalue > 1e-3


@pytest.mark.parametrize(
    ("step", "law"),
    [
        (1.0, stats.dirichlet_multinomial([2, 4, 7], 5)),
        (-1.0, stats.multivariate_hypergeom([2, 4, 7], 5)),
    ],
)
def test_polya_urns_against_scipy(step, law):
    urn, expected = np.array([2.0, 4.0, 7.0]), law.pmf(OUTCOMES)
    orders = stats.multinomial.pmf(OUTCOMES, 5, [1 / 3] * 3) * 3**5
    assert orders * np.exp(log_polya(urn, np.array([step]), OUTCOMES)) == close(expected)
    rng = np.random.default_rng(0)
    assert follows(polya(np.tile(urn, (TRIALS, 1)), np.full(TRIALS, step), 5, rng), expected)


def test_dealing_keeps_the_margins_and_treats_the_rows_alike():
    tables = rows_given_totals(np.tile([3, 9, 13], (TRIALS, 1)), 5, 5, np.random.default_rng(0))
    assert (tables.sum(1) == [3, 9, 13]).all()
    expected = stats.multivariate_hypergeom([3, 9, 13], 5).pmf(OUTCOMES)
    assert all(follows(tables[:, row], expected) for row in range(5))


def test_an_urn_of_a_hundred_billion_balls():
    urns = np.tile([3 * 10**10, 0, 7 * 10**10], (2000, 1))
    taken = hypergeometric(urns, np.array(4 * 10**10), np.random.default_rng(0))
    assert (taken.sum(1) == 4 * 10**10).all()
    scores = (taken[:, 0] - 1.2e10) / np.sqrt(4e10 * 0.3 * 0.7 * 0.6)
    assert stats.kstest(scores, "norm").pvalue > 1e-3
