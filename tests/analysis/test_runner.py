"""The per-participant runner and the cache of steps."""

import os
import pickle
import re
import shutil

import numpy as np
import pytest

from wordlock.analysis.errors import AnalysisError
from wordlock.analysis.studies import runner
from wordlock.analysis.studies.cache import StepCache
from wordlock.analysis.studies.runner import Runner


def invert_or_fail(task):
    if task == "refused":
        raise AnalysisError("No words were recorded.")
    if task == "dies":
        os._exit(1)
    return 1 / task


def test_one_failure_is_reported_and_the_rest_go_on():
    done, failed = Runner().run(invert_or_fail, {"a": 2, "b": "refused", "c": 0, "d": 4})
    assert done == {"a": 0.5, "d": 0.25}
    assert failed["b"] == "No words were recorded."
    assert "ZeroDivisionError" in failed["c"]


def test_a_process_that_dies_takes_only_its_own_participant():
    done, failed = Runner(jobs=2).run(invert_or_fail, {"a": 2, "b": "dies"})
    assert done == {"a": 0.5}
    assert failed == {"b": runner.PROCESS_DIED}


def test_an_address_that_is_no_scheduler_gives_a_sentence():
    with pytest.raises(AnalysisError, match="No Dask scheduler answers"):
        Runner(scheduler="nonsense://127.0.0.1:1").run(invert_or_fail, {"a": 2})


def test_a_step_is_computed_again_only_when_its_inputs_change(tmp_path):
    cache, calls = StepCache(tmp_path), []

    def step(inputs):
        return cache.within("../sub").get("a/b", inputs, lambda: calls.append(1) or len(calls))

    assert [step(np.arange(3)), step(np.arange(3)), step(np.arange(4))] == [1, 1, 2]
    assert len(list(tmp_path.rglob("*.pickle"))) == 1


def test_a_damaged_entry_or_a_missing_output_is_computed_again(tmp_path):
    cache, output = StepCache(tmp_path / "cache"), tmp_path / "epochs"
    assert cache.get("step", 1, lambda: output.write_text("ab"), [output]) == 2
    output.unlink()
    assert cache.get("step", 1, lambda: output.write_text("abc"), [output]) == 3
    (entry,) = cache.folder.iterdir()
    entry.write_bytes(entry.read_bytes()[:-2])
    assert cache.get("step", 1, lambda: 4) == 4


def test_a_cache_that_came_with_someone_elses_study_is_not_opened(tmp_path):
    StepCache(tmp_path / "theirs").get("step", 1, lambda: "theirs")
    shutil.copytree(tmp_path / "theirs", tmp_path / "ours")
    assert StepCache(tmp_path / "ours").get("step", 1, lambda: "ours") == "ours"


def test_an_entry_of_another_user_or_with_another_pickle_is_not_loaded(tmp_path, monkeypatch):
    cache = StepCache(tmp_path / "results")
    cache.get("step", 1, lambda: "theirs")
    monkeypatch.setenv("WORDLOCK_CACHE", str(tmp_path / "ours"))
    assert cache.get("step", 1, lambda: "ours") == "ours"
    (entry,) = cache.folder.iterdir()
    entry.write_bytes(entry.read_bytes()[:64] + pickle.dumps("swapped"))
    assert cache.get("step", 1, lambda: "again") == "again"
    assert cache.get("step", 1, lambda: "needless") == "again"


def test_any_name_gives_a_file_that_windows_allows(tmp_path):
    names = ["a", "A", "nul", "what?.", "频率" * 40]
    for name in names:
        StepCache(tmp_path).within(name).get(name, 1, int)
    parts = [path.name for path in tmp_path.rglob("*")]
    assert len({part.casefold() for part in parts}) == 2 * len(names)
    assert all(re.fullmatch(r"[\w-]{9,50}(\.pickle)?", part) for part in parts)
