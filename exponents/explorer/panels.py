"""The explorer's panels, each as HTML made from a model."""

import html
import io
import warnings
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from ..core.model import Model
from ..plots import plot_against_m, plot_simplex
from ..plots.style import new_figure
from ..simulation import error_probability
from ..theorems import gl_exponent, gl_lower_bound, optimal_exponent


def model_from(sliders: Mapping[str, float]) -> Model:
    """Three symbols: the sliders give the first two probabilities, and the third has the rest."""
    laws = []
    for name in "μ", "π":
        first, second = sliders[f"{name}(0)"], sliders[f"{name}(1)"]
        if (rest := round(1 - first - second, 9)) < 0:
            raise ValueError(f"{name}(0) and {name}(1) add up to more than 1; lower one of them")
        laws.append([first, second, rest])
    return Model(laws[0], laws[1], sliders["M"], int(sliders["T"]))


def _picture(name: str, draw: Callable[[Axes], object]) -> str:
    figure, png = new_figure(5.4, 4.4), io.BytesIO()
    draw(figure.subplots())
    figure.savefig(png, format="png", dpi=100)
    source = f"data:image/png;base64,{b64encode(png.getvalue()).decode()}"
    return f'<img alt="{name}" src="{source}" style="display:inline; max-width:49%">'


def exponents(model: Model) -> str:
    results = optimal_exponent(model), gl_exponent(model), gl_lower_bound(model)
    lines = [str(result).split("\n")[0] for result in results]
    return f"<pre>{html.escape(chr(10).join([*lines, '', str(results[1].minimiser)]))}</pre>"


def pictures(model: Model) -> str:
    M = np.unique(np.rint(np.geomspace(2 * model.T + 1, 10**4, 30)))

    def curve(ax: Axes) -> None:
        plot_against_m(replace(model, M=M), ax=ax).axvline(model.M, color="0.5", linewidth=0.8)

    return _picture("Exponents against M", curve) + _picture(
        f"The simplex at M = {model.M}", lambda ax: plot_simplex(model, ax=ax)
    )


def simulation(model: Model, n: int) -> str:
    result = error_probability(model, n, trials=max(1000, min(10_000, 300_000 // model.M)), rng=0)
    return f"<pre>{html.escape(str(result))}</pre>"


def panel(
    make: Callable[[Model], str], sliders: Mapping[str, float], *, quiet: bool = False
) -> str:
    """A panel, or the sentence that says why there is none."""
    try:
        with warnings.catch_warnings(
            action="ignore"
        ):  # the results themselves say how sure they are
            return make(model_from(sliders))
    except ValueError as error:
        return "" if quiet else f'<p role="alert"><b>{html.escape(str(error))}.</b></p>'
