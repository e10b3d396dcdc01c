"""The Factuality paper's section 4.2: RSA by method, model, window and group, and its ANOVAs."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...errors import AnalysisError
from ...report.boxes import draw_boxes
from ...report.builder import Report
from ...rsa.calibrated import RsaResult, rsa_test
from ...rsa.scores import MIN_ITEMS, rsa_patch_scores
from ...stats.anova import bonferroni_comparisons, repeated_anova
from ...stats.patches import Patches
from .fact_units import Units
from .group import Group
from .similarity import long_table, scored

TITLE = "Fact words and models"


def add_grid(report: Report, group: Group, units: Units, labels: dict[str, str]) -> list[str]:
    plan = group.plan
    if not (plan.vectors and group.windows_ms):
        return []
    section, results = report.section(TITLE), {}
    for name, label in labels.items():
        inputs = plan.vectors, plan.nuisance, group.windows_ms, group.groups
        try:
            results[name] = group.step(f"grid of {name}", inputs, partial(_calibrated, group, name))
        except AnalysisError as error:
            section.warning(f"The method {label} is left out. {error}")
    if not results:
        return []
    inputs = units.inputs, units.vectors, list(results)
    published = group.step(
        "published grid", inputs, lambda: _published(group, units, list(results))
    )
    calibrated = np.stack([result.scores for result in results.values()], axis=1)
    p = np.array([result.test.p for result in results.values()])
    factors = {
        "method": [labels[name] for name in results],
        "model": list(plan.vectors),
        "window": list(group.windows_ms),
    }
    as_published = group.job.cleaning.as_published
    scores = scored(published if as_published else calibrated)
    if not len(scores):
        raise AnalysisError("Nobody has enough epochs in every set of words.")
    kind = "the paper's own" if as_published else "the calibrated"
    section.text(
        f"The figures and ANOVAs use {kind} scores. The paper's score is not zero without an "
        "effect, since neighbouring words are alike in both EEG and model, and an ANOVA takes the "
        "words as fixed. So read them as descriptions: the calibrated test is the column p of the "
        "table of scores."
    )
    for number, name in enumerate(group.groups):
        caption = (
            f"Electrodes: {name}. Boxes span the participants' quartiles; the dot and its bar are "
            "the mean and its 95% confidence interval."
        )
        cells = scores[..., number].transpose(0, 3, 1, 2)
        arguments = cells, factors["window"], factors["method"], factors["model"], "RSA score ρ"
        section.figure(f"rsa-boxes-{name}", caption, draw_boxes, *arguments, folded=number > 0)
    axes = factors | {"electrodes": list(group.groups)}
    by_person = long_table(
        {"participant": [own.name for own in group.people]} | axes,
        published=published,
        calibrated=calibrated,
    )
    report.save_table("rsa-grid-participants", by_person)
    table = by_person.groupby(list(axes), sort=False).agg(
        published_mean=("published", "mean"),
        published_sd=("published", "std"),
        calibrated_mean=("calibrated", "mean"),
        calibrated_sd=("calibrated", "std"),
        n=("calibrated", "count"),
    )
    table["p"] = np.minimum(p.ravel() * len(results), 1)
    caption = "The table of scores. p is corrected for all of its rows."
    section.table("rsa-grid", caption, table.reset_index(), folded=True)
    if len(scores) > 1 and max(map(len, factors.values())) > 1:
        for name, caption, test in (
            (
                "anova",
                "ANOVAs, with Mauchly's test and the Greenhouse-Geisser correction.",
                repeated_anova,
            ),
            (
                "comparisons",
                "Pairwise comparisons, with Bonferroni's correction.",
                bonferroni_comparisons,
            ),
        ):
            tables = {g: test(scores[..., n], factors) for n, g in enumerate(group.groups)}
            table = pd.concat(tables, names=["electrodes"]).reset_index(level=0)
            section.table(name, caption, table, folded=True)
    return [
        f"Similarity was also scored within each set of {units.name}s for each window and group of "
        "electrodes, and described by repeated-measures ANOVAs (Greenhouse-Geisser corrected "
        "unless Mauchly's test was passed) with Bonferroni comparisons."
    ]


def _calibrated(group: Group, word_set: str) -> RsaResult:
    plan = group.plan
    windows_s = np.array(list(group.windows_ms.values())) / 1000
    patches = Patches.grid(
        group.bins.times_ms / 1000, windows_s.tolist(), list(group.groups.values())
    )
    return rsa_test(
        group.shared(slice(None)),
        plan.vectors.values(),
        patches,
        nuisance=plan.held(plan.nuisance),
        include=plan.words[word_set],
        connected=False,
        **group.shuffles,
    )


def _published(group: Group, units: Units, word_sets: list[str]) -> NDArray:
    """(n_people, n_sets, n_models, n_windows, n_groups)."""
    shape = len(units.vectors), len(group.windows_ms), len(group.groups)
    scores = np.full((len(group.people), len(word_sets), *shape), np.nan)
    known = np.isfinite(np.hstack(list(units.vectors.values()))).all(axis=1)
    for person, own in zip(group.people, scores, strict=True):
        rows, patterns, patches = units.patterns(person, list(group.groups))
        for name, cells in zip(word_sets, own, strict=True):
            inside = (units.table[name].to_numpy() & known)[rows]
            if inside.sum() >= MIN_ITEMS:
                models = [vectors[rows[inside]] for vectors in units.vectors.values()]
                cells[:] = rsa_patch_scores(patterns[inside], models, patches)
    return scores
