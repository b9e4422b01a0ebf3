"""Importance sampling, from a mixture of Dirichlet-multinomial laws in each stratum.

Drawing from the minimiser's types alone has a huge variance, which its standard error hides: the
Lagrangian is about M times flatter in the named type than a multinomial law is, and with π known
a whole shell of named types costs the same. So the mixture has a ladder of over-dispersed laws
about each guess and about π, and the plain law too. Pilot runs then fit more components to the
weighted errors, and shift the shares. The pilots are discarded, so the estimate is unbiased.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import gammaln, logsumexp, softmax, xlogy

from ..arrays import Floats, Ints
from .experiment import Estimate, Experiment
from .running import Runner, Sums
from .strata import Stratum, costs

BUDGET = 10**8
"""The counts that one estimate may draw, unless its trials are given."""

_PILOTS = 4
_LEAST_WIDTH = 1.02


@dataclass(frozen=True)
class _Mixture:
    """Each of the stratum's rows draws its law from a Dirichlet law, and the rest draw one."""

    stratum: Stratum
    alphas: Floats  # (components, rows + 1, K)
    shares: Floats  # of all trials, so that they sum to 1 over the strata


def _lengths(experiment: Experiment, stratum: Stratum) -> Floats:
    rows = len(stratum.rows)
    return experiment.n * np.append(np.ones(rows), experiment.model.M - rows)


def _alpha(experiment: Experiment, stratum: Stratum, centre: Floats, widths: Floats) -> Floats:
    """The parameters that give each row that mean, and `widths` times a multinomial's variance."""
    lengths, support = _lengths(experiment, stratum), stratum.sources(experiment) > 0
    strength = np.maximum((lengths - widths) / (np.maximum(widths, _LEAST_WIDTH) - 1), 0.5)
    # No count that can occur is ruled out, even on a face of the simplex.
    return (
        np.maximum(strength[:, None] * centre, np.minimum(0.2 * strength / lengths, 0.1)[:, None])
        * support
    )


def _ladder(experiment: Experiment, stratum: Stratum) -> Floats:
    sources, outliers = stratum.sources(experiment), len(experiment.truth)
    # The rows that can stray in any direction: the named ones or, if only μ is known, the outlier.
    loose = slice(outliers) if experiment.model.known == "mu" and outliers else slice(outliers, -1)
    freedom = np.maximum(np.count_nonzero(sources[loose], axis=1) - 1, 1)

    def rung(centre: Floats, loose_width: Floats | float, width: float) -> Floats:
        widths = np.full(len(sources), width, float)
        widths[loose] = loose_width
        return _alpha(experiment, stratum, centre, widths)

    rungs = [rung(sources, 1, 1)]
    for centre in stratum.centres:
        far = (
            4 + costs(experiment, stratum, centre).sum() * 4 / centre.size
        )  # in case it is misplaced
        rungs += [rung(centre, width, width) for width in (1, 2, 4, min(far, experiment.n))]
        if len(freedom):
            M = experiment.model.M
            rungs += [rung(centre, M / 3 + 2, 1.3), rung(centre, 1.5 * M, 1.5)]
            radius = costs(experiment, stratum, centre)[loose] if outliers else experiment.threshold
            shell = centre.copy()
            shell[loose], shell[-1] = sources[loose], sources[-1]
            width = 1 + 2 * np.asarray(radius) / freedom
            rungs += [rung(shell, width, 1.3), rung(shell, 1 + width / 3, 2)]
            rungs.append(rung(shell, width, 2 + width.max() / M))  # the rest leans the other way
    return np.array(rungs)


def _draw(
    experiment: Experiment, mixture: _Mixture, trials: int, rng: np.random.Generator
) -> tuple[Floats, Ints, Floats]:
    """The log-weights and counts of the trials that err, and each component's part in them."""
    stratum, alphas, n = mixture.stratum, mixture.alphas, experiment.n
    chosen = rng.choice(len(alphas), trials, p=mixture.shares / mixture.shares.sum())
    # A gamma variate of small shape, drawn in logs, cannot underflow.
    with np.errstate(divide="ignore"):
        logs = np.log(rng.standard_gamma(alphas[chosen] + 1))
        logs -= rng.standard_exponential(logs.shape) / alphas[chosen]
    law_of = np.full(experiment.model.M, -1)
    law_of[stratum.rows] = np.arange(len(stratum.rows))
    tables = rng.multinomial(n, softmax(logs, axis=2)[:, law_of])
    chances = stratum.chance(experiment, tables)
    sources = stratum.sources(experiment)
    tables, chances = tables[chances > 0], chances[chances > 0]

    special = tables[:, stratum.rows]
    counts = np.concatenate([special, (np.einsum("bjy->by", tables) - special.sum(1))[:, None]], 1)
    safe = np.where(sources > 0, alphas, 1)
    strengths = alphas.sum(2)
    constants = (
        gammaln(strengths)
        - gammaln(strengths + _lengths(experiment, stratum))
        - gammaln(safe).sum(2)
    )
    proposals = (
        gammaln(counts[:, None] + safe).sum((2, 3)) + constants.sum(1) + np.log(mixture.shares)
    )
    proposal = np.logaddexp.reduce(proposals, axis=1)
    log_weights = (
        xlogy(counts, sources).sum((1, 2)) - proposal + stratum.log_copies + np.log(chances)
    )
    possible = log_weights > -np.inf
    return log_weights[possible], counts[possible], np.exp(proposals - proposal[:, None])[possible]


