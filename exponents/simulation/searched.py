"""The strata of a mistake for which a test has no hints: its centres come from the search.

The sampler sees only what the search has found. So plain trials, at the longest length at which
they still err, are an independent witness. Their errors are followed to the real length, and any
that the search lacks gets a centre too. `methods` also holds the sampler to their count.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.entropy import divergence
from ..core.probability import Probability
from ..core.sums import Sums
from ..procedures.hints.centres import Centre, strata_near, without_covered
from ..procedures.hints.pairwise import PairwiseError
from ..procedures.hints.stratum import Stratum
from ..procedures.regions import Region
from ..solvers.search import Candidates, Precision
from . import plain
from .experiment import Experiment

_SLACK = 12
"""In nats. An error that costs this much more than the cheapest has 6·10⁻⁶ of its probability."""

# In log n. A length's errors are polished again so far from it, and its centres serve as they are.
_POLISHED_WITHIN = 0.7
_UNCHANGED_WITHIN = 0.2

_MOST_CENTRES = 12  # each takes a share of the pilot runs, and a few hundred trials teach little
_SPIKE = 0.8  # the share of a row's score that one symbol has, in a spike
_WITNESS_TRIALS = 3000
_FEWEST_ERRORS = 25  # for a count that is good to 20%
_MOST_FOLLOWED = 12  # of the errors, the cheapest


class Witness(NamedTuple):
    """Plain trials at the length n, and the tables on which they erred."""

    n: int
    probability: Probability
    errors: Ints


def _plain_trials(experiment: Experiment, trials: int, rng: np.random.Generator) -> Witness:
    chances, errors = [], []
    for tables in plain.tables(experiment, trials, rng):
        mistakes = experiment.mistakes(tables)
        chances.append(mistakes[mistakes > 0])
        errors.append(tables[mistakes > 0][: 10 * _MOST_FOLLOWED])
    sums = Sums.of_logs(trials, np.log(np.concatenate(chances)))
    return Witness(experiment.n, sums.estimate("plain"), np.concatenate(errors))


def witness(experiment: Experiment) -> Witness | None:
    """At the longest of n = 1, 2, 4, … that shows enough errors, and is below the experiment's.

    The doubling ends at the first length after that to show too few.
    """
    key = experiment.kind, "witness"
    if key not in experiment.memo:
        rng = np.random.default_rng(0)
        trials = int(np.clip(plain.most_trials(experiment) // 50, 200, _WITNESS_TRIALS))
        found = None
        for doublings in range(experiment.n.bit_length()):
            now = _plain_trials(experiment.at_length(2**doublings), trials, rng)
            if now.probability.value * trials >= _FEWEST_ERRORS:
                found = now
            elif found is not None:
                break
        experiment.memo[key] = found
    return experiment.memo[key]


def _sources(experiment: Experiment, region: Region) -> Candidates:
    model = experiment.model
    mu = experiment.outlier_laws if model.distinct else model.mu[None]
    return region.sources(mu[..., None], model.pi[:, None], np.array([model.M]))


@np.errstate(all="ignore")
def _into_cells(types: Floats, source: Floats, sizes: Floats) -> Floats:
    """The mean types (cells, K, tables) of exchangeable rows (tables, rows, K), farthest first."""
    order = np.argsort(-divergence(types, source, axis=2), axis=1)
    rows = np.take_along_axis(types, order[..., None], axis=1)
    cell_of_row = np.arange(len(sizes)).repeat(sizes.astype(np.int64))
    members = cell_of_row == np.arange(len(sizes))[:, None]
    means = np.einsum("cj,bjy->cyb", members, rows) / sizes[:, None, None]
    return np.where(sizes[:, None, None] > 0, means, source[:, None])


def _as_candidates(experiment: Experiment, region: Region, seen: Witness) -> Candidates:
    """The witness's cheapest errors, with their rows in the search's cells."""
    model = experiment.model
    tables = _sources(experiment, region).take(np.zeros(len(seen.errors), np.int64))
    types = seen.errors / seen.n
    outliers = types[:, experiment.truth].transpose(1, 2, 0)
    cells = len(region.outlier_sizes)
    if cells and not model.distinct:
        outliers = _into_cells(types[:, experiment.truth], model.mu, region.outlier_sizes)
    typical = _into_cells(types[:, experiment.typical], model.pi, tables.sizes[cells:, 0])
    roots = np.sqrt(np.concatenate([outliers, typical]))
    with np.errstate(all="ignore"):
        cheapest = np.argsort(tables.cost_at(roots))[:_MOST_FOLLOWED]
    return replace(tables, roots=roots, shuffles=np.arange(len(tables)) * experiment.model.M).take(
        cheapest
    )


def _precision(n: int) -> Precision:
    """A centre need be right only to a small part of a standard deviation."""
    return Precision(tolerance=0.01 / np.sqrt(n), slack=_SLACK / n)


def _errors(experiment: Experiment) -> Candidates:
    """The minima of the search and of the witness. At nearby lengths they are only polished."""
    region = experiment.region
    precision = _precision(experiment.n)
    if (earlier := experiment.recall("errors", _POLISHED_WITHIN)) is not None:
        return region.polished(earlier, precision)
    precision = precision._replace(slack=2 * precision.slack)
    found = [region.minima(_sources(experiment, region), precision)]
    if seen := witness(experiment):
        found.append(region.polished(_as_candidates(experiment, region, seen), precision))
    errors = Candidates.join(found)
    experiment.remember("errors", errors)
    return errors


def centres(experiment: Experiment) -> list[Centre]:
    """The cheapest first. There are none if the mistake was never seen."""
    if (found := experiment.recall("centres", _UNCHANGED_WITHIN)) is None:
        found = _centres_of(experiment, _errors(experiment))
        experiment.remember("centres", found)
    return found


def _centres_of(experiment: Experiment, errors: Candidates) -> list[Centre]:
    wanted = errors.where(errors.cost <= errors.cost.min(initial=np.inf) + _SLACK / experiment.n)
    if not len(wanted):
        return []
    region = experiment.region
    named = region.named(wanted)
    found = []
    for i in np.argsort(wanted.cost):
        sizes = wanted.sizes[:, i].astype(np.int64)
        types = wanted.types[..., i]
        outlying = np.arange(len(region.outlier_sizes))
        named_first = len(outlying) + np.argsort(named[len(outlying) :, i] == 0, kind="stable")
        outliers = types[outlying].repeat(sizes[outlying], 0)
        found.append(Centre(outliers, types[named_first], sizes[named_first]))
    return without_covered(experiment.hypothesis, found)[:_MOST_CENTRES]


def _has_a_spike(pairwise: PairwiseError, counts: Floats) -> bool:
    _, b, rest = pairwise.a_b_and_rest(counts)
    with np.errstate(all="ignore"):
        terms = pairwise.score(b, rest)
    return bool(terms.max() > _SPIKE * terms.sum())


def strata_about(experiment: Experiment, centres: list[Centre]) -> list[Stratum]:
    """One for each centre; but only one for all those that the tilt of a pairwise error reaches."""
    hypothesis, mistake, hints = experiment.hypothesis, experiment.mistake, experiment.hints
    screen = hints.leader_screen

    def about(centres: list[Centre]) -> list[Stratum]:
        strata = strata_near(hypothesis, mistake, centres, hints.names_the_highest)
        return [replace(s, screen=partial(screen, s)) for s in strata] if screen else strata

    # Where the rest lacks a symbol a score may jump, which no tilt can follow.
    possible = experiment.model.pi > 0
    on_a_face = [centre for centre in centres if not centre.typical[-1, possible].all()]
    inside = [centre for centre in centres if centre.typical[-1, possible].all()]
    pairwise = hints.pairwise(hypothesis)
    if pairwise is None or not inside:
        return about(centres)
    from .tilted import Tilting  # SciPy loads on first use

    counts = [stratum.lengths[:, None] * stratum.centres[0] for stratum in about(inside)]
    pairwise = replace(pairwise, has_spikes=_has_a_spike(pairwise, counts[0]))
    tilted, *others = about([inside[0], *on_a_face])
    if not Tilting(tilted, pairwise).serves(counts):
        return about(centres)
    return [replace(tilted, pairwise=pairwise), *others]
