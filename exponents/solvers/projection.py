"""The I-projection: the least D(q‖p) subject to linear constraints G·q ≥ 0.

The minimiser is q ∝ p·exp(θ·G) for some θ ≥ 0, and each such θ gives the lower bound
−log Σ p·exp(θ·G). Newton's method climbs that concave dual.
"""

import numpy as np

from ..core.arrays import Floats
from ..core.entropy import kl_terms, log_mean_exp


def i_projection(p: Floats, G: Floats) -> tuple[float, float, Floats, Floats]:
    """A bracket, the minimiser and θ, for p > 0. If nothing is feasible the exponent is ∞."""
    from scipy.optimize import nnls

    units = np.diag(1 / np.maximum(np.abs(G).max(1), 1e-300))[G.min(1) < 0]
    G = units @ G

    def dual(theta: Floats) -> float:
        return -log_mean_exp(p, theta @ G, axis=0).item()

    theta = np.zeros(len(G))
    upper = np.inf
    best = p
    for _ in range(1000):
        lower = dual(theta) + 0.0
        if lower > 1 - np.log(p.min()):  # more than any type can cost
            return np.inf, np.inf, p, np.full(units.shape[1], np.nan)
        x = theta @ G + lower
        q = np.exp(np.log(p) + x)
        margins = G @ q
        if (margins >= -1e-14).all():
            upper = float(kl_terms(q, p, x).sum())
            best = q
            if theta @ np.abs(margins) <= 1e-11 * upper + 1e-15 * theta.sum():
                break
        # The Newton step within θ ≥ 0 is a non-negative least-squares problem.
        centred = (G - margins[:, None]) * np.sqrt(q)
        hessian = centred @ centred.T
        ridge = 1e-10 * np.diag(hessian) + 1e-6 * np.abs(margins).max() ** 2 + 1e-300
        root = np.linalg.cholesky(hessian + np.diag(ridge))
        step = nnls(root.T, root.T @ theta - np.linalg.solve(root, margins))[0] - theta
        step *= min(1, (5 + theta.max()) / max(np.abs(step).max(), 1e-300))
        while dual(theta + step) < lower - 1e-15 * (lower + theta.sum()) and step.any():
            step /= 2
        theta = theta + step
    return min(lower, upper), upper, best, theta @ units
