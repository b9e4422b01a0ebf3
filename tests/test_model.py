import dataclasses
import inspect

import numpy as np
import pytest

import exponents as ex

GOOD = {"mu": [0.3, 0.7], "pi": [0.7, 0.3], "M": 5}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mu": (30, 10)}, "mu sums to 40.*divide"),
        ({"mu": (0.2, 0.2, 0.2), "pi": (0.2, 0.2, 0.6)}, "mu sums to 0.6"),
        ({"pi": [[0.5, 0.5], [0.5, 0.6]]}, r"pi\[1\] sums to 1.1"),
        ({"mu": (-0.1, 1.1)}, r"mu\[0\] is -0.1"),
        ({"pi": (0.5, np.nan)}, r"pi\[1\] is nan"),
        ({"pi": (0.5, np.inf)}, "pi sums to inf"),
        ({"mu": 0.3}, "a probability for each symbol"),
        ({"mu": [[0.5, 0.5], [1]]}, "rows of one length"),
        ({"mu": [0.5j, 0.5]}, "real numbers"),
        ({"mu": (0.2, 0.3, 0.5)}, "3 symbols and pi has 2"),
        ({"M": 2}, "M is 2; give a whole number from 3"),
        ({"M": [5, 4.5]}, "M is 4.5"),
        ({"M": -np.inf}, "M is -inf"),
        ({"M": "5"}, "M is '5'"),
        ({"M": 10**30}, "M is 1"),
        ({"mu": np.full((10**5, 1, 2), 0.5), "M": range(3, 10**4)}, "take it in parts"),
        ({"T": 0}, "T is 0"),
        ({"T": [1, 2]}, "one whole number"),
        ({"M": [4, 9], "T": 2}, "fewer than half"),
        ({"known": "nu"}, "known is 'nu'"),
        ({"false_alarm": 5}, "false_alarm is 5"),
        ({"at_most": 3}, "True or False"),
        ({"distinct": True}, "one row of mu for each"),
        ({"mu": [[0.3, 0.7]] * 2, "M": [3, 4, 5]}, r"M\[:, None\]"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(ValueError, match=message):
        ex.Model(**GOOD | change)


def test_single_precision_is_normalised_and_keeps_its_zero():
    law = np.array([1 / 3, 1 / 3, 1 / 3, 0], np.float32)
    model = ex.Model(law, (0.25,) * 4, np.int16(5))
    assert model.mu.tolist() == [1 / 3, 1 / 3, 1 / 3, 0]


def test_a_model_is_frozen_and_owns_its_arrays():
    mu = np.array([0.3, 0.7])
    model = ex.Model(mu, [0.7, 0.3], 1e6)
    mu[0] = 9
    assert (model.mu[0], model.M) == (0.3, 10**6)
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.M = 4
    with pytest.raises(ValueError, match="read-only"):
        model.mu[0] = 0.5
    assert dataclasses.replace(model, M=[3, 4]).shape == (2,)


def test_signatures_are_short_enough_to_read():
    modules = ex, ex.atypicality, ex.plots, ex.programs
    things = [getattr(module, name) for module in modules for name in module.__all__]
    callables = [f for f in things if callable(f) and not inspect.isclass(f)] + [
        ex.Model,
        ex.Monitor,
    ]
    assert [f.__name__ for f in callables if len(str(inspect.signature(f))) > 400] == []


def test_a_result_is_false_just_if_it_is_zero():
    equal, apart = ex.Model([0.3, 0.7], [0.3, 0.7], 3), ex.Model([0.3, 0.7], [0.7, 0.3], 3)
    assert (bool(ex.gl_exponent(equal)), bool(ex.gl_exponent(apart))) == (False, True)
    assert (bool(ex.Probability(-np.inf)), bool(ex.Probability(-5000.0))) == (False, True)
