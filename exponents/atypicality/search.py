"""A law's atypical stretches at a given τ, by all of its codes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Bools, Floats, Ints
from ..core.model import as_integers
from .code import TIE, Code
from .encoded import Encoded
from .law import Law

_UNPREDICTED = 3  # samples that a scan may miss where it starts again, since they have no past


class Stretch(NamedTuple):
    start: int
    stop: int
    bits: float
    code: int  # its place among the law's


class Lengths(NamedTuple):
    """Those that a stretch may have."""

    shortest: list[int]  # for each code
    longest: int

    @classmethod
    def checked(cls, law: Law, min_length: int | None = None, max_length: int = 1000) -> "Lengths":
        if not isinstance(law, Law):
            raise ValueError(
                f"law is {law!r:.60}; give a Law, such as a Gaussian or what fit returns"
            )
        shortest = [code.default_min_length for code in law.codes]
        if min_length is not None:
            least = int(as_integers("min_length", min_length, law.codes[0].shortest, 10**12))
            shortest = [max(least, code.shortest) for code in law.codes]
        return cls(shortest, int(as_integers("max_length", max_length, shortest[0], 10**12)))


def tau_with_choice(law: Law, tau: float) -> float:
    """A stretch also pays for saying which code it takes."""
    return tau + np.log2(len(law.codes))


def run_program(
    series: Encoded, code: Code, tau: float, shortest: int, longest: int, every: bool = False
) -> tuple[Ints, Floats]:
    lengths = np.arange(min(longest, len(series.values)) + 1)
    prices = code.price(np.maximum(lengths, 1), tau) + TIE
    return code.shortest_description(series, prices, shortest, every)


def _traced_back(lengths: Ints, costs: Floats, typical: Floats, code: int) -> list[Stretch]:
    ends = np.flatnonzero(lengths)
    found = []
    k = len(ends)
    while k:
        stop = int(ends[k - 1])
        start = stop - int(lengths[stop])
        nats = typical[start:stop].sum() - costs[stop] + TIE
        found.append(Stretch(start, stop, float(nats / np.log(2)), code))
        k = int(ends.searchsorted(start, "right"))
    return found[::-1]


def is_gap(x: NDArray[Any]) -> Bools:
    """Of each sample of a prepared series."""
    return x < 0 if x.ndim == 1 else np.isnan(x).all(1)


def _by_each_code(
    law: Law, x: NDArray[Any], t: Ints, tau: float, lengths: Lengths
) -> list[Stretch]:
    """Each code's own best stretches, without any gaps at their ends."""
    found = []
    parts = zip(law.codes, law.encode(x, t), lengths.shortest, strict=True)
    for place, (code, series, shortest) in enumerate(parts):
        if shortest > min(lengths.longest, len(x)):
            continue
        best = run_program(series, code, tau_with_choice(law, tau), shortest, lengths.longest)
        for stretch in _traced_back(*best, series.typical, place):
            filled = stretch.start + np.flatnonzero(~is_gap(x[stretch.start : stretch.stop]))
            if len(filled):
                found.append(stretch._replace(start=int(filled[0]), stop=int(filled[-1]) + 1))
    return found


def _leaders(candidates: list[Stretch], n: int, reach: int) -> tuple[list[Stretch], Bools]:
    """Those with no better one within reach; and the free samples that are near the others."""
    leaders = []
    is_claimed = np.zeros(n, bool)
    is_open = np.zeros(n, bool)
    for stretch in sorted(candidates, key=lambda stretch: -stretch.bits):
        start, stop, _, _ = stretch
        if is_claimed[max(start - reach, 0) : stop + reach].any():
            is_open[max(start - reach, 0) : stop + reach] = True
        else:
            leaders.append(stretch)
            is_claimed[start:stop] = True
    return leaders, is_open & ~is_claimed


def _joined(found: list[Stretch], law: Law, x: NDArray[Any], t: Ints, most: float) -> list[Stretch]:
    """Neighbours that are one change may share evidence, so it saves what the better one does."""
    kept: list[Stretch] = []
    for stretch in found:
        while kept and stretch.start - kept[-1].stop <= _UNPREDICTED:
            start, stop, _, _ = kept[-1]
            both = slice(start, stretch.stop)
            if stretch.stop - start > most or not law.joins(x[both], t[both], stop - start):
                break
            better = max(kept.pop(), stretch, key=lambda part: part.bits)
            stretch = better._replace(start=start, stop=stretch.stop)
        kept.append(stretch)
    return kept


def stretches(
    law: Law, x: NDArray[Any], t: Ints, tau: float, lengths: Lengths, most: float = np.inf
) -> list[Stretch]:
    """In order. For one code and no memory, they are exactly those of greatest total saving.

    Otherwise two stretches may rest on the same evidence: they overlap, or share a jump. So the
    better one is taken, and the samples about the other are scanned again, apart from it.
    Neighbours are joined, into `most` samples at most.
    """
    if len(law.codes) == 1:
        return _by_each_code(law, x, t, tau, lengths)
    found = []
    parts = [[0, len(x)]]
    while parts:
        begin, end = parts.pop()
        candidates = _by_each_code(law, x[begin:end], t[begin:end], tau, lengths)
        leaders, is_open = _leaders(candidates, end - begin, law.reach)
        found += [s._replace(start=begin + s.start, stop=begin + s.stop) for s in leaders]
        edges = begin + np.flatnonzero(np.diff(is_open, prepend=False, append=False))
        parts += edges.reshape(-1, 2).tolist()
    return _joined(sorted(found), law, x, t, most)
