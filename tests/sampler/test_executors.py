"""Chains give the same draws wherever they run."""

import multiprocessing
import os
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster
from fit_helpers import faint_groups, outcome

from nx_dynsbm import dynamic_sbm_communities

pytestmark = pytest.mark.filterwarnings("ignore:The chains disagree")


class Relay(Executor):
    """Passes tasks on through `wrapper`, and counts them."""

    def __init__(self, executor, *wrapper):
        self.executor, self.wrapper, self.tasks = executor, wrapper, 0

    def submit(self, function, *arguments):
        self.tasks += 1
        return self.executor.submit(*self.wrapper, function, *arguments)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path_factory.mktemp("dask"),
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module", params=["threads", "processes", "dask"])
def executor(request):
    if request.param == "dask":
        pool = request.getfixturevalue("client").get_executor()
    elif request.param == "processes":
        pool = ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))
    else:
        pool = ThreadPoolExecutor(3)
    with pool:
        yield pool


def test_the_result_is_the_same_and_each_chain_is_one_task(fit, executor):
    options = {"chains": 3, "warmup": 9, "draws": 30}
    expected, relay = fit(faint_groups(), **options), Relay(executor)
    assert outcome(fit(faint_groups(), executor=relay, **options)) == outcome(expected)
    # The data travel with a task, so they are sent once a chain and not once a batch of sweeps.
    assert relay.tasks == 3


def test_the_draws_are_the_same(executor):
    here, there = (
        dynamic_sbm_communities(
            faint_groups(), 2, draws=2000, seed=1, executor=place
        ).posterior.draws
        for place in (None, executor)
    )
    assert len(np.unique(np.concatenate(here), axis=0)) > 20
    assert np.array_equal(here, there)


def die_once_midway(marker, function, task, monitor):
    """Run a chain. The first one to pass 50 sweeps takes its process down, without clean-up."""

    def pause():
        if monitor.sweeps > 50 and not marker.exists():
            marker.touch()
            os._exit(1)

    monitor.on_pause = pause
    return function(task, monitor)


def test_a_killed_worker_loses_nothing(entry, client, tmp_path):
    expected = outcome(entry(faint_groups()))
    relay = Relay(client.get_executor(), die_once_midway, tmp_path / "died")
    assert outcome(entry(faint_groups(), executor=relay)) == expected
    assert (tmp_path / "died").exists()


def test_a_client_is_no_executor(entry, client):
    with pytest.raises(TypeError, match=r"client\.get_executor\(\)"):
        entry(faint_groups(), executor=client)
