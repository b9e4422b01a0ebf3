"""The ranking on labelled series, such as those of the Numenta Anomaly Benchmark.

Give a folder that has a file NAME.csv or NAME.csv.gz for each series, with its values in the last
column, and windows.csv, with the columns series, start and stop. A series gets as many ranked
stretches as it has windows. A window is hit if one of those starts or ends in it.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from timing import heading, row

from exponents import atypicality as at


def hits(stretches, windows):
    return sum(
        any(a <= start < b or a < stop <= b for start, stop, _ in stretches) for a, b in windows
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    labels = pd.read_csv(folder / "windows.csv")
    heading("Series", "Windows", "Hit by the ranking", "Stretches that pass", "Hit by those")
    total = np.zeros(4, int)
    for path in sorted(set(folder.glob("*.csv*")) - {folder / "windows.csv"}):
        name = path.name.split(".")[0]
        windows = labels.loc[labels.series == name, ["start", "stop"]].to_numpy()
        x = pd.read_csv(path).iloc[:, -1].to_numpy()
        law = at.fit(x)
        ranked = at.rank(x, law, max(len(windows), 1))
        passing = at.scan(x, law)
        counts = len(windows), hits(ranked, windows), len(passing), hits(passing, windows)
        row(name, *counts)
        total += counts
    row("all", *total)
