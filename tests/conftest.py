"""What all tests share: the public data, one thread, and seeded property tests."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Two threads on busy cores are slower than one.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Tests neither use nor fill the user's cache, and download only from Hugging Face."""
    os.environ["WORDLOCK_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["WORDLOCK_HUB_ONLY"] = "1"


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real public data."""
    folder = os.environ.get("WORDLOCK_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("WORDLOCK_TEST_DATA does not name a folder")
    return Path(folder)


@pytest.fixture(scope="session")
def wordlock():
    """Runs the command as a user would, and checks that it succeeds or fails cleanly."""

    def run(*arguments, fails=False, **options):
        command = [sys.executable, "-m", "wordlock.app", *map(str, arguments)]
        options.setdefault("input", "")
        result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert "Traceback" not in result.stderr, result.stderr
        assert (result.returncode != 0) == fails, result.stdout + result.stderr
        return result

    return run
