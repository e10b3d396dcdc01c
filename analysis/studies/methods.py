"""The methods paragraph, written from the settings that were in effect and what really happened."""

import json
from collections.abc import Iterator, Sequence
from importlib import metadata
from platform import python_version
from statistics import mean
from typing import Any

import pandas as pd

from ...stimuli.atomic import write_atomically
from ..cleaning.eyes import FIT_BAND_HZ, MAX_COMPONENTS
from ..cleaning.rejection import MAX_FITTED_EPOCHS
from ..report.builder import Report
from ..report.wording import counted, listed, span_text
from .cohort import Cohort
from .job import Job

PACKAGES = "wordlock mne numpy scipy python-picard autoreject transformers spacy wordfreq"


def add_methods(report: Report, job: Job, cohort: Cohort[Any], analyses: Sequence[str]) -> None:
    section = report.section("Methods")
    versions = {name: _version(name) for name in PACKAGES.split()} | {"python": python_version()}
    paragraphs = [
        " ".join([*_participants(job, cohort), *_cleaning(job, cohort)]),
        " ".join(analyses),
        f"The analysis was made with Wordlock {versions['wordlock']} and MNE-Python "
        f"{versions['mne']} on Python {versions['python']}, with the random seed {job.seed}.",
    ]
    for paragraph in filter(None, paragraphs):
        section.text(paragraph)
    text = "\n\n".join(paragraphs) + "\n"
    write_atomically(report.new_file("tables", "methods", ".txt"), text.encode())
    tables = {"models": job.models, "cleaning": job.cleaning.in_effect(), "analysis": job.analysis}
    rows = [
        (f"{table}.{name}", json.dumps(value, ensure_ascii=False))
        for table, settings in tables.items()
        for name, value in settings.model_dump(mode="json").items()
    ]
    rows += [("seed", str(job.seed)), *((f"version.{name}", v) for name, v in versions.items())]
    frame = pd.DataFrame(rows, columns=["setting", "value"])
    section.table("settings", "Every setting and version.", frame, folded=True)


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"


def _participants(job: Job, cohort: Cohort[Any]) -> Iterator[str]:
    kind = "" if cohort.purpose == "real" else f"{cohort.purpose} "
    after = f", after excluding {counted(len(cohort.excluded), 'visit')}" * bool(cohort.excluded)
    yield f"We analysed the EEG of {counted(len(cohort.people), kind + 'participant')}{after}."
    scores = [
        cohort.answers[name].percent for name in cohort.people if cohort.answers[name].n_answers
    ]
    if scores:
        yield (
            f"Participants had to answer more than {job.analysis.min_correct_percent:g}% of the "
            f"questions correctly (mean {mean(scores):.0f}%, lowest {min(scores):.0f}%)."
        )
    if reviewed := [s.name for s in cohort.sources if job.review.of(s.name).model_fields_set]:
        yield f"Automatic decisions were overruled by hand for {counted(len(reviewed), 'visit')}."


def _cleaning(job: Job, cohort: Cohort[Any]) -> Iterator[str]:
    settings, info = job.cleaning.in_effect(), cohort.info
    accounts = [record.account for record in cohort.counted]
    removals = [account.removed for account in accounts]
    electrodes = f"{len(info['ch_names'])} electrodes"
    if all(removed.from_epochs for removed in removals):
        yield (
            f"The data were ready-made epochs of {electrodes} at {info['sfreq']:g} Hz, whose "
            f"filters ({info['highpass']:g}–{info['lowpass']:g} Hz) and reference were kept."
        )
    else:
        high_pass = (
            f" and high-pass filtered at {info['highpass']:g} Hz (second-order Butterworth, "
            "forwards and backwards)"
        )
        yield (
            f"The signals of {electrodes} were low-pass filtered at {info['lowpass']:g} Hz "
            f"(zero-phase Hamming-windowed FIR){high_pass if info['highpass'] else ''}, each "
            f"channel's mean was removed, and they were analysed at {info['sfreq']:g} Hz."
        )
    if found := [removed.components for removed in removals if removed.components]:
        only = f" in {len(found)} of {len(removals)} visits" * (len(found) < len(removals))
        yield (
            f"Eye artefacts were removed{only} by ICA (Picard, up to {MAX_COMPONENTS} components, "
            f"fitted on a copy high-pass filtered at {FIT_BAND_HZ[0]} Hz; on average "
            f"{mean(len(own.removed) for own in found):.1f} components removed)."
        )
    if n_repaired := mean(len(removed.repaired_channels) for removed in removals):
        yield f"Bad electrodes (on average {n_repaired:.1f}) were rebuilt by spherical splines."
    if left_out := sorted({name for removed in removals for name in removed.dropped_channels}):
        yield f"Electrodes that could not be rebuilt were left out ({listed(left_out)})."
    if references := sorted({own.reference for own in removals if not own.from_epochs}):
        yield f"The data were referenced to {' or '.join(references)}."
    span_ms = cohort.times_ms[0], cohort.times_ms[-1] + 1000 / info["sfreq"]
    baseline = settings.baseline_ms and f", less the mean over {span_text(settings.baseline_ms)}"
    yield f"Epochs ran from {span_text(span_ms)}{baseline or ', with no baseline subtracted here'}."
    kept = mean(100 * account.n_kept / len(account.trials) for account in accounts)
    rules = {
        "threshold": f"Epochs with a range of over {settings.reject_uv:g} µV were dropped",
        "autoreject": "Epochs were repaired or dropped by autoreject, fitted on up to "
        f"{MAX_FITTED_EPOCHS} of them",
        "none": "No epoch was rejected for its size",
    }
    used = sorted({removed.rejection for removed in removals})
    rejection = "; in other visits: ".join(rules[rule] for rule in used)
    yield f"{rejection}; on average {kept:.0f}% were kept."
