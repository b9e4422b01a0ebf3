"""The package as a process: interrupts, the compiler's cache, pipes and files."""

import os
import signal
import stat
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import exponents as ex
from exponents import atypicality as at
from exponents.core import compiled, progress

posix = pytest.mark.skipif(os.name != "posix", reason="it needs signals, links and pipes")
COMPARE = "compare --mu .3,.7 --pi .7,.3"
COMMAND = [sys.executable, "-m", "exponents", *COMPARE.split()]
RNG = np.random.default_rng(0)


def simulate(size):
    model = ex.Model([0.3, 0.7], [0.7, 0.3], 20, 3)
    ex.error_probability(model, 30, method="plain", trials=10**size)


def detect(size):
    for _ in range(size**2):
        ex.detect(
            RNG.multinomial(50, np.full(4, 0.25), 20 * size), 4 * size, false_alarm="vanishing"
        )


def scan(size):
    x = RNG.normal(size=(10 ** min(size + 2, 5), 8))
    at.scan(x, at.Gaussian(np.zeros(8), np.eye(8), "both"), tau=-50 * (size > 1), max_length=20_000)


def stop(size):
    ex.stopping_time(ex.Model([0.5, 0.5], [0.5 + 0.4 / size**3, 0.5 - 0.4 / size**3], 3), 0.01)


@posix
@pytest.mark.parametrize("job", [simulate, detect, scan, stop])
def test_ctrl_c_interrupts_each_compiled_loop(job):
    def interrupt(*_):
        raise KeyboardInterrupt

    job(1)
    before, start = signal.signal(signal.SIGALRM, interrupt), time.process_time()
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    try:
        with pytest.raises(KeyboardInterrupt):
            job(10)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert time.process_time() - start < 2.3


def python(code, **environment):
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


SCANS = """
from exponents import atypicality as at
from exponents.core import compiled
compiled._patience = 0
x = [1.0, -1.0] * 20 + [9.0, 8.0] * 8 + [1.0, -1.0] * 20
for change in {}:
    assert [s[:2] for s in at.scan(x, at.Gaussian(0, 1, change), 10)] == [(40, 56)]
"""


def test_one_code_is_loaded_from_the_cache_and_another_compiled(tmp_path):
    for changes in ["mean"], ["mean", "both"], ["mean", "both"]:
        python(SCANS.format(changes), NUMBA_CACHE_DIR=tmp_path)
    # A damaged cache costs only time.
    assert [path.write_bytes(b"") for path in tmp_path.rglob("*.nb?")]
    python(SCANS.format(["mean"]), NUMBA_CACHE_DIR=tmp_path)


@pytest.mark.parametrize(
    "damage",
    ["del caching.FunctionCache", "caching.IndexDataCacheFile = lambda *_, **__: object()"],
)
def test_a_change_in_numbas_private_names_costs_only_the_cache(damage):
    python(f"""
import numba.core.caching as caching
import numba
numba.njit(lambda: 0)()
{damage}
from exponents.core.compiled import compiled
assert compiled()(lambda x: x + 1)(1) == 2
""")


def test_subpackages_load_on_first_use():
    python("""
import sys
import exponents as ex
assert not {"cvxpy", "matplotlib", "numba", "pandas", "scipy"} & set(sys.modules)
assert ex.programs.theorem_2 and ex.plots.plot_scan and ex.atypicality.scan and ex.impossibility
assert "plots" in dir(ex) and not hasattr(ex, "plot")
""")


def test_small_work_needs_no_compiler_and_gets_the_same_answers(monkeypatch):
    jobs = """
import numpy as np, exponents as ex
counts = [[9, 1], [1, 9], [8, 2], [0, 9], [9, 0]]
x = np.random.default_rng(0).normal(size=60) + 9 * (np.arange(60) == 30)
found = [*ex.detect(counts, 2, false_alarm="vanishing").scores, *ex.atypicality.scan(x)[0]]
"""
    monkeypatch.setattr(compiled, "_patience", 0)
    exec(jobs, here := {})
    expected = [float(value) for value in here["found"]]
    python(f"""
import sys
from exponents.core import compiled
compiled._patience = 60
{jobs}
assert "numba" not in sys.modules
np.testing.assert_allclose(found, {expected}, rtol=1e-12)
""")


def test_a_slow_job_shows_its_seconds_on_a_terminal_and_nowhere_else(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_DELAY", 0.02)
    for terminal in False, True:
        monkeypatch.setattr(progress, "_on_a_terminal", lambda terminal=terminal: terminal)
        with progress.ticking("Outer"), progress.ticking("Inner"):
            time.sleep(0.4)
        shown = capsys.readouterr().err
        assert ("Outer… 0 s" in shown, "Inner" in shown) == (terminal, False)


def test_output_that_the_terminal_cannot_encode(tmp_path):
    (tmp_path / "t.csv").write_text("水\n" + "1\n-1\n" * 20 + "90\n", encoding="utf-8")
    command = [*COMMAND[:3], "scan", tmp_path / "t.csv"]
    out = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"mean \u6c34 from" in out


@posix
def test_a_plot_respects_links_pipes_and_modes(run):
    Path("real.svg").touch(0o600)
    Path("link.svg").symlink_to("real.svg")
    run(f"{COMPARE} -M 3,4 --plot link.svg")
    assert Path("link.svg").is_symlink()
    assert Path("real.svg").read_text().startswith("<?xml")
    assert stat.S_IMODE(Path("real.svg").stat().st_mode) == 0o600
    os.mkfifo(pipe := Path("pipe.svg"))
    heard = []
    reader = threading.Thread(target=lambda: heard.append(pipe.read_text()), daemon=True)
    reader.start()
    run(f"{COMPARE} -M 3,4 --plot pipe.svg")
    reader.join(10)
    assert (pipe.is_fifo(), heard[0][:5]) == (True, "<?xml")


def test_a_format_that_needs_tex_gets_a_message(run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "cannot draw a pgf file" in run(f"{COMPARE} -M 3,4 --plot a.pgf").err


def test_a_closed_pipe_gives_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "-M", "3..5000"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""


@posix
def test_ctrl_c_stops_a_long_run_and_leaves_no_file(tmp_path):
    command = [*COMMAND, "-M", "3..3000", "-n", "500", "--plot", "a.png"]
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, **restore) as process:
        time.sleep(2)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].split() == [b"exponents:", b"interrupted"]
    assert (process.returncode, list(tmp_path.iterdir())) == (130, [])
