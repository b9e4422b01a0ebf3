import marimo

__generated_with = "0.17.0"
app = marimo.App(width="medium", app_title="Error exponents", css_file="style.css")

with app.setup:
    from typing import Any

    import marimo as mo


@app.cell
def _() -> Any:
    with mo.status.spinner("Loading the lessons"):
        from exponents.explorer import lessons, page

    # Each control has a name of its own. marimo keeps one waiting update for a name, so in a
    # group a quick second move would drop the first.
    _address = mo.query_params()
    lesson = page.chooser(_address)
    mu = page.slider("mu", _address)
    pi = page.slider("pi", _address)
    mu_third = page.slider("mu_third", _address)
    pi_third = page.slider("pi_third", _address)
    level = page.slider("level", _address)
    M = page.slider("M", _address)
    T = page.slider("T", _address)
    n = page.slider("n", _address)
    sample = mo.ui.run_button(label="Simulate")
    controls = {
        "mu": mu, "pi": pi, "mu_third": mu_third, "pi_third": pi_third, "level": level,
        "M": M, "T": T, "n": n, "sample": sample,
    }  # fmt: skip
    mo.output.replace(lesson)
    return M, T, controls, lesson, lessons, level, mu, mu_third, n, page, pi, pi_third, sample


@app.cell
def _(controls: Any, lesson: Any, page: Any) -> None:
    page.introduction(lesson.value, controls)


@app.cell
def _(
    M: Any, T: Any, lesson: Any, lessons: Any, level: Any, mu: Any, mu_third: Any, n: Any,
    page: Any, pi: Any, pi_third: Any, sample: Any,
) -> None:  # fmt: skip
    _values = (c.value for c in (mu, pi, M, T, n, level, mu_third, pi_third, sample))
    if sample.value:
        mo.output.replace(mo.md("Simulating. The first time, this also compiles for some seconds."))
    mo.output.replace(page.result(lesson.value, lessons.Setting(*_values)))


if __name__ == "__main__":
    app.run()
