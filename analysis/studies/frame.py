"""What every report has around its own analyses: who counts, data quality and the methods."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ...hardware.recording.visits import unused_files
from ..report.builder import Report
from ..report.wording import counted, listed
from .cohort import Cohort
from .job import Job
from .methods import add_methods
from .quality import add_quality

BANNERS = {
    "simulated": "The EEG in this report is simulated. It says nothing about a real brain.",
    "pilot": "Pilot data. They are never pooled with the study's real participants.",
}


def open_report(job: Job, cohort: Cohort[Any]) -> Report:
    report = Report(job.results_dir, job.title, BANNERS.get(cohort.purpose, ""))
    report.span_ms = job.analysis.test_ms
    report.files += cohort.epochs_files
    n_kept = sum(record.account.n_kept for record in cohort.counted)
    n_trials = sum(len(record.account.trials) for record in cohort.counted)
    n_people = len(cohort.people)
    report.facts = [
        (f"{n_people}", "participant" if n_people == 1 else "participants"),
        (f"{len(cohort.excluded)}", "excluded"),
        (f"{n_kept:,}", f"epochs ({100 * n_kept // n_trials}% kept)"),
        (f"{len(cohort.info['ch_names'])}", "electrodes"),
    ]
    if any(s.paths[0].is_relative_to(job.recordings_dir) for s in cohort.sources if s.paths):
        report.warnings += [
            f"Not analysed: {reason}".replace(f"{job.root}{os.sep}", "")
            for reason in unused_files(job.recordings_dir).values()
        ]
    _add_participants(report, cohort)
    add_quality(report, cohort)
    return report


def finish_report(report: Report, job: Job, cohort: Cohort[Any], methods: Sequence[str]) -> Path:
    """`methods` are the sentences on this kind of study's own analyses."""
    add_methods(report, job, cohort, methods)
    return report.write()


def _add_participants(report: Report, cohort: Cohort[Any]) -> None:
    section = report.section("Participants")
    n_people, n_visits = len(cohort.people), len(cohort.counted)
    visits = f" over {n_visits} visits, which are pooled for each person" * (n_visits > n_people)
    none = " Nobody was excluded." * (not cohort.excluded)
    section.text(f"The results are those of {counted(n_people, 'participant')}{visits}.{none}")
    for purpose, n in cohort.n_other_purposes.items():
        section.text(f"Left out as not {cohort.purpose} data: {counted(n, purpose + ' visit')}.")
    exclusions = pd.DataFrame(cohort.excluded.items(), columns=["visit", "reason"])
    if cohort.excluded:
        report.warnings.append(
            f"Excluded: {listed(cohort.excluded)}. The reasons are under Participants."
        )
        section.table("exclusions", "The visits that were excluded, and why.", exclusions)
    else:
        report.save_table("exclusions", exclusions)
    if guessing := [name for name in cohort.people if cohort.answers[name].may_be_guessing]:
        section.warning(
            f"Counted, but not reliably above chance on the questions: {listed(guessing)}."
        )
    rows = []
    for source in cohort.sources:
        answers, record = cohort.answers[source.participant], cohort.records.get(source.name)
        rows.append(
            {
                "visit": source.name,
                "participant": source.participant,
                "counted": source.name not in cohort.excluded,
                "answers": answers.n_answers or None,
                "correct_percent": answers.percent,
                "above_chance": not answers.may_be_guessing if answers.n_answers else None,
                "epochs": record and len(record.account.trials),
                "kept": record and record.account.n_kept,
            }
        )
    table = pd.DataFrame(rows).astype(dict.fromkeys(["answers", "epochs", "kept"], "Int64"))
    section.table("participants", "Every visit.", table.dropna(axis=1, how="all"), len(table) > 16)
    notes = [(source.name, *note) for source in cohort.sources for note in source.notes]
    if notes:
        table = pd.DataFrame(notes, columns=["visit", "minute", "kind", "text"])
        section.table("notes", "Notes, marks and alarms from the runs.", table, len(table) > 12)
