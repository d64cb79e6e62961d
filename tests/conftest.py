import pytest

from benchmarks.designs import simulate
from proci_engine.analysis.catalogue import example_file
from proci_engine.analysis.examples import describe_example
from proci_engine.confounders.baseline import fit_baseline
from proci_engine.data.reading import read_table
from proci_engine.data.sample import prepare
from proci_engine.runtime.progress import Progress

pytest_plugins = ["tests.screens"]


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    monkeypatch.setenv("PROCI_HOME", str(tmp_path / "home"))
    for name in ("OPENAI_API_KEY", "DEEPSEEK_API_KEY", "PROCI_API_KEY", "PROCI_TOKEN"):
        monkeypatch.delenv(name, raising=False)


def example_baseline(name, **changes):
    study = describe_example(name).study.model_copy(update=changes)
    return fit_baseline(prepare(read_table(example_file(name, ".csv")), study), 0, Progress())


@pytest.fixture(scope="session")
def jobs():
    return example_baseline("jobs")


@pytest.fixture(scope="session")
def nhefs():
    return example_baseline("nhefs")


@pytest.fixture(scope="session")
def linear():
    """A simulated study with one hidden confounder, and its fit."""
    simulation = simulate("linear", 4000, 100)
    return simulation, simulation.baseline()


@pytest.fixture
def server():
    from tests.scripted import ScriptedServer

    with ScriptedServer() as scripted:
        yield scripted
