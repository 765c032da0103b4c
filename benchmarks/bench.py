"""What the benchmarks share: the data, the clocks, and the plain timings that several of them divide by."""

import json
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import pandas as pd
import psutil
from joblib.externals.loky import get_reusable_executor

import fraudsel as fs
from benchmarks import plain_data, plain_search
from fraudsel.data import write_days

AS_OF = "2018-09-12"
_scratch = tempfile.TemporaryDirectory(prefix="fraudsel-bench-")
SCRATCH = Path(_scratch.name)


def timed(work, repeat=1):
    """The shortest wall time of some runs, and the last result."""
    seconds = []
    for _ in range(repeat):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def cold(work):
    """Time work that must start its own worker processes."""
    get_reusable_executor().shutdown(wait=True)
    return timed(work)


def _memory(process):
    try:
        return sum(one.memory_info().rss for one in [process, *process.children(recursive=True)])
    except psutil.Error:
        return 0


def command(*arguments):
    """Run fraudsel in a new process: its seconds, its JSON, and the peak GB resident over all its processes."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as out:
        process = psutil.Popen([sys.executable, "-m", "fraudsel", *map(str, arguments), "--json"], stdout=out)
        while True:
            try:
                status = process.wait(0.1)
                break
            except psutil.TimeoutExpired:
                peak = max(peak, _memory(process))
        seconds = time.perf_counter() - start
        if status:
            raise subprocess.CalledProcessError(status, arguments)
        out.seek(0)
        return seconds, json.load(out), peak / 1e9


def ratio(work, plain, ours, note=""):
    print(f"| {work} | {plain:.3g} s | {ours:.3g} s | {plain / ours:.1f}× | {note} |", flush=True)


def fact(work, note):
    print(f"| {work} | | | | {note} |", flush=True)


@cache
def transactions():
    return fs.simulate()


@cache
def daily_files():
    write_days(transactions(), SCRATCH / "days")
    return SCRATCH / "days"


@cache
def plain_read():
    files = sorted(daily_files().glob("*.parquet"))
    return timed(lambda: pd.concat(map(pd.read_parquet, files), ignore_index=True))


@cache
def plain_features():
    tx = transactions()
    return timed(lambda: plain_data.features(tx))


@cache
def plain_grids(table):
    featured = fs.add_features(transactions(), "handbook")
    return cold(lambda: plain_search.search(featured, fs.handbook.grids(table)))


@cache
def default_run():
    """Daily files to report, with every default and an empty cache."""
    run, store = SCRATCH / "default", SCRATCH / "default-cache"
    return command("select", daily_files(), "--as-of", AS_OF, "--out", run, "--cache", store)
