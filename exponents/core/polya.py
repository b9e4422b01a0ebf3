"""Pólya's laws on counts, which are like the multinomial law but have any dispersion.

Start with a weight α_y for each symbol. Each of n draws picks a symbol in proportion to the
weights, and adds `step` to that symbol's weight. With A = Σ α, the counts have the mean nα/A, and
their *dispersion*, which is their variance over the multinomial one, is (A + step·n)/(A + step).

- A step of +1 gives the Dirichlet-multinomial law, whose dispersion is above 1.
- A step of −1 gives the multivariate hypergeometric law, whose dispersion is below 1.

See Johnson, Kotz and Balakrishnan, *Discrete Multivariate Distributions* (1997).
"""

import numpy as np
from scipy.special import gammaln, softmax

from .arrays import Floats, Ints, total
from .hypergeometric import hypergeometric

_NEARLY_MULTINOMIAL = 0.02  # a dispersion of exactly 1 would need an infinite A


def concentration(draws: Floats | int, dispersions: Floats) -> Floats:
    """The A at which so many draws have these dispersions. It is at least ½."""
    excess = np.maximum(np.abs(dispersions - 1), _NEARLY_MULTINOMIAL)
    return np.maximum((draws - dispersions) / excess, 0.5)


@np.errstate(divide="ignore")
def log_gammas(alphas: Floats, rng: np.random.Generator) -> Floats:
    """Draws of log Gamma(α), as Gamma(α + 1)·U^(1/α), which cannot underflow at a small α."""
    logs = np.log(rng.standard_gamma(alphas + 1))
    return logs - rng.standard_exponential(alphas.shape) / alphas


def polya(weights: Floats, steps: Floats, draws: Ints, rng: np.random.Generator) -> Ints:
    """Draw counts. `steps` and `draws` have an entry for each vector of weights."""
    counts = np.empty(weights.shape, np.int64)
    draws = np.broadcast_to(draws, steps.shape)
    over = steps > 0
    counts[over] = rng.multinomial(draws[over], softmax(log_gammas(weights[over], rng), axis=-1))
    counts[~over] = hypergeometric(weights[~over].astype(np.int64), draws[~over], rng)
    return counts


def log_polya(weights: Floats, steps: Floats, counts: Ints, draws: Ints | None = None) -> Floats:
    """The log-probability of one sequence with these counts, which sum to `draws`.

    `steps` and `draws` keep a last axis of 1. Giving `draws` saves time if many counts share it.
    """

    def log_product(first: Floats, terms: Ints) -> Floats:
        """The log of first·(first + step)·…, to so many terms, summed over the symbols.

        That is Γ(first + terms)/Γ(first) when rising, and first!/(first − terms)! when falling.
        """
        first = np.where(first > 0, first, 1)
        start = np.where(steps < 0, first + 1, first)
        return steps[..., 0] * total(gammaln(start + steps * terms) - gammaln(start))

    draws = total(counts)[..., None] if draws is None else draws
    normaliser = log_product(total(weights)[..., None], draws)
    return log_product(weights, counts) - normaliser
