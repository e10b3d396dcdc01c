"""The examples of docs/analysis.md. Its commands on a study are run in test_reading_study.py."""

import tomllib

import dask_jobqueue

from wordlock.analysis.cleaning.review import Review
from wordlock.app.commands import analyze
from wordlock.app.study.settings import StudySettings

from .analyzed import examples


def test_the_settings_and_the_review_are_valid():
    settings, review = map(tomllib.loads, examples("toml"))
    assert list(StudySettings.model_validate(settings).analysis.windows_ms) == ["N400"]
    assert Review.model_validate(review).of("sub-03").bad_channels == ("T7",)


def test_the_slurm_recipe_makes_a_job_script_and_hands_over_its_scheduler(monkeypatch):
    scripts, calls = [], []

    class Unsubmitted(dask_jobqueue.SLURMCluster):
        def __init__(self, **options):
            on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
            super().__init__(**options, scheduler_options=on_loopback)

        def scale(self, n=None, jobs=0):
            scripts.extend([self.job_script()] * jobs)

    monkeypatch.setattr(dask_jobqueue, "SLURMCluster", Unsubmitted)
    monkeypatch.setattr(analyze, "analyze_path", lambda path, scheduler: calls.append(scheduler))
    exec(*examples("python"), {})
    assert len(scripts) == 8
    assert "#SBATCH -t 01:00:00" in scripts[0]
    assert f"{calls[0]} " in scripts[0]
