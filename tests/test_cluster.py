import json
import os
import signal

import joblib
import pytest
from distributed import Client, LocalCluster
from sklearn.tree import DecisionTreeClassifier

from evobit import GeneticSelector, assess, ca

OPTIONS = {"n_generations": 4, "population_size": 16, "cv": 2, "random_state": 0}
SEARCH = {"n_cells": 21, "n_generations": 900, "n_test_states": 500, "random_state": 0}


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    local["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        yield client


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def kill_a_worker(client):
    os.kill(next(iter(client.run(os.getpid).values())), getattr(signal, "SIGKILL", signal.SIGTERM))


def test_outer_folds(client, planted):
    selector, before = GeneticSelector(DecisionTreeClassifier(), **OPTIONS), tasks_done(client)
    with joblib.parallel_config(backend="dask"):
        report = assess(selector, *planted, cv=3)
    assert tasks_done(client) == before + 3
    assert repr(report) == repr(assess(selector, *planted, cv=3))


def test_a_slow_estimator_gets_its_data_once(client, planted, monkeypatch):
    sent, scatter = [], client.scatter
    monkeypatch.setattr(
        client,
        "scatter",
        lambda data, **k: sent.append(type(data[0]).__name__) or scatter(data, **k),
    )
    with joblib.parallel_config(backend="dask"):
        GeneticSelector(DecisionTreeClassifier(), **OPTIONS).fit(*planted)
    assert sent.count("Dataset") == 1


def test_the_command_takes_a_scheduler(client, command):
    arguments = ("search", "--cells", 21, "--generations", 500, "--seed", 0, "--json")
    before = tasks_done(client)
    remote = json.loads(command(*arguments, "--scheduler", client.scheduler.address)[1])
    assert tasks_done(client) > before
    assert remote == json.loads(command(*arguments, "--jobs", 1)[1])


def test_a_selection_outlives_a_worker(client, planted):
    selector = GeneticSelector(DecisionTreeClassifier(), **OPTIONS)
    local = selector.fit(*planted).history_
    selector.set_params(callbacks=lambda state: state.generation == 2 and kill_a_worker(client))
    with joblib.parallel_config(backend="dask"):
        assert selector.fit(*planted).history_ == local


def test_a_search_outlives_a_worker(client):
    client.wait_for_workers(2)
    with joblib.parallel_config(backend="dask"):
        remote = ca.search(
            callback=lambda state: state.memory["n_islands"] == 2 and kill_a_worker(client),
            **SEARCH,
        )
    assert remote == ca.search(n_jobs=1, **SEARCH)
