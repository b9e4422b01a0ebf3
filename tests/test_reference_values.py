import pytest
from helpers import close, model_of, reference

import exponents as ex


def check(result, row):
    assert result.certified
    if "value" in row:
        assert result.value == close(row["value"], row["rtol"])
        slack = row["rtol"] * row["value"]
        assert result.lower - slack <= row["value"] <= result.upper + slack
    else:
        assert row["at_least"] <= result.value <= row["at_most"] * (1 + 1e-9)


@pytest.mark.parametrize(
    "row", reference("theorem_2") + reference("theorem_9") + reference("theorem_11")
)
def test_gl_exponent(row):
    result = ex.gl_exponent(model_of(row))
    check(result, row)
    assert result.convex == (row.get("regime") != "nonconvex")


@pytest.mark.parametrize("row", reference("proposition_7"))
def test_optimal_exponent(row):
    check(ex.optimal_exponent(model_of(row)), row)


@pytest.mark.parametrize("row", reference("theorems_3_and_10"))
def test_lower_bound(row):
    check(ex.gl_lower_bound(model_of(row)), row)
