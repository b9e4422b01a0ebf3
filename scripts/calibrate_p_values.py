"""The false alarms and the power of `detect` at a level of 5%. It takes a few minutes.

Give the Federalist papers' counts of function words as an argument to add sets of real rows. The
file needs the columns `paper` and `author`, and one for each word.
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from timing import heading, row

import exponents as ex

TABLES = 2000


def iid(rng, laws, lengths):
    return rng.multinomial(lengths, laws)


def scattered(rng, laws, lengths):
    return rng.multinomial(lengths, [rng.dirichlet(100 * law) for law in laws])


def unevenly_scattered(rng, laws, lengths):
    return rng.multinomial(lengths, [rng.dirichlet(rng.lognormal(6, 0.5) * law) for law in laws])


def markov(rng, laws, lengths):
    """Each sample is drawn afresh with chance 0.2, so a fair chain stays with chance 0.9."""
    rows = []
    for law, n in zip(laws, lengths, strict=True):
        fresh = np.maximum.accumulate(np.arange(n) * (rng.random(n) < 0.2))
        rows.append(np.bincount(rng.choice(len(law), n, p=law)[fresh], minlength=len(law)))
    return np.array(rows)


def falling(K):
    return 1 / np.arange(1, K + 1) / (1 / np.arange(1, K + 1)).sum()


# A name, how rows are drawn, π, the lengths, how far the outliers' law is tilted, and options.
CASES = [
    ("Dirichlet(100·π), K = 2, 3 rows of 1,000", scattered, falling(2), [1000] * 3, 0.7, {}),
    ("the same, 5 rows", scattered, falling(2), [1000] * 5, 0.7, {}),
    ("the same, K = 10, 19 rows of 200 and one of 5,000",
     scattered, falling(10), [200] * 19 + [5000], 1.4, {}),
    ("Markov, K = 2, 5 rows of 500", markov, np.full(2, 0.5), [500] * 5, 1, {}),
    ("unequal dispersions, K = 40, 10 rows of 2,000",
     unevenly_scattered, falling(40), [2000] * 10, 0.9, {}),
    ("i.i.d., K = 2, 3 rows of 20", iid, falling(2), [20] * 3, 1, {}),
    ("i.i.d., K = 2, 102 rows of 200", iid, falling(2), [200] * 102, 0.27, {}),
    ("i.i.d., K = 5, 27 rows of 200", iid, falling(5), [200] * 27, 0.3, {}),
    ("i.i.d., K = 10, 14 rows of 500", iid, falling(10), [500] * 14, 0.2, {}),
    ("i.i.d., K = 10, 30 rows of 500", iid, falling(10), [500] * 30, 0.2, {}),
    ("i.i.d., K = 20, 8 rows of 500", iid, falling(20), [500] * 8, 0.23, {}),
    ("i.i.d., K = 50, 5 rows of 2,000", iid, falling(50), [2000] * 5, 0.14, {}),
    ("i.i.d., sparse: K = 100, 8 rows of 30", iid, falling(100), [30] * 8, -3, {}),
    ("i.i.d., K = 20, 6 rows of 5 to 5,000",
     iid, falling(20), [200, 5, 20, 50, 1000, 5000], 0.33, {}),
    ("i.i.d., 1 to 3 outliers, K = 20, 9 rows of 200",
     iid, falling(20), [200] * 9, 0.27, {"T": 3, "at_most": True}),
]  # fmt: skip


def shares(tables, right, **options):
    """How often each p-value is at most 5%, with the right rows named if there are outliers."""
    found = [ex.detect(table, rng=0, **options) for table in tables]
    named = np.array([right is None or f.outliers == right for f in found])
    p = np.array([[f.p_value, f.p_value_iid] for f in found])
    return [f"{share:.1%}" for share in ((p <= 0.05) & named[:, None]).mean(0)]


def rates(case):
    name, draw, pi, lengths, tilt, options = case
    rng, T = np.random.default_rng(0), options.get("T", 1)
    mu = pi * np.exp(tilt * (-1) ** np.arange(len(pi)))
    null = np.tile(pi, (len(lengths), 1))
    planted = np.vstack([[mu / mu.sum()] * T, null[T:]])
    alarms = shares((draw(rng, null, lengths) for _ in range(TABLES)), None, **options)
    tables = (draw(rng, planted, lengths) for _ in range(TABLES // 2))
    power = shares(tables, None if options else [0], **options)
    return name, alarms[0], power[0], alarms[1], power[1]


def real_rates(job):
    file, M = job
    rng, papers = np.random.default_rng(0), pd.read_csv(file, index_col="paper")
    author, counts = papers.pop("author").str.lower(), papers.select_dtypes("number").to_numpy()

    def sets(first):
        for _ in range(TABLES // 4):
            rest = rng.permutation(counts[author == "hamilton"])[:M]
            yield np.vstack([rng.choice(counts[author == first]), rest[1:]]) if first else rest

    alarms, power = shares(sets(None), None), shares(sets("jay"), [0])
    return f"{M} of Hamilton's papers; one of Jay's", alarms[0], power[0], alarms[1], power[1]


if __name__ == "__main__":
    heading("Rows", "`p_value`: false alarms", "Power", "`p_value_iid`: false alarms", "Power")
    with ProcessPoolExecutor() as pool:
        real = pool.map(real_rates, [(file, M) for file in sys.argv[1:] for M in (5, 10, 20, 40)])
        for cells in *pool.map(rates, CASES), *real:
            row(*cells)
