"""The scan against CAPA (`pip install skchange`), and its growth. It takes a few minutes."""

import numpy as np
from skchange.detectors import CAPA
from timing import heading, ratio, row, seconds, show

from exponents import atypicality as at

rng = np.random.default_rng(0)


def noise(n, d):
    """Typical data, with one change of mean every 20,000 samples."""
    x = rng.standard_normal((n, d))
    x[np.arange(n) % 20_000 < 50] += 2
    return x


def standard(d, change="mean"):
    return at.Gaussian(np.zeros(d), np.eye(d), change)


def capa(x):
    return CAPA(max_segment_length=1000).fit(x).predict_segment_anomalies(x)


if __name__ == "__main__":
    heading("Change of mean", "exponents", "CAPA", "Ratio")
    for n, d in (10**6, 1), (10**5, 8):
        x = noise(n, d)
        capa(x[:3000])
        ours = seconds(lambda x=x, d=d: at.scan(x, standard(d)))
        ratio(f"{n:,} samples, d = {d}", ours, seconds(lambda x=x: capa(x), warm=False))
    x = rng.standard_normal(10**6)
    theirs = seconds(lambda: capa(x[:, None]), warm=False)
    ratio("1,000,000 samples, with the law chosen", seconds(lambda: at.scan(x)), theirs)

    heading("Scan", "10⁵ samples", "10⁶ samples", "10⁷ samples")
    jobs = {
        "mean, d = 1": (lambda n: noise(n, 1), standard(1), 7),
        "mean, d = 8": (lambda n: noise(n, 8), standard(8), 7),
        "mean, d = 1, atypical throughout": (lambda n: noise(n, 1) + 2, standard(1), 6),
        "covariance, d = 1": (lambda n: noise(n, 1), standard(1, "covariance"), 7),
        "both, d = 8": (lambda n: noise(n, 8), standard(8, "both"), 6),
        "2 symbols": (lambda n: rng.integers(2, size=n), at.Categorical([1 / 2] * 2), 7),
        "26 symbols": (lambda n: rng.integers(26, size=n), at.Categorical([1 / 26] * 26), 7),
    }
    for name, (make, law, most) in jobs.items():
        series = (make(10**power) for power in range(5, most + 1))
        times = [show(seconds(lambda x=x, law=law: at.scan(x, law))) for x in series]
        row(name, *times, *"–" * (7 - most))
