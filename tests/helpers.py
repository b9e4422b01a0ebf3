"""Reference rows, random models, and the paper's formulas written out plainly."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logsumexp, rel_entr
from scipy.stats import chi2

from exponents import Model


def reference(name):
    rows = json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_text())
    return [pytest.param(row, id=f"{name}-{i}") for i, row in enumerate(rows)]


def model_of(row):
    setting = {key: row[key] for key in ("mu", "pi", "M", "T", "distinct") if key in row}
    return Model(**setting, at_most=row.get("at_most") is True)


def close(expected, rel=1e-9):
    """Like `pytest.approx`, without the absolute tolerance that would pass any tiny exponent."""
    return pytest.approx(expected, rel=rel, abs=0)


def level_with_noise(level, trials):
    """The most false alarms that a test at this level shows, to three standard errors."""
    return level + 3 * np.sqrt(level * (1 - level) / trials)


def log_vanishing_false_alarm(K, M, n):
    """Of test (28), in the normal limit: two rows' scores differ like two χ² variables."""
    gap = 4 * (M - 1) * K * np.log1p(n) / np.sqrt(1 - 1 / (M - 1) ** 2)
    y = np.arange(0.005, 60, 0.01)
    logs = chi2.logpdf(y, K - 1) + chi2.logpdf(gap + y, K - 1) - np.log1p((3 - K) / (gap + y))
    return logsumexp(logs) + np.log(2 * 0.01 * M * (M - 1))


def random_pair(rng, K, kind="uniform"):
    mu, pi = rng.dirichlet(np.ones(K), 2)
    if kind == "heavy":
        top = rng.uniform(0.75, 0.99)
        pi = np.append(top, (1 - top) * rng.dirichlet(np.ones(K - 1)))
    if kind == "apart":
        mu, pi = np.sort(mu**3 + 1e-3), np.sort(pi**3 + 1e-3)[::-1]
    return mu / mu.sum(), pi / pi.sum()


def scatter(types, sizes):
    if not sizes.sum():
        return 0.0
    return sizes @ rel_entr(types, sizes @ types / sizes.sum()).sum(1)


def cost_and_violation(minimiser, at_most=False):
    """F and U′ − U of a minimiser."""
    types, sizes = minimiser.types, minimiser.sizes

    def statistic(*roles):
        inside = np.isin(minimiser.labels, roles)
        sides = [~inside, inside] if at_most else [~inside]
        return sum(scatter(types[side], sizes[side]) for side in sides)

    cost = sizes @ rel_entr(types, minimiser.sources).sum(1)
    return cost, statistic("kept", "named") - statistic("kept", "missed")


def statistic(counts, S, at_most=False, mu=None, pi=None):
    """U_S of the paper's test for this setting, weighted by the lengths."""
    lengths = counts.sum(1)
    types, inside = counts / lengths[:, None], np.isin(np.arange(len(counts)), S)
    if mu is None and pi is None:
        sides = [~inside, inside] if at_most else [~inside]
        return sum(scatter(types[side], lengths[side]) for side in sides)
    laws = np.where(inside[:, None], types if mu is None else mu, types if pi is None else pi)
    return lengths @ rel_entr(types, laws).sum(1)


def every_statistic(counts, T, at_most=False, **laws):
    sizes = range(1 if at_most else T, T + 1)
    sets = [S for size in sizes for S in itertools.combinations(range(len(counts)), size)]
    return {S: statistic(counts, S, at_most and T > 1, **laws) for S in sets}
