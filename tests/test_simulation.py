import itertools
import json
import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from helpers import close, every_statistic, model_of, reference
from scipy import stats

import exponents as ex
from exponents.procedures.gl import hints
from exponents.simulation import weighting
from exponents.simulation.plain.alias import draw_tables
from exponents.simulation.running import Runner
from exponents.simulation.simulator import Simulator

PAIR = [0.3, 0.7], [0.7, 0.3]
LAWS = [[0.3, 0.7], [0.4, 0.6], [0.25, 0.75], [0.95, 0.05], [0.2, 0.8]]
SETTINGS = [
    ex.Model(*PAIR, 4, known="pi"),
    ex.Model(*PAIR, 4, known="mu"),
    ex.Model(*PAIR, 4, known="both"),
    ex.Model([1, 0], [0.6, 0.4], 3, known="both"),
    ex.Model(*PAIR, 5, 2),
    ex.Model(*PAIR, 5, 2, at_most=True),
    ex.Model(*PAIR, 5, 2, at_most=True, known="both"),
    *(ex.Model(LAWS, PAIR[1], 5, 2, distinct=True, known=k) for k in (None, "pi", "both")),
]


def within(estimate, truth, errors=4, rtol=0.0):
    return (
        abs(estimate.value - truth)
        <= errors * estimate.relative_error * estimate.value + rtol * truth
    )


@pytest.mark.parametrize("row", reference("error_probability"))
def test_reference_values(row):
    model, n = model_of(row), row["n"]
    if model.M <= 5:
        assert ex.error_probability(model, n, method="exact").value == close(
            row["value"], row["rtol"]
        )
    sampled = ex.error_probability(model, n, method="importance", rng=0, workers=2)
    assert sampled.relative_error <= 0.02
    assert within(sampled, row["value"], rtol=row["rtol"])


@pytest.mark.parametrize("model", SETTINGS)
def test_exact_sums_against_every_table_and_every_set(model):
    n, result = 2, ex.error_probability(model, 2, method="exact")
    laws = {"mu": model.mu, "pi": model.pi}
    known = {name: law for name, law in laws.items() if model.known in (name, "both")}
    p = np.where(np.isin(range(model.M), result.hypothesis), model.mu[..., 0], model.pi[0])
    expected = 0
    for zeros in map(np.array, itertools.product(range(n + 1), repeat=model.M)):
        U = every_statistic(np.column_stack([zeros, n - zeros]), model.T, model.at_most, **known)
        tied = [S for S in U if U[S] <= min(U.values()) + 1e-9]
        expected += stats.binom.pmf(zeros, n, p).prod() * (
            1 - (result.hypothesis in tied) / len(tied)
        )
    assert result.value == close(expected)


@pytest.mark.parametrize("model", SETTINGS)
def test_both_samplers_agree_with_the_exact_sum(model):
    exact = ex.error_probability(model, 14, method="exact").value
    assert within(ex.error_probability(model, 14, method="importance", rng=0), exact)
    assert within(ex.error_probability(model, 14, method="plain", trials=50_000, rng=0), exact)


@pytest.mark.parametrize(("level", "n"), [("vanishing", 150), (0.01, 100)])
def test_misses_and_false_alarms(level, n):
    model = ex.Model(*PAIR, 3, false_alarm=level)
    exact = ex.error_probability(model, n, method="exact")
    sampled = ex.error_probability(model, n, method="importance", rng=0)
    assert exact.miss.value < exact.value
    assert (
        exact.false_alarm.value < 1e-15
        if level == "vanishing"
        else 0.007 < exact.false_alarm.value <= 0.01
    )
    assert within(sampled, exact.value)
    assert within(sampled.miss, exact.miss.value)
    assert within(sampled.false_alarm, exact.false_alarm.value)


@pytest.mark.parametrize(
    ("model", "n", "truth"),
    [
        (ex.Model([0.2, 0.3, 0.5], [0.5, 0.3, 0.2], 30), 300, 6.504e-17),
        (ex.Model([0.5, 0.5], [0.95, 0.05], 5), 60, 1.189779993826894e-06),
        (ex.Model(*PAIR, 5, 2), 30, None),
    ],
)
def test_error_bars_cover_the_truth(model, n, truth):
    truth = truth or ex.error_probability(model, n, method="exact").value
    options = {"method": "importance", "trials": 12_000, "workers": 2}
    runs = [ex.error_probability(model, n, rng=seed, **options) for seed in range(20)]
    assert sum(within(run, truth, 2) for run in runs) >= 16


