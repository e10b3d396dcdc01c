"""The effects of words' properties, such as surprisal: regression ERPs and their tests."""

import numpy as np
import pandas as pd

from ...errors import AnalysisError
from ...report.builder import Report
from ...report.findings import Finding
from ...report.scalp import ScalpRow
from ...report.wording import listed
from ...stats.word_effects import WordEffect, word_effect_test
from .drawing import Wave, show_maps, show_waves
from .group import Group

TITLE = "Word properties"
TEST = "TFCE over time and electrodes, words shuffled"


def word_effect(group: Group, column: str, covariates: list[str]) -> WordEffect:
    def compute() -> WordEffect:
        return word_effect_test(
            group.shared(group.tested),
            group.plan.values([column]),
            group.adjacency,
            covariates=group.plan.held(covariates),
            neighbours=group.n_overlapping,
            **group.shuffles,
        )

    return group.step(f"effect of {column}", covariates, compute)


def add_properties(report: Report, group: Group) -> list[str]:
    plan, alpha = group.plan, group.settings.alpha
    section = report.section(TITLE)
    values = pd.DataFrame(plan.values(plan.predictors), columns=plan.predictors)
    continuous = [own.slopes_uv for own in group.people if own.slopes_uv is not None]
    findings, waves, rows, tables = [], [], [], []
    for number, name in enumerate(plan.predictors):
        # Holding constant what only target words have would throw all the other words away.
        n_known = values.count()
        others = [other for other in values if other != name and 2 * n_known[other] > n_known[name]]
        try:
            effect = word_effect(group, name, others)
        except AnalysisError as error:
            section.warning(f"{name} was not tested. {error}")
            continue
        spread, significant = values[name].std(), effect.test.p < alpha
        slopes_uv = spread * effect.slopes[np.isfinite(effect.slopes).all(axis=(1, 2))]
        mean_uv = slopes_uv.mean(axis=0)
        findings.append(
            Finding.of_map(
                "regression",
                name,
                effect.test.p,
                mean_uv,
                group.tested_ms,
                alpha,
                group.channels,
                unit="µV per SD",
                n=group.n,
                test=TEST,
                title=f"The EEG follows {name}",
                section=TITLE,
            )
        )
        rows.append(ScalpRow(name, mean_uv, significant))
        if continuous:
            curves_uv = spread * np.array([own[number] for own in continuous])
            curves_uv = curves_uv[np.isfinite(curves_uv).all(axis=(1, 2))]
        else:
            curves_uv = np.full((len(slopes_uv), *group.people[0].binned_uv.shape[1:]), np.nan)
            curves_uv[:, :, group.tested] = slopes_uv.transpose(0, 2, 1)
        if len(curves_uv):
            waves.append(Wave(name, curves_uv, group.over_epoch(significant)))
            index = pd.MultiIndex.from_product(
                [[name], group.bins.times_ms], names=["predictor", "time_ms"]
            )
            tables.append(pd.DataFrame(curves_uv.mean(axis=0).T, index, group.channels))
    report.findings += findings
    if not waves:
        return []
    overlap = "corrected for the overlap of neighbouring words" if continuous else "from the epochs"
    caption = (
        f"Regression ERPs, {overlap}: the change in the EEG for one standard deviation of each "
        "property, the others held constant. Bars mark significant times."
    )
    show_waves(section, group, "regression", caption, waves, "µV per SD", findings)
    caption = "The slopes that were tested. Dots mark significant electrodes."
    show_maps(section, group, "regression-maps", caption, rows, group.tested_ms, "µV per SD")
    report.save_table("regression", pd.concat(tables).reset_index(allow_duplicates=True))
    neighbours = f", and the {group.n_overlapping} word(s) on each side" * bool(group.n_overlapping)
    return [
        f"Regression ERPs for {listed(wave.label for wave in waves)} were estimated together "
        + ("on the continuous EEG, which corrects for overlap" if continuous else "on the epochs")
        + f"; each was tested two-tailed on the epochs, holding constant the others{neighbours}."
    ]
