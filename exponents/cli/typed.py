"""Numbers as people type them: `0.3, 0.7`, `[0.3 0.7]`, `1/3`, `1e6`, `3..1000`."""

import ast
import math
import re
from typing import Any

from click import BadParameter

from ..core.chain import Chain

MOST_VALUES = 1_000_000

Law = Any
"""A list of probabilities, a dictionary of them, a `Chain`, or a law of `scipy.stats`."""


def _items(text: str) -> list[str]:
    inside = re.sub(r"\s*(/|\.\.)\s*", r"\1", text.strip().strip("[](){}").strip())
    return re.split(r"\s*[,;]\s*|\s+", inside.removesuffix(","))


def number(text: str) -> float:
    """A decimal or a fraction."""
    top, slash, bottom = text.partition("/")
    try:
        return float(top) / float(bottom) if slash else float(top)
    except (ValueError, ZeroDivisionError):
        raise BadParameter(f"{text!r} is not a number; write it like 0.25 or 1/4") from None


def probabilities(text: str) -> list[float]:
    return [number(item) for item in _items(text)]


def _distribution(text: str) -> Law:
    """Such as `norm(1, scale=2)`. The text is parsed, and never evaluated."""
    from scipy import stats

    try:
        match ast.parse(text.strip(), mode="eval").body:
            case ast.Call(ast.Name(name), arguments, keywords) if isinstance(
                family := getattr(stats, name, None), stats.rv_continuous | stats.rv_discrete
            ):
                named: dict[Any, Any] = {k.arg: number(ast.unparse(k.value)) for k in keywords}
                return family(*(number(ast.unparse(a)) for a in arguments), **named)
    except (SyntaxError, TypeError) as error:
        raise BadParameter(f"{text!r} is not a law: {str(error).split('() ')[-1]}") from None
    raise BadParameter(f"{text!r} is not a law of scipy.stats, such as norm(0,1) or poisson(3)")


def law(text: str) -> Law:
    """Probabilities, perhaps each with its symbol (`tea=0.3, green tea=0.7`); a named law; or a
    chain, as rows (`0.9,0.1; 0.2,0.8`)."""
    if re.match(r"\s*[A-Za-z_][\w.]*\s*\(", text) and text.rstrip().endswith(")"):
        return _distribution(text)
    rows = re.split(r"\s*;\s*|\]\s*,?\s*\[", text.strip())
    if len(rows) > 1 and any(len(_items(row)) > 1 for row in rows):
        return Chain([probabilities(row) for row in rows])
    if "=" not in text:
        return probabilities(text)
    pairs = [item.rpartition("=") for item in text.strip("{} ").split(",")]
    found = {symbol.strip(): number(value) for symbol, _, value in pairs}
    if "" in found or len(found) < len(pairs):
        raise BadParameter(f"in {text!r}, give each symbol once, as in a=0.3,b=0.7")
    return found


def delimiter(text: str) -> str:
    if len(found := {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)) != 1:
        raise BadParameter(f"{text!r} is not one character, nor tab or space")
    return found


def whole(text: str) -> int:
    value = number(text)
    if not value.is_integer():
        raise BadParameter(f"{text!r} is not a whole number")
    return int(value)


def wholes(text: str) -> list[int]:
    """A list of whole numbers and of ranges, which include both ends."""
    values: list[int] = []
    for item in _items(text):
        if re.fullmatch(r"0\d\d", item):
            raise BadParameter(
                f"in {text!r} a comma separates values; write 1000 or 1e3, not 1,000"
            )
        first, dots, last = item.partition("..")
        start = whole(first)
        stop = whole(last if dots else first)
        if stop < start:
            raise BadParameter(f"the range {item!r} is empty; put the smaller end first")
        if len(values) + stop - start >= MOST_VALUES:
            raise BadParameter(
                f"{text!r} has more than {MOST_VALUES:,} values; list fewer, as in 10,1e3,1e6"
            )
        values += range(start, stop + 1)
    return values


def outlier_counts(text: str) -> int | set[int]:
    """One number, or the set of those that it may be."""
    counts = set(wholes(text))
    return counts if len(counts) > 1 else counts.pop()


def sequence_counts(text: str) -> list[float]:
    """Like `wholes`, but `inf` is allowed."""
    endless = dict.fromkeys(["inf", "infinity", "∞"], [math.inf])
    return [value for item in _items(text) for value in endless.get(item.lower()) or wholes(item)]


def rows(text: str) -> slice:
    """`0:500` leaves out its end, as in Python; `0..499` includes it."""
    if not (found := re.fullmatch(r"(\d*)(:|\.\.|-)(\d+)", text.strip())):
        raise BadParameter(f"{text!r} is not a range of samples; write it like 0:500")
    return slice(int(found[1] or 0), int(found[3]) + (found[2] != ":"))


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def level(text: str) -> float | str:
    return text if text == "vanishing" else number(text)