@pytest.mark.parametrize(("M", "T", "sets"), [(10**6, 1, 10**6), (5, 2, 10)])
def test_equal_laws_leave_only_a_guess(M, T, sets):
    found = ex.error_probability(ex.Model(PAIR[0], PAIR[0], M, T, known="both"), 10**5)
    assert (1 - found.value, found.method) == (close(1 / sets, 1e-6), "exact")


def test_thirty_outliers_among_a_hundred():
    """With both laws known, it errs if the most zeros of 30 rows pass the fewest of 70."""
    n, k = 170, np.arange(171)
    outlier, typical = stats.binom(n, 0.3), stats.binom(n, 0.7)
    duels = 30 * 70 * outlier.pmf(k) @ (typical.cdf(k) - typical.pmf(k) / 2)
    known, unknown = (
        ex.error_probability(ex.Model(*PAIR, 100, 30, known=known), n, trials=4000, rng=0)
        for known in ("both", None)
    )
    assert known.value == close(duels, 0.1)
    assert unknown.value > known.value
    assert unknown.relative_error < 0.05


def test_importance_sampling_on_many_symbols_agrees_with_plain():
    law = np.arange(1, 17) / 136
    model = ex.Model(law, law[::-1], 4)
    plain = ex.error_probability(model, 35, method="plain", trials=2_000_000, rng=0)
    sampled = ex.error_probability(model, 35, method="importance", trials=12_000, rng=0)
    assert sampled.relative_error < 0.05
    assert within(sampled, plain.value, rtol=3 * plain.relative_error)


def test_testing_few_of_the_tables_does_not_bias_the_estimate(monkeypatch):
    monkeypatch.setattr(weighting, "TESTED_COUNTS", 0.1)
    model = ex.Model(*PAIR, 3)
    sampled = ex.error_probability(model, 400, method="importance", trials=60_000, rng=0)
    assert sampled.relative_error < 0.05
    assert within(sampled, ex.error_probability(model, 400, method="exact").value)


def test_a_wrong_minimiser_does_not_bias_the_estimate(monkeypatch):
    wrong = np.array([[0.42, 0.58], [0.75, 0.25], [0.72, 0.28]])
    monkeypatch.setattr(hints, "_centres", lambda *_: [wrong])
    assert within(
        ex.error_probability(ex.Model(*PAIR, 3), 400, method="importance", rng=0),
        1.2405980018689285e-11,
    )


def test_a_run_that_sees_no_error_gives_an_upper_limit():
    result = ex.error_probability(ex.Model(*PAIR, 5), 1000, method="plain", trials=1000, rng=0)
    assert result.is_upper_limit
    assert result.value == close(3 / 1000, 0.01)
    assert "no error seen" in str(result)


def test_logs_survive_underflow_and_arrays_broadcast():
    result = ex.error_probability(ex.Model(*PAIR, [[3], [5]]), [10, 20_000], rng=0)
    assert result.method.tolist() == [["exact", "importance"]] * 2
    assert result.value[1, 1] == 0
    assert -result.log_value[1, 1] / 20_000 == close(0.10357043, 0.003)


def test_drawn_counts_are_multinomial_and_respect_zeros():
    law = ex.Model(np.float32([1 / 3, 1 / 3, 1 / 3, 0]), [0.25] * 4, 3).mu
    tables = draw_tables(law[None], np.zeros(2, np.int64), 5, 100_000, np.random.default_rng(0))
    rows, seen = np.unique(tables.reshape(-1, 4), axis=0, return_counts=True)
    assert not rows[:, 3].any()
    assert (
        stats.chisquare(seen, 200_000 * stats.multinomial.pmf(rows[:, :3], 5, law[:3])).pvalue
        > 1e-3
    )


def test_a_users_own_test():
    model = ex.Model(*PAIR, 3)
    likelihood = ex.error_probability(replace(model, known="both"), [12, 150], method="exact").value
    assert ex.error_probability(model, 12, test=lambda c: [row[1] for row in c]).value == close(
        likelihood[0]
    )
    assert within(ex.error_probability(model, 150, test=lambda c: c[..., 1], rng=0), likelihood[1])
    with pytest.raises(ValueError, match="into 3 scores"):
        ex.error_probability(model, 12, test=lambda c: c.sum())


