from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from exponents.gallery import GALLERY

FIGURES = Path(__file__).parent.parent / "figures"


@pytest.mark.parametrize("name", GALLERY)
def test_the_committed_numbers_are_current(run, name):
    assert run(f"figures --out . --only {name}").status == 0
    assert Path(f"{name}.png").read_bytes().startswith(b"\x89PNG")
    made, committed = pd.read_csv(f"{name}.csv"), pd.read_csv(FIGURES / f"{name}.csv")
    # Another NumPy may draw other samples from one seed, so those are held to their error bars.
    for value in "log_error", "log_probability", "fitted":
        if value in made:
            error = "standard_error" if value == "fitted" else "relative_error"
            bars = np.hypot(made.pop(error), committed.pop(error))
            assert (abs(made.pop(value) - committed.pop(value)) <= 4 * bars + 1e-7).all()
    made, committed = (table.drop(columns="error", errors="ignore") for table in (made, committed))
    pd.testing.assert_frame_equal(made, committed, rtol=1e-6, atol=0)


@pytest.mark.parametrize(("suffix", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_vector_formats(run, suffix, start):
    run(f"figures --out new/folder --only example2 --format {suffix}")
    assert Path(f"new/folder/example2.{suffix}").read_bytes().startswith(start)


def test_an_unknown_name_lists_the_figures(run):
    assert "choose from example2" in run("figures --only example9").err
