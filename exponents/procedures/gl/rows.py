"""The row of greatest score, in each of a batch of tables: the GL test for one outlier."""

from ...core.arrays import Ints
from ...core.compiled import compiled
from .ranking import Ranking
from .statistic import Terms


@compiled(steps=lambda *arguments: arguments[-1].singles.size)
def _rank_rows(tolerance: float, target: Ints, coin: float, found: Ranking) -> None:
    best, credit, worst, _, named, singles = found
    B, M = singles.shape
    for b in range(B):
        highest = lowest = singles[b, 0]
        for j in range(1, M):
            highest = max(highest, singles[b, j])
            lowest = min(lowest, singles[b, j])
        best[b] = highest
        worst[b] = lowest

        tied_from = highest - tolerance
        ties = 0
        for j in range(M):
            ties += 1 if singles[b, j] >= tied_from else 0
        if len(target):
            credit[b] = 1 / ties if singles[b, target[0]] >= tied_from else 0.0
            continue
        credit[b] = 0
        ties_to_skip = int(coin * ties)
        for j in range(M):
            if ties_to_skip >= 0 and singles[b, j] >= tied_from:
                named[b, 0] = j
                ties_to_skip -= 1


def best_rows(terms: Terms, target: Ints, coin: float) -> Ranking:
    """The uniform number `coin` chooses among tied rows."""
    found = Ranking.blank(terms.singles, 1)
    _rank_rows(terms.setting.tolerance, target, coin, found)
    return found
