import os
from pathlib import Path

import pytest
from click.testing import CliRunner


def pytest_runtest_setup(item):
    if item.get_closest_marker("reference") and not os.environ.get("SIMLAB_DATA"):
        pytest.skip("SIMLAB_DATA does not point to the reference data")


@pytest.fixture(scope="session")
def reference_data():
    return Path(os.environ["SIMLAB_DATA"]).resolve()


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run a `simlab` command in this process, from an empty folder, and check its exit status."""
    from simlab.cli.commands import simlab

    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        done = CliRunner().invoke(simlab, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    return invoke
