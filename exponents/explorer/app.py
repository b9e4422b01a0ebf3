"""The marimo notebook. marimo runs each cell again when a name that it reads changes."""

from typing import Any

import marimo

app = marimo.App(width="medium", app_title="Error exponents")


@app.cell
def _() -> Any:
    import marimo as mo

    from exponents.explorer import panels

    return mo, panels


@app.cell
def _(mo: Any) -> Any:
    _laws = {"μ(0)": 0.2, "μ(1)": 0.3, "π(0)": 0.5, "π(1)": 0.3}
    _sizes = [3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30, 50, 100, 300, 1000]
    sliders = mo.ui.dictionary(
        {k: mo.ui.slider(0, 1, 0.01, v, label=k, show_value=True) for k, v in _laws.items()}
        | {
            "M": mo.ui.slider(steps=_sizes, value=5, label="Sequences, M", show_value=True),
            "T": mo.ui.slider(1, 5, label="Outliers, T", show_value=True),
        }
    )
    length = mo.ui.slider(10, 1000, 10, 100, label="Length, n", show_value=True)
    _names = ("μ(0)", "μ(1)"), ("π(0)", "π(1)"), ("M", "T")
    mo.vstack(
        [
            mo.md(
                "## Finding the outliers among M sequences\n\nOutliers follow μ, and the others π. "
                "The third symbol has the probability that the sliders leave."
            ),
            mo.hstack([*(mo.vstack([sliders[k] for k in pair]) for pair in _names), length]),
        ]
    )
    return length, sliders


@app.cell
def _(mo: Any, panels: Any, sliders: Any) -> None:
    mo.Html(panels.panel(panels.exponents, sliders.value))


@app.cell
def _(mo: Any, panels: Any, sliders: Any) -> None:
    mo.Html(panels.panel(panels.pictures, sliders.value, quiet=True))


@app.cell
def _(length: Any, mo: Any, panels: Any, sliders: Any) -> None:
    mo.Html(panels.panel(lambda m: panels.simulation(m, length.value), sliders.value, quiet=True))


if __name__ == "__main__":
    app.run()