def _allocate(mixtures: list[_Mixture], trials: int, rng: np.random.Generator) -> list[int]:
    shares = np.array([mixture.shares.sum() for mixture in mixtures])
    return rng.multinomial(trials, shares / shares.sum()).tolist()


def _sample(
    experiment: Experiment, mixtures: list[_Mixture], trials: int, rng: np.random.Generator
) -> Sums:
    allotted = zip(mixtures, _allocate(mixtures, trials, rng), strict=True)
    logs = [_draw(experiment, mixture, size, rng)[0] for mixture, size in allotted if size]
    return Sums.of_logs(trials, np.concatenate(logs))


def _fit(experiment: Experiment, stratum: Stratum, log_weights: Floats, counts: Ints) -> Floats:
    """A component with the mean of the weighted errors, and a little more than their variance."""
    for power in 0.7 ** np.arange(30):  # flatten the weights until enough errors count
        weights = softmax(power * log_weights)
        if weights @ weights < 1 / 25:
            break
    lengths = _lengths(experiment, stratum)
    types = counts / lengths[:, None]
    centre = np.einsum("b,bry->ry", weights, types)
    variance = np.einsum("b,bry->ry", weights, (types - centre) ** 2)
    freedom = np.maximum(np.count_nonzero(centre, axis=1) - 1, 1)
    widths = lengths * (variance / np.where(centre > 0, centre, 1)).sum(1) / freedom
    return _alpha(experiment, stratum, centre, widths * (1 + 0.5 / np.sqrt(freedom)))


def _adapt(
    experiment: Experiment, mixtures: list[_Mixture], trials: int, rng: np.random.Generator
) -> list[_Mixture]:
    """Run a pilot. Give each component a share by the variance that it has to answer for."""
    log_needs, adapted = np.full(len(mixtures), -np.inf), list(mixtures)
    for s, size in enumerate(_allocate(mixtures, trials, rng)):
        stratum, alphas, shares = mixtures[s].stratum, mixtures[s].alphas, mixtures[s].shares
        if not size:
            continue
        log_weights, counts, parts = _draw(experiment, mixtures[s], size, rng)
        if len(log_weights):
            log_needs[s] = (logsumexp(2 * log_weights) + np.log(shares.sum())) / 2
        if len(log_weights) >= 30:
            shares = (
                0.6 * softmax(log_weights) @ parts
                + 0.25 * shares / shares.sum()
                + 0.15 / len(shares)
            )
            alphas = np.array([*alphas, _fit(experiment, stratum, log_weights, counts)])
            shares = np.append(shares, 0.5)
        adapted[s] = _Mixture(stratum, alphas, shares / shares.sum())
    before = np.array([mixture.shares.sum() for mixture in mixtures])
    needs = softmax(log_needs) if np.isfinite(log_needs).any() else before
    after = 0.6 * needs + 0.35 * before + 0.05 / len(before)
    return [
        _Mixture(m.stratum, m.alphas, m.shares / m.shares.sum() * share)
        for m, share in zip(adapted, after, strict=True)
    ]


def importance(experiment: Experiment, strata: list[Stratum], runner: Runner) -> Estimate:
    guesses = [
        s.log_copies - min(costs(experiment, s, centre).sum() for centre in s.centres)
        for s in strata
    ]
    shares = 0.7 * softmax(np.maximum(guesses, -1e18) / 2) + 0.3 / len(strata)
    mixtures = []
    for stratum, share in zip(strata, shares, strict=True):
        alphas = _ladder(experiment, stratum)
        mixtures.append(_Mixture(stratum, alphas, np.full(len(alphas), share / len(alphas))))
    most = max(1000, BUDGET // (experiment.cells + 50))
    chunk = max(1, min(4000, 2**21 // experiment.cells))
    for _ in range(_PILOTS):
        mixtures = _adapt(experiment, mixtures, chunk, runner.rng)
    return runner.run(partial(_sample, experiment, mixtures), "importance", chunk, 12_000, most)