@pytest.mark.parametrize("method", ["plain", "importance"])
def test_the_workers_do_not_change_the_result(method):
    def value(workers):
        return ex.error_probability(
            ex.Model(*PAIR, 6), 50, method=method, rng=3, workers=workers
        ).value

    assert value(1) == value(2) == value(lambda f, jobs: [f(job) for job in jobs])


@pytest.mark.filterwarnings("ignore")
def test_a_dask_cluster_gives_the_same_result():
    from dask.distributed import Client, LocalCluster

    job = ex.Model(*PAIR, 6), 200
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        remote = ex.error_probability(*job, rng=0, workers=client.map)
    assert remote.value == ex.error_probability(*job, rng=0).value


def test_memory_does_not_grow_with_the_trials():
    def peak(trials):
        tracemalloc.start()
        ex.error_probability(ex.Model(*PAIR, 5), 20, method="plain", trials=trials)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(10**7) < 1.5 * peak(10**5) + 10**6


@pytest.mark.parametrize(
    "model",
    [
        ex.Model(*PAIR, 30),
        ex.Model([0.5, 0.5], [0.95, 0.05], 5),
        ex.Model(*PAIR, 3, false_alarm=0.01),
        ex.Model([0.1, 0.15, 0.2, 0.25, 0.3], [0.35, 0.25, 0.2, 0.1, 0.1], 3, known="mu"),
    ],
)
def test_cross_check(model):
    check = ex.cross_check(model, rng=0, workers=2)
    assert check.agrees
    assert check.fitted == close(ex.gl_exponent(model).value, 0.01)


@pytest.mark.parametrize("factor", [0.95, 1.05])
def test_cross_check_can_fail(run, factor):
    result = run(f"check --mu .3,.7 --pi .7,.3 -M 5 --predicted {0.10357 * factor} --json")
    assert (result.status, json.loads(result.out)["agrees"]) == (1, False)


@pytest.mark.parametrize("error", [0.5, 0.2, 0.1, 1e-3])
def test_sample_size_is_the_last_crossing(error):
    model = ex.Model([0.5, 0.5], [0.95, 0.05], 3)
    curve = ex.error_probability(model, np.arange(1, 90), method="exact").value
    assert curve[5] < 0.2 < curve[6]  # it is not monotone
    found = ex.sample_size(model, error)
    assert found.n == 2 + np.flatnonzero(curve > error).max(initial=-1)
    assert found.value == close(curve[found.n - 1])


def test_the_commands(run):
    model = "--mu .3,.7 --pi .7,.3 -M 10"
    assert json.loads(run(f"sample-size {model} --error 1e-6 --json").out)["n"] in (97, 98, 99)
    (row,) = json.loads(run(f"compare {model} -n 100 --json").out)
    assert row["error"] == close(6.939880955155125e-07, 4 * row["relative_error"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: ex.error_probability(m, 0), "n is 0"),
        (lambda m: ex.error_probability(m, 10**4, method="exact"), "use method='auto'"),
        (lambda m: ex.error_probability(m, 5, method="fast"), "method is 'fast'"),
        (lambda m: ex.error_probability(m, 5, workers=0), "workers is 0"),
        (lambda m: ex.error_probability(replace(m, M=10**9), 5), "at most 10,000,000"),
        (lambda m: ex.sample_size(m, 2), "between 0 and 1"),
        (lambda m: ex.sample_size(replace(m, mu=m.pi), 0.1), "no length"),
        (lambda m: ex.cross_check(replace(m, mu=m.pi)), "no rate of decay"),
    ],
)
def test_bad_requests(call, message):
    with pytest.raises(ValueError, match=message):
        call(ex.Model(*PAIR, 5))


def test_workers_in_other_processes_run_the_same_test():
    def pickling_map(function, jobs):
        return map(pickle.loads(pickle.dumps(function)), jobs)

    model = ex.Model(*PAIR, 4, known="mu", false_alarm=0.05)
    options = {"method": "plain", "trials": 5000, "rng": 0}
    sent = ex.error_probability(model, 30, workers=pickling_map, **options)
    assert sent.value == ex.error_probability(model, 30, **options).value


