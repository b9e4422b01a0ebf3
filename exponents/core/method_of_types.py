"""Every type of a given length, with its probability."""

from math import lgamma

import numpy as np

from .arrays import Floats, Ints

MOST_LISTED_COUNTS = 4e6
"""The types times the symbols that may be listed."""


def log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def log_types(law: Floats, n: int) -> float:
    """The log of the number of types that can occur, or infinity if they are too many to list."""
    free_counts = int(np.count_nonzero(law)) - 1
    log_number = log_choose(n + free_counts, free_counts)
    listable = log_number + np.log(len(law)) <= np.log(MOST_LISTED_COUNTS)
    return log_number if listable and n < MOST_LISTED_COUNTS else np.inf


def every_type(law: Floats, n: int) -> tuple[Ints, Floats]:
    """Every count vector that can occur, and its log-probability, the likeliest first."""
    if log_types(law, n) == np.inf:
        raise ValueError(
            f"at n = {n:,} the types have more than {MOST_LISTED_COUNTS:.0e} counts; "
            "use a smaller n"
        )
    support = np.flatnonzero(law)
    seen = np.array([[n]])
    for _ in support[1:]:  # split the last count in every way
        splits = seen[:, -1] + 1
        starts = splits.cumsum() - splits
        taken = np.arange(splits.sum()) - starts.repeat(splits)
        seen = seen.repeat(splits, 0)
        seen = np.column_stack([seen[:, :-1], taken, seen[:, -1] - taken])
    log_factorial = np.array([lgamma(k + 1) for k in range(n + 1)])
    log_coefficients = log_factorial[n] - log_factorial[seen].sum(1)
    logs = log_coefficients + seen @ np.log(law[support])
    counts = np.zeros((len(seen), len(law)), np.int64)
    counts[:, support] = seen
    order = np.argsort(-logs)
    return counts[order], logs[order]


def merged(law: Floats, f: Floats) -> tuple[Floats, Floats]:
    """The law and the rows of f, once the symbols that f cannot tell apart are one."""
    f, kinds = np.unique(f, axis=1, return_inverse=True)
    return np.bincount(kinds.ravel(), law).astype(float), f


def log_divergence_tail(x: Floats | float, freedom: int) -> Floats:
    """A bound on log P(Σ n D(type‖law) ≥ x), for independent types with this freedom in all.

    It is Chernoff's, since each moment generating function is below a gamma law's (R. Agrawal,
    IEEE Trans. Inf. Theory 66(10), 2020).
    """
    ratios = np.maximum(x / freedom, 1)
    return -freedom * (ratios - 1 - np.log(ratios))
