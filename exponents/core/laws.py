"""The check that an argument holds probability vectors."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, every, some
from .labels import in_order, labels_of

_SUM_TOLERANCE = 1e-6


def _entry(name: str, where: ArrayLike) -> tuple[str, tuple[int, ...]]:
    """The first place at which `where` holds, as text and as an index."""
    index = tuple(int(i) for i in np.argwhere(where)[0])
    return (f"{name}[{', '.join(map(str, index))}]" if index else name), index


def is_distribution(law: object) -> bool:
    """Whether it is a law on the real line, as those of `scipy.stats` are."""
    return hasattr(type(law), "cdf")


def as_law(name: str, value: ArrayLike) -> Floats:
    """A read-only copy of `value`, each vector along whose last axis sums to 1."""
    if is_distribution(value):
        raise ValueError(
            f"{name} is a law on the real line, and this takes finite laws. For outliers, use "
            "quantise(mu, pi, K), and give its .mu and .pi"
        )
    if hasattr(value, "transitions"):
        raise ValueError(f"{name} is a Chain, and this takes only laws of independent samples")
    try:
        law = np.asarray(value)
        law = law.astype(np.float64, casting="same_kind" if law.dtype.kind == "c" else "unsafe")
    except (TypeError, ValueError):
        raise ValueError(
            f"{name} is {value!r:.80}; give real numbers, in rows of one length"
        ) from None
    if law.ndim == 0 or law.shape[-1] == 0:
        raise ValueError(
            f"{name} is {value!r:.80}; give a probability for each symbol, such as [0.3, 0.7]"
        )
    if not every(law >= 0):
        entry, index = _entry(name, ~(law >= 0))
        raise ValueError(f"{entry} is {law[index]:g}; give a probability from 0 to 1")
    total = law.sum(-1, keepdims=True)
    error = np.abs(total - 1)
    # A sum that is 1 to rounding is left alone: dividing would disturb the digits of μ − π.
    if some(error > 1e-15):
        if (wrong := error[..., 0] > _SUM_TOLERANCE * (1 + 1e-9)).any():
            entry, index = _entry(name, wrong)
            raise ValueError(
                f"{entry} sums to {total[index][0]:.9g}, not 1; "
                "if these are counts or weights, divide them by their sum"
            )
        law /= np.where(error > 1e-15, total, 1)
    law.flags.writeable = False
    return law


def as_rates(rate: ArrayLike) -> Floats:
    rates = np.asarray(rate)
    if rates.dtype.kind not in "iuf" or not (rates >= 0).all():
        raise ValueError(f"rate is {rate!r:.60}; give an exponent of 0 or more, in nats")
    return rates.astype(np.float64)


def one_law(name: str, law: Floats) -> Floats:
    if law.ndim != 1:
        raise ValueError(f"{name} has shape {law.shape}; give one law here")
    return law


def batch_shape(**shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The shape to which the named batch shapes broadcast."""
    if len(set(shapes.values())) == 1:
        return next(iter(shapes.values()))
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        listing = ", ".join(f"{name} {shape}" for name, shape in shapes.items())
        raise ValueError(
            f"the batch shapes do not broadcast: {listing}; "
            "to get every combination, give one of them a new axis, as in M[:, None]"
        ) from None


def as_pair(names: tuple[str, str], first: ArrayLike, second: ArrayLike) -> tuple[Floats, Floats]:
    """Two checked arrays of laws on one alphabet."""
    p = as_law(names[0], in_order(names[0], first, None))
    q = as_law(names[1], in_order(names[1], second, labels_of(first)))
    if p.shape[-1] != q.shape[-1]:
        raise ValueError(
            f"{names[0]} has {p.shape[-1]} symbols and {names[1]} has {q.shape[-1]}; "
            "list the same symbols in both, with 0 for one that cannot occur"
        )
    return p, q


def columns(laws: Floats, shape: tuple[int, ...]) -> Floats:
    """Broadcast laws to a batch shape, and lay them out as the solvers do: (K, points)."""
    if laws.shape[:-1] != shape:
        laws = np.broadcast_to(laws, (*shape, laws.shape[-1]))
    return np.ascontiguousarray(laws.reshape(-1, laws.shape[-1]).T)
