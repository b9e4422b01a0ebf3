"""The default scan on labelled series, such as those of the Numenta Anomaly Benchmark.

Give a folder that has a file NAME.csv or NAME.csv.gz for each series, with its values in the last
column, and windows.csv, with the columns series, start and stop. A series scores
2·hits/(hits + false stretches + windows), where a hit is a window that some stretch meets.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from timing import heading, row

from exponents import atypicality as at


def judged(x, windows):
    found = at.scan(x, law := at.fit(x))
    meets = np.array([[s.start < b and a < s.stop for a, b in windows] for s in found], bool)
    meets = meets.reshape(len(found), len(windows))
    hits, false = meets.any(0).sum(), (~meets.any(1)).sum()
    flagged = sum(s.stop - s.start for s in found) / len(x)
    return law, hits, false, flagged, 2 * hits / max(hits + false + len(windows), 1)


if __name__ == "__main__":
    folder, scores = Path(sys.argv[1]), []
    labels = pd.read_csv(folder / "windows.csv")
    heading("Series", "Typical law", "Windows hit", "False stretches", "Flagged", "Score")
    for path in sorted(set(folder.glob("*.csv*")) - {folder / "windows.csv"}):
        name = path.name.split(".")[0]
        windows = labels.loc[labels.series == name, ["start", "stop"]].to_numpy()
        law, hits, false, flagged, score = judged(pd.read_csv(path).iloc[:, -1].to_numpy(), windows)
        score_text = f"{score:.2f}" if len(windows) else "–"
        row(name, law, f"{hits} of {len(windows)}", false, f"{flagged:.1%}", score_text)
        scores += [(flagged, score)] * bool(len(windows))
    flagged, score = np.mean(scores, axis=0)
    row("mean of those with windows", "", "", "", f"{flagged:.1%}", f"{score:.2f}")
