"""A names study of the paper's size, from simulated averages and vectors to the written report.

33 participants, 32 names, 128 electrodes, -100 to 1,200 ms at 200 Hz and two models, with both
scores, both baselines and both tests, on one thread. Scoring takes the same time for everyone, so
four participants are scored, that time is multiplied up, and their scores fill the group.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

from wordlock.analysis.report.builder import Report
from wordlock.analysis.settings import AnalysisSettings
from wordlock.analysis.studies.job import Job
from wordlock.analysis.studies.names.analysis import add_results
from wordlock.analysis.studies.names.scores import Task, plan_views, score_participant
from wordlock.stimuli.settings import ModelSettings

from .harness import Row
from .name_studies import cap, names_study

N_PEOPLE, N_SCORED, LIMIT_S = 33, 4, 120


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder, threadpool_limits(1):
        total_s = time_to_report_s(Path(folder), N_SCORED)
    job = f"Names: averages to report, 33 participants ({N_SCORED} scored, scaled), two models"
    yield Row(job, f"{total_s:.0f} s", "", f"{LIMIT_S} s", total_s <= LIMIT_S)


def time_to_report_s(root: Path, n_scored: int) -> float:
    info, times_ms = cap(128), np.arange(-100, 1200, 5.0)
    study = names_study(0, info, times_ms, n_people=n_scored, meaning=0.6)
    models = ModelSettings(vectors=["first", "second"])
    job = Job(root, root / "results", models=models, analysis=AnalysisSettings(test_ms=(0, 800)))
    views = plan_views(info, times_ms, job.analysis)
    tasks = [Task(who, study.eeg[who], own, views, root) for who, own in study.items.items()]
    scored, times_s = [], []
    for task in tasks:
        start_s = perf_counter()
        scored.append(score_participant(task))
        times_s.append(perf_counter() - start_s)
    items = {f"{number}": tasks[number % n_scored].items for number in range(N_PEOPLE)}
    scores = {f"{number}": scored[number % n_scored] for number in range(N_PEOPLE)}
    start_s, report = perf_counter(), Report(job.results_dir, "Simulated names")
    add_results(report, job, items, scores, views, info)
    report.write()
    # The first participant also pays for loading or compiling the kernels.
    return perf_counter() - start_s + times_s[0] + (N_PEOPLE - 1) * float(np.mean(times_s[1:]))