def test_a_contrasts_tilt_can_be_sent_to_other_processes():
    def pickling_map(job, chunks):
        return map(pickle.loads(pickle.dumps(job)), chunks)

    model = ex.Model([0.1, 0.2, 0.3, 0.4], [0.3, 0.3, 0.2, 0.2], 6)
    options = {"test": "mean", "trials": 4000, "rng": 0}
    sent = ex.error_probability(model, 200, workers=pickling_map, **options)
    assert sent.value == ex.error_probability(model, 200, **options).value


def test_a_contrast_on_many_symbols_is_sampled_from_its_tilt():
    """Urns alone, which share nothing with the tilt, give 1.46e-24 ± 4%."""
    model = ex.Model(*np.random.default_rng(30).dirichlet(np.full(30, 2), 2), 10)
    found = ex.error_probability(model, 300, test="mean", rng=0)
    assert found.value == pytest.approx(1.46e-24, rel=0.12, abs=0)


@pytest.mark.parametrize("test", ["mean", "leave-one-out", "mmd"])
def test_the_tilt_of_a_contrast_agrees_with_plain_trials(test):
    model = ex.Model([0.1, 0.2, 0.3, 0.4], [0.3, 0.3, 0.2, 0.2], 6)
    tilted = ex.error_probability(model, 60, test=test, method="importance", rng=0)
    plain = ex.error_probability(model, 60, test=test, method="plain", trials=200_000, rng=0)
    error = np.hypot(tilted.relative_error, plain.relative_error)
    assert abs(tilted.log_value - plain.log_value) < 4 * error


def test_false_alarms_of_rows_that_stray_together():
    """Urns about searched centres, with no shared urn, give 6.37e-16 ± 1.8%."""
    simulator = Simulator(ex.Model([0.185, 0.815], [0.886, 0.114], 5, 2), ex.Reject(0.2))
    found = simulator.false_alarm(85, "auto", Runner(np.random.default_rng(0)))
    assert found.relative_error < 0.05
    assert found.value == pytest.approx(6.37e-16, rel=0.11, abs=0)


def test_many_rivals_that_share_a_scarce_symbol():
    model = ex.Model([0.2, 0.8], [0.9995, 0.0005], 250)
    sampled = ex.error_probability(model, 4, method="importance", rng=0)
    plain = ex.error_probability(model, 4, method="plain", trials=200_000, rng=0)
    error = np.hypot(sampled.relative_error, plain.relative_error)
    assert abs(sampled.log_value - plain.log_value) < 3 * error


@pytest.mark.parametrize(
    ("model", "test", "target"),
    [
        (ex.Model([0.5, 0.5], [0.95, 0.05], 3, known="pi", false_alarm=0.05), None, 0.03),
        (ex.Model([0.1, 0.9], [0.9, 0.1], 4, known="mu"), None, 1e-4),
        (ex.Model([0.1, 0.9], [0.8, 0.2], 3), ex.Reject(0.1), 0.01),
    ],
)
def test_the_sample_size_is_the_last_crossing_of_a_rippling_curve(model, test, target):
    n = np.arange(1, 41)
    simulator, runner = Simulator(model, test), Runner(np.random.default_rng(0))
    curve = np.array([simulator.worst(k, "exact", runner).error.value for k in n.tolist()])
    assert curve[-1] < target / 3
    assert ex.sample_size(model, target, test=test, rng=0).n == n[curve > target][-1] + 1


def test_lengths_that_share_a_plan_agree_with_exact_sums():
    model, n = ex.Model(*PAIR, 5, 2), [16, 18, 20]
    found = ex.error_probability(model, n, method="importance", rng=0)
    exact = ex.error_probability(model, n, method="exact")
    assert (np.abs(found.value / exact.value - 1) < 4 * found.relative_error).all()


def test_wrong_names_beside_negligible_misses_are_those_of_the_test_without_none():
    model = ex.Model([0.2, 0.3, 0.5], [0.5, 0.3, 0.2], 6)
    forced = ex.error_probability(model, 150, rng=0)
    found = ex.error_probability(model, 150, test=ex.Reject(0.002), rng=1)
    assert found.miss.value < 0.01 * forced.value
    assert within(found.wrong_name, forced.value, 4 * np.sqrt(2))
