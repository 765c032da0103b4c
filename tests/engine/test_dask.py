"""A real scheduler and two worker processes, all on loopback."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client
from engine_kit import only_here
from kit import ENVIRONMENT, QUICK, Gated, trees, wait_for

import fraudsel as fs


@pytest.fixture
def cluster(tmp_path):
    started, address_file = [], tmp_path / "scheduler.json"

    def launch(kind, *arguments):
        command = [
            sys.executable,
            "-m",
            f"distributed.cli.dask_{kind}",
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        command += ["--dashboard-address", "127.0.0.1:0", *arguments]
        started.append(
            subprocess.Popen(command, env=os.environ | ENVIRONMENT, cwd=tmp_path, stderr=subprocess.DEVNULL)
        )

    try:
        launch("scheduler", "--port", "0", "--scheduler-file", address_file)
        wait_for(lambda: address_file.exists() and address_file.read_text().rstrip().endswith("}"))
        address = json.loads(address_file.read_text())["address"]
        for _ in range(2):
            launch("worker", address, "--nthreads", "1", "--no-nanny")
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
            yield client, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_numbers_though_a_worker_dies(small, tmp_path, cluster, monkeypatch):
    client, workers = cluster
    grids = [trees(2, 3), fs.Grid(Gated(folder=str(tmp_path)), {"column": ["TX_AMOUNT", "TX_DURING_NIGHT"]})]
    local, sent, scatter = fs.select(small, grids, **QUICK), [], client.scatter
    monkeypatch.setattr(client, "scatter", lambda data, **options: sent.append(1) or scatter(data, **options))
    assert fs.select(small, grids, scheduler=client, build="handbook").scores.equals(local.scores)
    assert len(sent) == 8  # Each fold's rows, however many tasks use them.

    unknown = fs.select(
        small, [trees(2), fs.Grid(only_here(monkeypatch))], scheduler=client, build="handbook"
    )
    assert "workers cannot load it" in unknown.candidates[1].failure

    for mark in tmp_path.glob("*.fit"):
        mark.unlink()
    (tmp_path / "hold").touch()
    with ThreadPoolExecutor(1) as thread:
        search = thread.submit(fs.select, small, grids, scheduler=client.scheduler.address, build="handbook")
        try:
            wait_for(lambda: any(tmp_path.glob("*.fit")))
            busy = int(next(tmp_path.glob("*.fit")).name.partition("-")[0])
            next(worker for worker in workers if worker.pid == busy).kill()
        finally:
            (tmp_path / "hold").unlink()
        assert search.result(timeout=120).scores.equals(local.scores)
