"""The setting of a lesson, which is read from the page's address and written back into it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..core.model import Model


class Setting(NamedTuple):
    """The controls' values. A third symbol takes its share from the other two alike."""

    mu: float = 0.3
    pi: float = 0.7
    mu_third: float = 0.0
    pi_third: float = 0.0
    M: int = 10
    T: int = 1
    n: int = 200
    level: float = 0.85
    rate: float = 0.05
    error: float = 0.001
    mu_memory: float = 0.6
    pi_memory: float = 0.0
    shift: float = 1.0
    length: int = 60
    seed: int = 1
    sample: int = 0

    @property
    def laws(self) -> list[list[float]]:
        """μ and π."""
        K = 3 if self.mu_third or self.pi_third else 2
        shares = (self.mu, self.mu_third), (self.pi, self.pi_third)
        return [[(1 - third) * p, (1 - third) * (1 - p), third][:K] for p, third in shares]

    @property
    def model(self) -> Model:
        mu, pi = self.laws
        return Model(mu, pi, self.M, self.T)

    @property
    def query(self) -> dict[str, str]:
        """The values that are not the defaults, as the address has them."""
        changed = (name for name in self._fields if getattr(self, name) != getattr(DEFAULT, name))
        return {name: number_text(getattr(self, name)) for name in changed}


DEFAULT = Setting()


def number_text(value: float) -> str:
    return f"{value:.15g}"


class Control(NamedTuple):
    """A box for any number from `least` to `most`, and a slider that goes up to `usual`."""

    label: str
    least: float
    most: float
    step: float = 0.01
    usual: float | None = None
    kind: str = "slider"  # or "menu" of powers of ten, or "checkbox"

    def read(self, name: str, text: str) -> float:
        is_whole = self.step == 1
        try:
            value = float(text)
        except ValueError:
            value = float("nan")
        if not self.least <= value <= self.most or (is_whole and not value.is_integer()):
            raise ValueError(
                f"{name} is “{text:.40}”; give a {'whole ' * is_whole}number "
                f"from {self.least:,.15g} to {self.most:,.15g}"
            )
        return int(value) if is_whole else value


CONTROLS = {
    "mu": Control("μ(0)", 0, 1),
    "pi": Control("π(0)", 0, 1),
    "mu_third": Control("μ(2), a third symbol", 0, 0.9),
    "pi_third": Control("π(2), a third symbol", 0, 0.9),
    "M": Control("Sequences, M", 3, 10**4, step=1, usual=100),
    "T": Control("Outliers, T", 1, 10, step=1, usual=5),
    "n": Control("Length, n", 10, 10**4, step=1, usual=1000),
    "level": Control("Share asked for, a", 0, 1),
    "rate": Control("Rate, λ", 0, 10, step=0.005, usual=0.5),
    "error": Control("Error level, ε", 1e-12, 0.1, kind="menu"),
    "mu_memory": Control("Memory of the outlier", 0, 0.99),
    "pi_memory": Control("Memory of the others", 0, 0.99),
    "shift": Control("Shift of the mean", 0, 100, step=0.05, usual=3),
    "length": Control("Length of the stretch", 1, 500, step=1, usual=200),
    "seed": Control("Draw number", 1, 10**6, step=1, usual=20),
    "sample": Control("Simulate the test too", 0, 1, step=1, kind="checkbox"),
}


def label_of(name: str, setting: Setting) -> str:
    if name in ("mu", "pi") and getattr(setting, f"{name}_third"):
        law = CONTROLS[name].label[0]
        return f"{law}(0) / ({law}(0) + {law}(1))"
    return CONTROLS[name].label


def read_setting(query: Mapping[str, str]) -> tuple[Setting, list[str]]:
    """The setting, with a default in the place of each bad value; and what was wrong with those."""
    values: dict[str, Any] = {}
    faults = []
    for name, text in query.items():
        try:
            if name not in CONTROLS:
                raise ValueError(f"“{name:.40}” is not a setting; there are {', '.join(CONTROLS)}")
            values[name] = CONTROLS[name].read(name, text)
        except ValueError as fault:
            faults.append(str(fault))
    return Setting(**values), faults
