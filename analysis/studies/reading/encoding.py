"""How well the main model's vectors predict the EEG of words that the regression never saw."""

import numpy as np

from ...encoding.calibrated import ridge_test
from ...errors import AnalysisError
from ...report.builder import Report
from ...report.curves import Curve, Panel, draw_curves
from ...report.findings import Finding
from ...report.scalp import ScalpRow
from ...report.wording import listed
from ...stats.patches import Patches
from ...stats.tfce import TfceResult
from .drawing import echoes, show_maps
from .group import Group
from .similarity import TIME_WINDOW_S, long_table

TITLE = "Encoding"


def add_encoding(report: Report, group: Group) -> list[str]:
    plan, alpha = group.plan, group.settings.alpha
    if not (plan.vectors and group.settings.encoding):
        return []
    section = report.section(TITLE)
    label, vectors = next(iter(plan.vectors.items()))
    scores = np.array([own.ridge_r for own in group.people if own.ridge_r is not None])
    if not len(scores):
        raise AnalysisError("Nobody has enough words with both EEG and vectors.")
    patches = Patches.over_time(group.tested_ms / 1000, len(group.channels), TIME_WINDOW_S)

    def compute() -> TfceResult:
        shared, held = group.shared(group.tested), plan.held(plan.nuisance)
        return ridge_test(shared, vectors, patches, baseline=held, **group.shuffles)

    test = group.step("encoding", (vectors, plan.nuisance), compute)
    p = test.p[:, 0]
    full, baseline = scores[:, 0], scores[:, 1]
    gain = (full - baseline)[..., group.tested].mean(axis=0)
    by_window = np.array([gain[:, window].mean() for window in patches.windows])
    nuisance = listed(plan.nuisance)
    beyond = f" beyond {nuisance}" * bool(nuisance)
    report.findings.append(
        Finding.of_map(
            "encoding",
            label,
            p,
            by_window,
            1000 * patches.times_s,
            alpha,
            strength=test.t,
            unit="gain in r",
            n=group.n,
            test="TFCE over time, words shuffled",
            title=f"{label} predicts the EEG{beyond}",
            section=TITLE,
        )
    )
    marks = np.zeros(len(group.bins.times_ms), bool)
    for window, significant in zip(patches.windows, p < alpha, strict=True):
        marks[group.tested][window] = significant
    panels = [Panel("Prediction", [Curve.of(f"With {label}", full.mean(axis=1), marks)])]
    if nuisance:
        alone = Curve(f"{nuisance.capitalize()} alone", baseline.mean(axis=(0, 1)), faint=True)
        panels = [
            Panel("Prediction", [Curve.of(f"With {label}", full.mean(axis=1)), alone]),
            Panel("Gain", [Curve.of("Gain", (full - baseline).mean(axis=1), marks)]),
        ]
    caption = (
        "The correlation of predicted with real EEG for held-out items, averaged over electrodes. "
        f"Bars mark significant times.{echoes(group)}"
    )
    section.figure("encoding", caption, draw_curves, group.bins.times_ms, panels, "Correlation r")
    caption = f"What {label} adds at each electrode."
    show_maps(
        section,
        group,
        "encoding-maps",
        caption,
        [ScalpRow("", gain.T)],
        group.tested_ms,
        "Gain in r",
    )
    axes = {"electrode": group.channels, "time_ms": group.bins.times_ms}
    report.save_table(
        "encoding", long_table(axes, r=full.mean(axis=0), baseline_r=baseline.mean(axis=0))
    )
    return [
        f"Ridge regression predicted the EEG from the vectors of {label} in up to five folds that "
        "kept texts and the variants of an item apart, with the penalty chosen on the training "
        f"folds; its prediction{beyond} was tested one-tailed, at a fixed penalty."
    ]
