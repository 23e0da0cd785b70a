import json
import os
from pathlib import Path

# Tests run side by side, and the runner's jobs have one thread too.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

import pytest  # noqa: E402
from click.testing import CliRunner  # noqa: E402

from tnbench.cli import main  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["TNBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def mirror():
    """The folder of real data files. Tests never download, so without one they are skipped."""
    if not os.environ.get("TNBENCH_MIRROR"):
        pytest.skip("set TNBENCH_MIRROR to test on the real data")
    return Path(os.environ["TNBENCH_MIRROR"]).resolve()


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the command line in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def cli_json(cli):
    return lambda *arguments, status=0: json.loads(cli(*arguments, "--format", "json", status=status).stdout)
