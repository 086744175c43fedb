import gc
import os
import re
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")

# The test workers inherit this. Each with a thread for every core, they would hinder one another.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# A background job starts with Ctrl-C ignored, which the tests of interruption must not inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

if sys.version_info >= (3, 15):
    collect_ignore_glob = ["*/test_bayesian_networks.py"]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """From Python 3.15 an install lacks pgmpy and cvxpy, so skip the tests that need them."""
    try:
        return (yield)
    except (ImportError, ValueError) as error:
        if sys.version_info >= (3, 15) and re.search("(needs |named ')(pgmpy|cvxpy)", str(error)):
            pytest.skip(str(error))
        raise


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks through all the libraries and tests again


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """Keep what a command prints from depending on the machine's speed, or on earlier tests."""
    monkeypatch.setattr("mnlearn.common.cli.waits.PATIENCE", 1e6)


@pytest.fixture(scope="session")
def reference():
    """The folder of reference data that the project may not ship."""
    folder = os.environ.get("MNLEARN_REFERENCE_DATA")
    if not folder:
        pytest.skip("MNLEARN_REFERENCE_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def datasets():
    return Path(__file__).parents[1] / "datasets"


@pytest.fixture
def by_chains(monkeypatch):
    """Let no model count as thin, so that trees, whose sums are known, can test the chains."""
    monkeypatch.setattr("mnlearn.model.junction.CELLS", 1)


@pytest.fixture
def undrawn(monkeypatch):
    """Save figure files blank, where a test is about a command's other files."""
    from matplotlib.figure import Figure

    save = Figure.savefig

    def blank_file(figure, target, **options):
        blank = isinstance(target, Path) and target.name != "network.svg"  # the report reads that
        save(Figure((1, 1)) if blank else figure, target, **options)

    monkeypatch.setattr(Figure, "savefig", blank_file)


@pytest.fixture(scope="session")
def scheduler():
    """The address of a Dask cluster of two worker processes on this machine."""
    distributed = pytest.importorskip("distributed")
    quiet = {  # or the idle cluster would take a sixth of a core from the other tests
        "distributed.worker.profile.enabled": False,
        "distributed.worker.memory.monitor-interval": "10s",
        "distributed.admin.system-monitor.interval": "10s",
        "distributed.admin.tick.interval": "1s",
    }
    shape = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with (
        pytest.importorskip("dask").config.set(quiet),
        distributed.LocalCluster(**shape, dashboard_address=None) as cluster,
    ):
        yield cluster.scheduler_address
