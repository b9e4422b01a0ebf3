"""How long whole commands and first calls take on a terminal, and their longest silence."""

import os
import pty
import shlex
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from fcntl import ioctl
from pathlib import Path
from termios import TIOCSWINSZ

import numpy as np
from timing import heading, row, show, with_bytecode

PAIR = "--mu .3,.7 --pi .7,.3"
COMMANDS = [
    f"compare {PAIR} -M 3..1000",
    "compare --mu .5,.5 --pi .95,.05 -M 3..1000",
    f"compare {PAIR} -M 3..100 --test mean,median,mmd",
    "compare --mu norm(1,1) --pi norm(0,1) -K 16 -M 10 --reject 0.1 --sequential",
    f"check {PAIR} -M 5",
    f"check {PAIR} -M 5 --test median",
    f"sample-size {PAIR} -M 10 --error 1e-6",
    f"sample-size {PAIR} -M 10 -T 2 --error 1e-6",
    f"sample-size {PAIR} -M 10 --error 1e-6 --test median",
    f"sample-size {PAIR} -M 10 --error 1e-3 --false-alarm 0.01",
    f"sample-size {PAIR} -M 10 --error 1e-3 --sequential",
    *(
        "detect small.csv",
        "detect big.csv",
        "scan short.csv",
        "scan middling.csv",
        "scan long.csv",
        "scan letters.txt",
    ),
]
PRELUDE = """
import numpy as np, exponents as ex
def model(K, *rest, **setting):
    return ex.Model(*np.random.default_rng(K).dirichlet(np.full(K, 2), 2), *rest, **setting)
"""
CALLS = [
    "ex.error_exponent(model(100, 1000), 'median')",
    "ex.reject_exponent(model(100, 10), np.linspace(0, 0.3, 100))",
    "ex.error_probability(model(30, 10), 300, method='saddlepoint')",
    "ex.error_probability(model(30, 10), 300, test='mean')",
    "ex.error_probability(model(3, 100, 30), 300)",
    "ex.error_probability(model(10, 5, false_alarm='vanishing'), 3000)",
    "ex.sample_size(ex.Model([0.501, 0.499], [0.5, 0.5], 5), 1e-3)",
    "ex.cross_check(model(100, 5))",
]


def on_a_terminal(arguments, folder, cache):
    """The whole time, and the longest in which nothing was written."""
    ours, theirs = pty.openpty()
    ioctl(theirs, TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
    times, environment = [time.perf_counter()], os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    job = subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, env=environment, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    with suppress(OSError):  # the terminal closes with the job
        while os.read(ours, 4096):
            times.append(time.perf_counter())
    os.close(ours)
    if job.wait():
        raise RuntimeError(f"{arguments} failed")
    times.append(time.perf_counter())
    return times[-1] - times[0], np.diff(times).max()


def write_files(folder):
    rng = np.random.default_rng(0)
    for name, M, K in ("small", 8, 4), ("big", 10**6, 20):
        np.savetxt(folder / f"{name}.csv", rng.multinomial(200, np.full(K, 1 / K), M), "%d", ",")
    for name, n in ("short", 100), ("middling", 1000), ("long", 3 * 10**6):
        np.savetxt(folder / f"{name}.csv", rng.standard_normal(n), "%.5f")
    (folder / "letters.txt").write_text("".join(rng.choice(list("abcdefgh"), 20_000)))


if __name__ == "__main__":
    with_bytecode()
    jobs = {"import pandas, scipy.stats": ["-c", "import pandas, scipy.stats"]}
    jobs |= {line: ["-m", "exponents", *shlex.split(line)] for line in COMMANDS}
    jobs |= {call: ["-c", f"{PRELUDE}print({call})"] for call in CALLS}
    heading("Whole process", "With nothing compiled", "Later runs", "Longest silence")
    with tempfile.TemporaryDirectory() as scratch:
        write_files(folder := Path(scratch))
        for number, (name, arguments) in enumerate(jobs.items()):
            cold, warm = (on_a_terminal(arguments, folder, folder / str(number)) for _ in range(2))
            row(f"`{name}`", show(cold[0]), show(warm[0]), show(max(cold[1], warm[1])))
