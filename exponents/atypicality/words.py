"""What changed in a stretch of numbers, in words. Each function tells of the greatest change."""

import numpy as np

from ..core.arrays import Floats

_NOTABLE = 0.2  # a smaller change of a correlation, or of the log of a spread, goes unsaid


def _name(names: list[str] | None, column: int, d: int) -> str:
    if names:
        return f" {names[column]}"
    return f" of column {column}" if d > 1 else ""


def change_of_mean(deviations: Floats, mean: Floats, cov: Floats, names: list[str] | None) -> str:
    shifts = deviations.mean(0)
    c = int(np.argmax(shifts**2 / np.diag(cov)))
    # Enough digits to show two of the shift's.
    digits = int(np.clip(np.log10(abs(mean[c]) / (abs(shifts[c]) or 1) + 1) + 3, 4, 12))
    before, after = (f"{value:.{digits}g}" for value in (mean[c], mean[c] + shifts[c]))
    return f"mean{_name(names, c, len(cov))} from {before} to {after}"


def change_of_spread(own: Floats, typical: Floats, names: list[str] | None) -> str:
    """From two covariances. It is empty if they are much alike."""
    d = len(typical)
    before = np.sqrt(np.diag(typical))
    after = np.sqrt(np.diag(own))
    ratios = np.nan_to_num(after / before, nan=1).round(3)
    sizes = np.abs(np.log(ratios + 1e-300))
    c = int(sizes.argmax())
    words = [f"spread{_name(names, c, d)} × {ratios[c]:.2g}"] if sizes[c] > _NOTABLE else []
    if ratios.all():
        old = typical / np.outer(before, before)
        new = own / np.outer(after, after)
        changes = np.nan_to_num(np.abs(new - old))
        i, j = divmod(int(changes.argmax()), d)
        pair = f"{names[i]}–{names[j]}" if names else f"of columns {i} and {j}"
        if changes[i, j] > _NOTABLE:
            words.append(f"correlation {pair} from {old[i, j]:.2f} to {new[i, j]:.2f}")
    return "; ".join(words)
