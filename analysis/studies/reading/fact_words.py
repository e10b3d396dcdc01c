"""The Factuality paper's section 4.1: each set of fact words against the other words."""

import numpy as np
import pandas as pd

from ...errors import AnalysisError
from ...report.builder import Report, Section
from ...report.findings import Finding
from ...report.wording import listed
from ...rsa.cosines import class_cosines
from ...stats.shared_words import SharedWords
from .drawing import Wave, error_band, show_waves
from .fact_grid import add_grid
from .fact_units import Units
from .group import Group
from .properties import TEST, word_effect

TITLE = "Fact words"
LABELS = {
    "fact_dependency": "dependency",
    "fact_entity": "entity",
    "fact_pos": "part of speech",
    "fact_tfidf": "TF-IDF",
}
N_COSINE_SHUFFLES = 200


def add_fact_words(report: Report, group: Group) -> list[str]:
    plan = group.plan
    section = report.section(TITLE)
    labels = {}
    for name in plan.word_sets:
        if group.n_trials((name, True)) and group.n_trials((name, False)):
            labels[name] = LABELS.get(name, name)
        else:
            section.warning(f"{name} is the same for every word, so there is nothing to compare.")
    if not labels:
        return []
    units = Units(group)
    section.text(
        "Each method marks some words as carrying facts. These are the analyses of “Exploring the "
        "Cognitive Neural Basis of Factuality in Abstractive Text Summarization Models”, with "
        "calibrated tests beside that paper's measures."
    )
    counts = [
        (label, units.table[name].sum(), (~units.table[name]).sum(), 100 * units.table[name].mean())
        for name, label in labels.items()
    ]
    columns = ["method", f"fact_{units.name}s", f"other_{units.name}s", "percent"]
    section.table("fact-words", "What each method marks.", pd.DataFrame(counts, columns=columns))
    sizes = units.table.groupby("text_id", sort=False).size().rename(f"{units.name}s").reset_index()
    section.table("texts", "The length of each text.", sizes, folded=True)
    for name, label in labels.items():
        _add_erps(report, section, group, name, label)
    _add_cosines(section, group, units, labels)
    held = f", holding {listed(plan.nuisance)} constant" * bool(plan.nuisance)
    methods = [
        f"Sets of words ({listed(labels.values())}) were tested against the other words{held}."
    ]
    return methods + add_grid(report, group, units, labels)


def _add_erps(report: Report, section: Section, group: Group, name: str, label: str) -> None:
    alpha, marks = group.settings.alpha, None
    try:
        effect = word_effect(group, name, group.plan.nuisance)
    except AnalysisError as error:
        section.warning(f"{name} was not tested. {error}")
    else:
        marks = group.over_epoch(effect.test.p < alpha)
        report.findings.append(
            Finding.of_map(
                "word_set",
                name,
                effect.test.p,
                np.nanmean(effect.slopes, axis=0),
                group.tested_ms,
                alpha,
                group.channels,
                unit="µV",
                n=group.n,
                test=TEST,
                title=f"Fact words differ, by {label}"
                if name in LABELS
                else f"{name} words differ",
                section=TITLE,
            )
        )
    waves = [
        Wave(f"{kind} (N = {group.n_trials(subset):,})", group.responses_uv(subset), own_marks)
        for kind, subset, own_marks in (
            (f"Marked by {label}", (name, True), marks),
            ("Other words", (name, False), None),
        )
    ]
    held = f" beyond {listed(group.plan.nuisance)}" * bool(group.plan.nuisance)
    caption = f"Words by {label}. {error_band(group)} Bars mark significant differences{held}."
    show_waves(section, group, f"erp-{name}", caption, waves, "Amplitude (µV)")


def _add_cosines(section: Section, group: Group, units: Units, labels: dict[str, str]) -> None:
    if not group.windows_ms:
        return
    electrodes = next(iter(group.groups))

    def compute() -> pd.DataFrame:
        readers = []
        for person in group.people:
            rows, patterns, patches = units.patterns(person, [electrodes])
            readers.append((patterns, units.ids.iloc[rows]))
        classes = {label: units.table[name] for name, label in labels.items()}
        shuffles = {"n_permutations": N_COSINE_SHUFFLES, "seed": group.job.seed}
        return class_cosines(SharedWords(units.ids, readers), classes, patches, **shuffles)

    table = group.step("cosines", (units.inputs, labels), compute).drop(columns="channel_set")
    table["window"] = np.array(list(group.windows_ms))[table["window"]]
    table = table.rename(columns={"class": "method"})
    caption = (
        f"Cosine similarities (electrodes: {electrodes}) between the two classes' centroids, and "
        "within each class. A cosine near −1 needs no effect, so each stands beside the middle "
        "95% of its values with the labels shifted within texts; p is not corrected."
    )
    section.table("cosines", caption, table.sort_values("measure", kind="stable"), folded=True)
