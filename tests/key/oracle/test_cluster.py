import os
import subprocess
import sys

import pytest
from distributed import LocalCluster

from tests.models.tiny import ANIMALS, QUESTIONS, save_tiny
from wilkins.errors import InputError, WilkinsError
from wilkins.key.oracle import cluster
from wilkins.key.oracle.oracle import Oracle
from wilkins.key.oracle.tabulate import tabulate


@pytest.fixture
def scheduler():
    with LocalCluster(
        n_workers=0, host="127.0.0.1", scheduler_port=0, dashboard_address="127.0.0.1:0"
    ) as local:
        yield local


@pytest.fixture
def workers(scheduler, tmp_path):
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
    command += ["--host=127.0.0.1", "--no-nanny", "--no-dashboard", "--nthreads=1"]
    command += ["--memory-limit=0", f"--local-directory={tmp_path}"]
    started = [
        subprocess.Popen(command, env={**os.environ, "OMP_NUM_THREADS": "1"}) for _ in range(2)
    ]
    yield started
    for worker in started:
        worker.kill()
        worker.wait()


def test_a_worker_killed_midway_costs_no_answer(scheduler, workers, tmp_path, monkeypatch):
    model = save_tiny(tmp_path / "model")
    items = [f"{size} {animal}" for size in ("big", "small", "old") for animal in ANIMALS]
    expected = tabulate(items, QUESTIONS, Oracle(model, device="cpu"))
    monkeypatch.setenv("WILKINS_CACHE", str(tmp_path / "empty"))
    scheduler.wait_for_workers(2, timeout=120)
    lost = []

    def kill_one(done, total, detail):
        if not lost:
            states = list(scheduler.scheduler.workers.values())
            busiest = max(states, key=lambda state: len(state.processing))
            lost.append(len(busiest.processing))
            next(worker for worker in workers if worker.pid == busiest.pid).kill()

    oracle = Oracle(model, device="cpu", scheduler=scheduler.scheduler_address)
    table = tabulate(items, QUESTIONS, oracle, progress=kill_one)
    assert lost[0] > 0
    assert table.cells == pytest.approx(expected.cells, abs=0.002)
    with pytest.raises(InputError, match="not a folder"):
        tabulate(items, QUESTIONS, Oracle(model + "x", scheduler=scheduler.scheduler_address))


def test_a_cluster_without_workers_is_not_waited_for_for_ever(scheduler, monkeypatch):
    monkeypatch.setattr(cluster, "WORKERLESS_SECONDS", 0)
    with pytest.raises(WilkinsError, match="no worker"):
        tabulate(ANIMALS, QUESTIONS, Oracle("m", scheduler=scheduler.scheduler_address))


def test_a_malformed_address_is_bad_input():
    with pytest.raises(InputError, match="dask scheduler"):
        tabulate(ANIMALS, QUESTIONS, Oracle("m", scheduler="nonsense://127.0.0.1"))
