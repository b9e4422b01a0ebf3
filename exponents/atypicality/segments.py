"""What a scan returns."""

from typing import NamedTuple

from ..reading.roles import Usage


class _Span(NamedTuple):
    start: int
    stop: int
    bits: float


class Segment(_Span):
    """A stretch. It unpacks as (start, stop, bits).

    Attributes
    ----------
    start, stop
        It has the samples from `start` up to, but not including, `stop`.
    bits
        What its own code saves. It is negative for a ranked stretch that does not pass the level.
    change
        What that code found, in words.
    p_value
        The chance that a typical series shows a stretch as good.
    """

    change = ""
    p_value = float("nan")

    def moved(self, start: int, stop: int) -> "Segment":
        moved = Segment(start, stop, self.bits)
        vars(moved).update(vars(self))
        return moved

    def __repr__(self) -> str:
        more = f", p_value={self.p_value:.2g}, change={self.change!r}" if self.change else ""
        return f"Segment(start={self.start}, stop={self.stop}, bits={self.bits:.6g}{more})"


class Segments(list[Segment]):
    """A list. If the series was a data frame, `usage` says which of its columns were read."""

    usage: Usage | None = None

    def __repr__(self) -> str:
        return super().__repr__() + ("" if self.usage is None else f"\n{self.usage}")
