"""The same numbers from a real Dask cluster, on loopback."""

import json
import pickle

import pytest
from distributed import Client, LocalCluster

from benchmarks.browser import free_port
from benchmarks.designs import STUDY, simulate
from proci_app.command import main
from proci_engine import ProciError, on_cluster, run
from proci_engine.data.sample import prepare
from proci_engine.data.table import table_from_frame
from proci_engine.runtime import cluster

SIMULATION = simulate("nonlinear", 800, 0)


@pytest.fixture(scope="module")
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as started:
        yield started.scheduler_address


def fits_by_worker(address):
    with Client(address, set_as_default=False) as client:
        return list(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def numbers_in(value):
    if isinstance(value, dict | list):
        return [
            number for each in (value.values() if isinstance(value, dict) else value) for number in numbers_in(each)
        ]
    return [value] if isinstance(value, float) else []


def test_the_command_gives_the_same_numbers_on_both_workers(scheduler, server, tmp_path, capsys):
    SIMULATION.frame.to_csv(tmp_path / "s.csv", index=False)
    command = ["run", str(tmp_path / "s.csv"), "--treatment", "t", "--outcome", "y", "--covariates", "a,b,c", "--json"]
    command += ["--model", "m", "--base-url", server.url, "--rounds", "1", "--method", "rows", "--row-budget", "40"]
    printed = []
    for more in ([], ["--dask", scheduler]):
        assert main([*command, "--estimators", "s-learner,matching", *more]) == 0
        printed.append(numbers_in(json.loads(capsys.readouterr().out)))
    assert len(printed[0]) > 50
    assert printed[1] == pytest.approx(printed[0], rel=1e-7, abs=1e-9)
    assert min(fits_by_worker(scheduler)) > 3


def test_a_large_tables_folds_and_a_network_are_spread_from_python(scheduler):
    def effects():
        result = run(simulate("nonlinear", 21_000, 0).frame, STUDY, rounds=0, estimators=["matching", "tarnet"])
        return [each.measured.value for each in result.estimators.values()]

    before = sum(fits_by_worker(scheduler))
    with on_cluster(scheduler):
        spread = effects()
    assert sum(fits_by_worker(scheduler)) - before == 3 * 3 + 2
    assert spread == pytest.approx(effects(), abs=1e-4)


def test_only_encoded_numbers_travel():
    sample = prepare(table_from_frame(SIMULATION.frame.assign(name="Some Patient")), STUDY)
    assert b"Some Patient" not in (sent := pickle.dumps(sample))
    assert pickle.loads(sent).x.equal(sample.x)


def test_a_missing_scheduler_or_another_version_is_named(scheduler, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECTING_SECONDS", 1)
    with pytest.raises(ProciError, match="No Dask scheduler answered"), on_cluster(f"tcp://127.0.0.1:{free_port()}"):
        pass
    monkeypatch.undo()
    monkeypatch.setattr("proci_engine.runtime.versions.versions", lambda: {"proci": "9"})
    with pytest.raises(ProciError, match="this is ProCI 9"), on_cluster(scheduler):
        pass
