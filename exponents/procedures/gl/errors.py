"""The ways in which a GL test names a wrong set, each centred on its error event's minimiser."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product

import numpy as np

from ...core.arrays import Bools, Floats, Ints
from ...core.entropy import midpoint
from ...core.events import Cell, Events, Role, regrouping, swap
from ...core.hypothesis import MOST_WAYS, Duel, Hypothesis, Way
from ...core.method_of_types import log_choose
from ...core.rules import KNOWING, Fit, Rule
from ...solvers.cheapest import CheapestErrors
from ...solvers.least import solve_by_newton, solve_globally
from ...solvers.tilts import chernoff_of_products
from ..overtaking import Overtaking
from ..procedure import Procedure

SetLead = Callable[[Ints, Ints, Ints], Floats]

_ALL = slice(None)


@dataclass(frozen=True)
class Rival(Way):
    """The test names the set `rival`."""

    rival: Ints
    lead: SetLead

    screens = True

    def possible(self, test: Procedure, hypothesis: Hypothesis, counts: Ints) -> Bools:
        rival, truth = (np.isin(self.rows, s).nonzero()[0] for s in (self.rival, hypothesis.truth))
        return self.lead(counts, rival, truth) >= 0

    def chance(self, test: Procedure, hypothesis: Hypothesis, tables: Ints) -> Floats:
        return test.credit(tables, self.rival)


def _minimiser(events: Events) -> tuple[list[Role], Floats] | None:
    """The cheapest types of one event, with a role for each sequence that is not of the rest."""
    cheapest = CheapestErrors(1)
    solve_globally(solve_by_newton(events, cheapest), cheapest)
    for worst, types in cheapest.winners():
        cells = np.repeat(np.arange(len(types) - 1), worst.sizes[:-1, 0].astype(int))
        return [worst.roles[c] for c in cells], types[np.append(cells, -1), :, 0]
    return None


def _centres(hypothesis: Hypothesis, rule: Rule, missed: list[int], named: int) -> list[Floats]:
    """Types at which the outliers at the places `missed` give way to `named` typical rows."""
    model = hypothesis.model
    mu = hypothesis.outlier_laws
    one = np.zeros(1, np.int64)
    size = len(mu)
    pi = model.pi
    t = len(missed)
    sources = np.vstack([mu, np.tile(pi, (named + 1, 1))])
    centres = []
    if t == named:
        tie = sources.copy()
        tie[missed] = tie[size:-1] = midpoint(mu[missed], pi, axis=1)[1]
        centres += [tie] if tie.any(1).all() else []
    if rule.typical is Fit.POOLED:
        if model.unknown_number:
            events = regrouping(
                mu[:1].T, pi[:, None], one + model.M, one + size - t, one + t, one + named, one
            )
        else:
            cells = [Cell(Role.MISSED, 1, mu[i, :, None]) for i in missed]
            cells = cells if model.distinct else [cells[0]._replace(size=t)]
            events = swap(cells, pi[:, None], one + model.M - size - t, one)
        if found := _minimiser(events):
            roles, types = found
            centre = sources.copy()
            kept = [i for i in range(size) if i not in missed][: roles.count(Role.KEPT)]
            centre[[*kept, *missed, *range(size, size + named + 1)]] = types
            centres.insert(0, centre)
    elif t != named:  # both laws are known, and each odd row crosses the line between them
        tilted = chernoff_of_products(mu[:1, :, None], pi[None, :, None]).tilted[0, :, 0]
        centre = sources.copy()
        centre[[*missed, *range(size, size + named)]] = tilted
        centres += [centre] if np.isfinite(tilted).all() else []
    return centres or [sources]


def _scatter(share: float, x: Floats, r: Floats, symbols: Ints | slice = _ALL) -> Floats:
    """The terms of V(a row, the rest), where the row has this `share` of their samples."""
    whole = np.maximum(x + r, 1e-200)
    moved = np.maximum((share * whole - x) / ((1 - share) * whole), -1 + 1e-16)
    return x * np.log(x / (share * whole) + 1e-300) + r * np.log1p(moved)


def _against(
    inside: Floats | None,
    outside: Floats | None,
    x: Floats,
    r: Floats,
    symbols: Ints | slice = _ALL,
) -> Floats:
    """The terms of a row's log-likelihood ratio. A side that is None fits the row's own counts."""
    inside, outside = (x if side is None else side[symbols] for side in (inside, outside))
    return x * (np.log(inside + 1e-300) - np.log(outside + 1e-300)) + 0 * r


def duel_of(hypothesis: Hypothesis, rule: Rule, a: int | None, b: int) -> Duel:
    """That of the rows at the places a and b. The other outliers count on neither side."""
    n, model = hypothesis.n, hypothesis.model
    inside = n * model.mu if rule.outliers is Fit.KNOWN else None
    alone = partial(_against, inside, None if rule.typical is Fit.FREE else n * model.pi)
    share = 1 / (model.M - model.T + (a is None))
    gain = partial(_scatter, share) if rule.typical is Fit.POOLED else alone
    return Duel(gain, alone, (a, b), favourite=inside)


def _kinds(hypothesis: Hypothesis, sizes: range) -> Iterator[tuple[list[int], int, float]]:
    """The places of the missed outliers, the number named, and the log of the number of copies."""
    model = hypothesis.model
    size = len(hypothesis.truth)
    for t, rival_size in product(range(size + 1), sizes):
        named = rival_size - size + t
        if named >= 0 and t + named:
            ways = log_choose(model.M - size, named)
            if model.distinct:
                yield from ((list(A), named, ways) for A in combinations(range(size), t))
            else:
                yield list(range(t)), named, ways + log_choose(size, t)


@np.errstate(all="ignore")
def rivals(hypothesis: Hypothesis, rule: Rule, sizes: range, lead: SetLead) -> list[Way]:
    """One way for each kind of rival set."""
    model, truth, typical = hypothesis.model, hypothesis.truth, hypothesis.typical
    if (2**model.T if model.distinct else model.T**2) > MOST_WAYS:
        return []
    found: list[Way] = []
    for missed, named, log_copies in _kinds(hypothesis, sizes):
        rival, rows = (np.append(s, typical[:named]) for s in (np.delete(truth, missed), truth))
        # If only μ is known it is the outlier that can stray any way. A pooled rest leans away.
        straying = np.arange(1) if rule == KNOWING["mu"] else np.arange(len(truth), len(rows))
        lean = -named / len(typical) * (rule.typical is Fit.POOLED)
        centres = _centres(hypothesis, rule, missed, named)
        swapped = len(missed) == named == 1 and not model.unknown_number
        duel = duel_of(hypothesis, rule, missed[0], len(truth)) if swapped else None
        found.append(
            Rival(rows, log_copies, centres, rival, lead, straying=straying, lean=lean, duel=duel)
        )
    return found


@np.errstate(all="ignore")
def pairs(hypothesis: Hypothesis) -> list[Way]:
    """With distinct laws that are all known, the rivals are not exchangeable, so go by pairs."""
    model, truth, typical = hypothesis.model, hypothesis.truth, hypothesis.typical
    if len(truth) * len(typical) > MOST_WAYS:
        return []
    found: list[Way] = []
    for (place, i), j in product(enumerate(truth), typical):
        p, q = np.array([[model.mu[i], model.pi], [model.pi, model.mu[j]]])[..., None]
        centre = np.vstack([hypothesis.outlier_laws, model.pi, model.pi])
        if np.isfinite((chernoff := chernoff_of_products(p, q)).lower[0]):
            centre[[place, -2]] = chernoff.tilted[..., 0]
        straying = np.array([len(truth)])
        found.append(Overtaking(np.append(truth, j), 0.0, [centre], i, j, straying=straying))
    return found
