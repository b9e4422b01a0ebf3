from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import exponents as ex
from exponents import plots
from exponents.gallery import GALLERY

FIGURES = Path(__file__).parent.parent / "figures"


@pytest.mark.parametrize("name", GALLERY)
def test_the_committed_numbers_are_current(run, name):
    assert run(f"figures --out . --only {name}").status == 0
    assert Path(f"{name}.png").read_bytes().startswith(b"\x89PNG")
    made, committed = pd.read_csv(f"{name}.csv"), pd.read_csv(FIGURES / f"{name}.csv")
    # Another NumPy may draw other samples from one seed, so those are held to their error bars.
    for value in "log_error", "log_probability", "fitted", "mean":
        error = "relative_error" if value.startswith("log") else "standard_error"
        if value in made and error in made:
            bars = np.hypot(made.pop(error), committed.pop(error))
            assert (abs(made.pop(value) - committed.pop(value)) <= 4 * bars + 1e-7).all()
    # So may the saddlepoint, where it sums over draws to 3%; and the lengths that come from it.
    for value in {"saddlepoint", "length", "fixed"} & {*made}:
        ours, theirs = made.pop(value), committed.pop(value)
        np.testing.assert_allclose(
            ours, theirs, *(0, 0.17) if value == "saddlepoint" else (0.05, 0)
        )
    # Where the search ends along a median's crease depends on the processor's last digits.
    if "median" in made:
        np.testing.assert_allclose(made.pop("median"), committed.pop("median"), 5e-3)
    made, committed = (table.drop(columns="error", errors="ignore") for table in (made, committed))
    pd.testing.assert_frame_equal(made, committed, rtol=1e-6, atol=0)


@pytest.mark.parametrize(("suffix", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_vector_formats(run, suffix, start):
    run(f"figures --out new/folder --only example2 --format {suffix}")
    assert Path(f"new/folder/example2.{suffix}").read_bytes().startswith(start)


def test_bits_and_fonts(run):
    run("figures --out . --only example2 --bits --format svg")
    assert "bits per sample" in Path("example2.svg").read_text()
    made, committed = (pd.read_csv(folder / "example2.csv") for folder in (Path(), FIGURES))
    np.testing.assert_allclose(made.bound * np.log(2), committed.bound)
    run("figures --out . --only example2 --format pdf")
    assert b"/Type3" not in Path("example2.pdf").read_bytes()


def test_a_users_axes_keep_their_style_and_hold_the_plot():
    figure, ax = pyplot.subplots(figsize=(3.5, 2.6), layout="tight")
    ax.set_prop_cycle(color=["red", "green"])
    plots.plot_against_m(ex.Model([0.3, 0.7], [0.7, 0.3], range(3, 50)), without=["bound"], ax=ax)
    lines = [(line.get_label(), line.get_color()) for line in ax.lines]
    assert lines == [("optimal exponent", "red"), ("GL test", "green")]
    assert ax.spines["top"].get_visible()
    figure.draw_without_rendering()
    assert figure.get_tightbbox().width <= 3.5


def test_results_show_as_tables_in_a_notebook():
    found = ex.gl_exponent(ex.Model([0.3, 0.7], [0.7, 0.3], 10))
    assert "<td>0.13873</td><td>0.200145</td>" in found._repr_html_()
    assert (round(found, 2), found * 2 > 0.27, f"{found.bits:.3f}") == (0.14, True, "0.200")
    shown = ex.detect({"<b>": "aaaa", "x": "bbbb", "y": "bbbb"})._repr_html_()
    assert "<td>&lt;b&gt;</td>" in shown


def test_an_unknown_name_lists_the_figures(run):
    assert "choose from example2" in run("figures --only example9").err
