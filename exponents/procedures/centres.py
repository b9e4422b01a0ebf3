"""From the minima that a search finds, to the ways to err that a sampler takes."""

import numpy as np

from ..core.arrays import Floats
from ..core.entropy import divergence
from ..core.hypothesis import Hypothesis, Way
from ..core.method_of_types import log_choose
from ..solvers.search import MOVED, NAMED, REST, SLACK, Search, cells, in_one_basin, local_minima
from .overtaking import Minimum, OvertakingNear

_MOST_MINIMA = 12  # each takes a share of the pilot runs, and a few hundred trials teach little


def _centre(hypothesis: Hypothesis, place: int, sizes: Floats, types: Floats) -> Floats:
    """The types of the outliers, the named row, each moved row, and last the rest."""
    T = len(hypothesis.truth)
    rest, moved = sizes[[REST, MOVED]]
    outliers = np.repeat(types, np.r_[1, 0, 0, 0, sizes[MOVED + 1 :]].astype(int), 0)
    mean = (rest * types[REST] + moved * types[MOVED]) / (rest + moved)
    cell = (
        MOVED if np.diff(divergence(types[[REST, MOVED]], hypothesis.model.pi, 1))[0] > 0 else REST
    )
    further = types[cell]
    nearer = types[REST + MOVED - cell]
    # Rows that move by less than their own noise are as well drawn with the rest.
    apart = rest and moved and hypothesis.n * divergence(further, (further + nearer) / 2, 0) > 0.15
    others = [further] * int(sizes[cell]) + [nearer] if apart else [mean]
    return np.vstack([np.roll(outliers, place, axis=0)[:T], types[NAMED], *others])


def _minimum(hypothesis: Hypothesis, centre: Floats, cost: float) -> Minimum:
    n = hypothesis.n
    T = len(hypothesis.truth)
    sources = np.vstack([hypothesis.outlier_laws, *[hypothesis.model.pi] * (len(centre) - T)])
    logs = np.log((n * centre + 0.01) / (n * sources + 0.01))  # finite on a face
    return Minimum(logs[: T + 1], logs[T + 1], len(centre) - T - 2, logs[-1], n * cost)


@np.errstate(all="ignore")
def overtakings(hypothesis: Hypothesis, place: int, search: Search) -> list[Way]:
    """The ways in which the outlier at `place` is missed: one for each minimum that matters.

    That leaves out any that is in the basin of a cheaper one, or behind its tangent plane, where
    sampling about the cheaper one already gives small weights.
    """
    model, n, truth, typical = hypothesis.model, hypothesis.n, hypothesis.truth, hypothesis.typical
    T = len(truth)
    laws = np.roll(hypothesis.outlier_laws, -place, axis=0)
    outliers = laws[: T if model.distinct else 1, :, None]
    sizes, sources = cells(outliers, model.pi[:, None], np.array([model.M]), T)
    errors = local_minima(sizes, sources, search)
    errors = errors.take(np.flatnonzero(errors.cost <= errors.cost[:1] + SLACK / n))

    centres = list[Floats]()
    minima = list[Minimum]()
    while len(errors.cost) and len(minima) < _MOST_MINIMA:
        centre = _centre(hypothesis, place, errors.sizes[:, 0], errors.types[..., 0])
        table = n * centre[None, np.minimum(np.arange(model.M), len(centre) - 1)]
        if all(
            m.log_ratio(table[:, : T + 1], table[:, T + 1 :], anywhere=True) < -1 for m in minima
        ):
            centres.append(centre)
            minima.append(_minimum(hypothesis, centre, errors.cost[0]))
        errors = errors.take(1 + np.flatnonzero(~in_one_basin(errors, sources, search)[1:]))

    pairs = len(typical) * (1 if model.distinct else T)
    lead = None if search.split else search.lead
    return [
        OvertakingNear(
            np.append(truth, typical[: 1 + own.movers]),
            np.log(pairs) + log_choose(len(typical) - 1, own.movers),
            [centre], truth[place], typical[0], own, minima, lead, straying=np.array([T]),
            alike=T + 1 + np.arange(own.movers),
        )
        for centre, own in zip(centres, minima, strict=True)
    ]  # fmt: skip
