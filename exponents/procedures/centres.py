"""From the minima that a search finds, to the centres that a sampler takes."""

import numpy as np

from ..core.hypothesis import Hypothesis
from ..solvers.search import MOVED, NAMED, SLACK, Search, cells, in_one_basin, local_minima
from .hints.centres import Centre

_MOST_MINIMA = 12  # each takes a share of the pilot runs, and a few hundred trials teach little


def _centres_missing(hypothesis: Hypothesis, place: int, search: Search) -> list[Centre]:
    """The minima at which the outlier at `place` is missed, but those in a cheaper one's basin."""
    model = hypothesis.model
    T = len(hypothesis.truth)
    laws = np.roll(hypothesis.outlier_laws, -place, axis=0)
    outliers = laws[: T if model.distinct else 1, :, None]
    sizes, sources = cells(outliers, model.pi[:, None], np.array([model.M]), T)
    errors = local_minima(sizes, sources, search)
    errors = errors.take(np.flatnonzero(errors.cost <= errors.cost[:1] + SLACK / hypothesis.n))

    centres: list[Centre] = []
    while len(errors.cost) and len(centres) < _MOST_MINIMA:
        types = errors.types[..., 0]
        members = errors.sizes[:, 0].astype(np.int64)
        typical = np.arange(NAMED, MOVED + 1)
        outlying = np.delete(types, typical, 0).repeat(np.delete(members, typical), 0)
        outlying = np.roll(outlying, place, axis=0)
        centres.append(Centre(outlying, types[typical], members[typical]))
        errors = errors.take(1 + np.flatnonzero(~in_one_basin(errors, sources, search)[1:]))
    return centres


@np.errstate(all="ignore")
def searched_centres(hypothesis: Hypothesis, search: Search) -> list[Centre]:
    places = range(len(hypothesis.truth) if hypothesis.model.distinct else 1)
    return [centre for place in places for centre in _centres_missing(hypothesis, place, search)]
