"""What changed in a stretch of numbers, in words. Each function tells of the greatest change."""

import numpy as np

from ..core.arrays import Floats


def _name(names: list[str] | None, column: int, d: int) -> str:
    if names:
        return f" {names[column]}"
    return f" {column}" if d > 1 else ""


def change_of_mean(deviations: Floats, mean: Floats, cov: Floats, names: list[str] | None) -> str:
    shifts = deviations.mean(0)
    c = int(np.argmax(shifts**2 / np.diag(cov)))
    return f"mean{_name(names, c, len(cov))} from {mean[c]:.4g} to {mean[c] + shifts[c]:.4g}"


def change_of_spread(deviations: Floats, cov: Floats, names: list[str] | None) -> str:
    d = len(cov)
    moments = deviations.T @ deviations / len(deviations)
    before = np.sqrt(np.diag(cov))
    after = np.sqrt(np.diag(moments))
    ratios = (after / before).round(9)
    c = int(np.abs(np.log(ratios + 1e-300)).argmax())
    words = f"spread{_name(names, c, d)} × {ratios[c]:.2g}"
    if d == 1 or not ratios.all():
        return words
    typical = cov / np.outer(before, before)
    own = moments / np.outer(after, after)
    i, j = divmod(int(np.abs(own - typical).argmax()), d)
    pair = f"{_name(names, i, d)}–{_name(names, j, d).strip()}"
    return f"{words}; correlation{pair} from {typical[i, j]:.2f} to {own[i, j]:.2f}"
