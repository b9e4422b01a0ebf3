"""Chains and laws on the line, as cumulant functions. Each function gives None for finite laws."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.arrays import TINY, Floats
from ..core.chain import Chain, as_chains
from ..core.labels import in_order
from ..core.laws import is_distribution
from ..core.minimiser import ChainMinimiser, Minimiser, Unlisted
from .cumulants import Cumulant, CumulantPath, Moments, PerronRoot
from .line import LineLaw
from .quadrature import Integral


def _line_law(name: str, given: Any) -> LineLaw:
    law = LineLaw(name, given)
    total = Integral(lambda x: (law.log_density(x), 0 * x), [law]).at(np.zeros(1)).log_mgf[0]
    if not abs(total) < 1e-6:
        raise ValueError(
            f"{name}'s density cannot be integrated to 1 within 1e-6. It must be a law on the line "
            "with no pole too steep for floating point; or a discrete one, on values 1 apart"
        )
    return law


class _TwoDensities:
    """log ∫ p^s q^(1−s). It is written as a tilt of the nearer law, since far out in a tail
    log q + log(p/q) need not have any of the digits of log p."""

    def __init__(self, p: LineLaw, q: LineLaw) -> None:
        def tilts_of(law: LineLaw) -> Integral:
            return Integral(
                lambda x: (law.log_density(x), p.log_density(x) - q.log_density(x)), [p, q]
            )

        self._from_p = tilts_of(p)
        self._from_q = tilts_of(q)
        self.unit_tilt = self._from_p.unit_tilt

    def at(self, theta: Floats) -> Moments:
        found = [self._from_q.at_one(s) if s < 0.5 else self._from_p.at_one(s - 1) for s in theta]
        log_mgf, mean, variance = np.array(found).T
        return Moments(log_mgf, mean, variance, np.zeros((0, len(theta))))


def _path_of_densities(p: LineLaw, q: LineLaw) -> CumulantPath:
    if p.discrete != q.discrete or (p.discrete and p.offset != q.offset):
        return CumulantPath(None, True, True)

    integral = _TwoDensities(p, q)
    lost_by_q, lost_by_p = integral.at(np.array([0.0, 1.0])).log_mgf < -1e-6
    p_has_more = lost_by_p or p.support[0] < q.support[0] or p.support[1] > q.support[1]
    q_has_more = lost_by_q or q.support[0] < p.support[0] or q.support[1] > p.support[1]
    return CumulantPath(integral, p_has_more, q_has_more)


@np.errstate(all="ignore")
def path_between(p: Any, q: Any) -> CumulantPath | None:
    if isinstance(p, Chain) or isinstance(q, Chain):
        P, Q = (chain.transitions for chain in as_chains(("p", "q"), p, q))
        common = (P > 0) & (Q > 0)
        root = PerronRoot(Q * common, np.log(P) - np.log(Q))
        return CumulantPath(root, bool(P[~common].any()), bool(Q[~common].any()))
    if is_distribution(p) or is_distribution(q):
        return _path_of_densities(_line_law("p", p), _line_law("q", q))
    return None


def on_symbols(f: Any, symbols: list[Any] | None, K: int) -> Floats:
    """f at each symbol. It may be a function of the symbol, and by default is the symbol."""
    values = in_order("f", f, symbols)
    try:
        if f is None or callable(f):
            # A function may give several numbers, one for each constraint.
            values = np.transpose([y if f is None else f(y) for y in symbols or range(K)])
        return np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"give f, as a number for each symbol or a function of one symbol ({error})"
        ) from error


def _at_point(f: Callable[[Any], Any], x: float) -> float:
    try:
        return float(f(x))
    except OverflowError:
        return np.inf
    except TypeError as error:
        raise ValueError(
            f"for a law on the line, f must give one number for x ({error})"
        ) from error


def _on_points(f: Callable[[Any], Any] | None, x: Floats) -> Floats:
    if f is None:
        return x
    try:
        return np.asarray(f(x), float).reshape(x.shape)
    except (TypeError, ValueError):  # it takes one number at a time
        return np.array([_at_point(f, point) for point in x])


@np.errstate(all="ignore")
def cumulant_of(source: Any, f: Any) -> Cumulant | None:
    if isinstance(source, Chain):
        values = on_symbols(f, source.symbols, len(source))
        if values.shape != (len(source),) or not np.isfinite(values).all():
            raise ValueError(f"f has shape {values.shape}; for a chain give one number a symbol")
        return PerronRoot(source.transitions, np.tile(values, (len(source), 1)))
    if not is_distribution(source):
        return None
    if not (f is None or callable(f)):
        raise ValueError(f"f is {f!r:.60}; for a law on the line give a function of x")
    law = _line_law("p", source)

    def logs(x: Floats) -> tuple[Floats, Floats]:
        log_density = law.log_density(x)
        values = np.zeros(len(x))
        values[log_density > -np.inf] = _on_points(f, x[log_density > -np.inf])
        if (is_undefined := np.isnan(values) & (log_density > -100)).any():
            raise ValueError(f"f is NaN at x = {x[is_undefined][-1]:g}, where the law has mass")
        return log_density, values

    return Integral(logs, [law])


@np.errstate(all="ignore")
def entropy_of(source: Any) -> float | None:
    """It is minus the mean of the log-density."""
    if isinstance(source, Chain):
        return float(-(source.pairs * np.log(source.transitions + TINY)).sum()) + 0.0
    if not is_distribution(source):
        return None
    law = _line_law("p", source)
    return -float(Integral(lambda x: (law.log_density(x),) * 2, [law]).at(np.zeros(1)).mean[0])


def minimiser_of(tilted: Floats, source: Any, shape: tuple[int, ...]) -> Minimiser:
    """From the `law` of some `Moments`."""
    if not isinstance(source, Chain):
        return Unlisted.of_shape(shape)
    sources = np.broadcast_to(source.pairs.reshape(-1, 1), tilted.shape)
    return ChainMinimiser.of_sample(tilted, sources, shape)
