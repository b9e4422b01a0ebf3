"""A user's function from a table of counts to a value for each row, and how it can be called."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats, Ints
from ..core.hypothesis import Hypothesis
from .regions import MOST_SEARCHED_COUNTS
from .scored import refuse_nan

_PROBES = 23  # tables; a prime, so that it is unlikely to be taken for M or K
_LONGEST_PROBE = 10**8


def _agree(a: Floats, b: Floats, rtol: float) -> bool:
    size = np.abs(a[np.isfinite(a)]).max(initial=0)
    return np.allclose(a, b, rtol=rtol, atol=rtol * size)


def orders(shuffles: Ints, M: int) -> Ints:
    """An order of M rows for each number.

    The quotient by M sorts the rows, by a hash (SplitMix64's), and the remainder rotates them. So M
    numbers in a row can put every row in every place.
    """
    seeds, rotations = np.divmod(shuffles[:, None], M)
    rows = np.arange(M)
    keys = (seeds * M + rows).astype(np.uint64)
    for shift, multiplier in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        keys = (keys + np.uint64(0x9E3779B97F4A7C15)) * np.uint64(multiplier)
        keys ^= keys >> np.uint64(shift)
    return np.take_along_axis(keys.argsort(1), (rows + rotations) % M, 1)


def _probes(hypothesis: Hypothesis) -> Ints:
    """Unlike tables: from the hypothesis, with the rows' laws scattered more and more."""
    model = hypothesis.model
    if hypothesis.table_size > 100 * MOST_SEARCHED_COUNTS:
        raise ValueError("a function must see every row, so give a smaller M, or a Contrast")
    rng = np.random.default_rng(0)
    count = _PROBES if hypothesis.table_size < MOST_SEARCHED_COUNTS else 2
    laws = np.tile(model.pi, (model.M, 1))
    laws[hypothesis.truth] = hypothesis.outlier_laws
    spreads = np.geomspace(0.01, 1, count)[:, None, None]
    laws = (laws + 0.1 * spreads * hypothesis.pooled_law) * rng.lognormal(
        0, spreads, (count, *laws.shape)
    )
    return rng.multinomial(min(hypothesis.n, _LONGEST_PROBE), laws / laws.sum(2, keepdims=True))


@dataclass(frozen=True)
class RowFunction:
    """`function` takes counts (M, K). `probed` finds out what else it takes."""

    function: Callable[[Any], Any]
    returns: str  # what its values are called in a message
    takes_stacks: bool = False
    takes_floats: bool = False
    depends_on_order: bool = False
    """As far as the probes show. Trials and rays are shuffled in any case."""

    @np.errstate(all="ignore")
    def __call__(self, tables: NDArray[Any], shuffles: Ints | None = None) -> Floats:
        """The values (B, M). With `shuffles`, the function sees the rows in those `orders`."""
        B, M, K = tables.shape
        if shuffles is not None:
            places = np.arange(B)[:, None], orders(shuffles, M)
            in_own_order = np.empty((B, M))
            in_own_order[places] = self(tables[places])
            return in_own_order

        copies = tables.copy()  # in case it changes its argument
        given = self.function(copies) if self.takes_stacks else list(map(self.function, copies))
        try:
            values = np.asarray(given, float)
        except (TypeError, ValueError):
            values = np.empty(0)
        if values.shape != (B, M):
            raise ValueError(
                f"test must turn counts of shape {M, K} into {M} {self.returns}, one for each row"
            )
        refuse_nan(values, tables)
        return values

    def at_random(self, tables: Ints) -> Floats:
        """The values, with each table's rows shuffled. The tables themselves seed that."""
        seed = np.einsum("bjy,j->y", tables[:64], np.arange(tables.shape[1]))
        rng = np.random.default_rng([len(tables), *tables[-1, 0].tolist(), *seed.tolist()])
        return self(tables, rng.integers(2**40, size=len(tables)))

    def probed(self, hypothesis: Hypothesis) -> Self:
        """Try the function on a few tables, and use whatever changes none of its values."""
        plain = replace(self, takes_stacks=False)
        tables = _probes(hypothesis)
        expected = plain(tables)

        def takes(stacks: bool, dtype: type) -> bool:
            try:
                found = replace(self, takes_stacks=stacks)(tables.astype(dtype))
            except Exception:  # whatever it raised, it was not written for these
                return False
            return _agree(expected, found, 1e-11)

        stacks = takes(True, np.int64)
        quick = replace(self, takes_stacks=stacks, takes_floats=takes(stacks, float))

        # A rule for ties shows only on tables that have equal rows.
        with_ties = tables[:, np.arange(tables.shape[1]) // 2 * 2]
        tables = np.concatenate([tables, with_ties, tables[:, [0] * tables.shape[1]]])
        shuffled = quick(tables, np.arange(len(tables)) * tables.shape[1])
        return replace(quick, depends_on_order=not _agree(quick(tables), shuffled, 1e-9))
