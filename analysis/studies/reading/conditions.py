"""The report's section on the conditions."""

from functools import partial
from itertools import combinations

import pandas as pd

from ...errors import AnalysisError
from ...report.builder import Report, Section
from ...report.findings import Finding
from ...report.scalp import ScalpRow
from ...report.wording import listed, span_text
from .contrasts import Contrast, compare_conditions
from .drawing import Wave, error_band, show_maps, show_waves
from .group import Group

TITLE = "Conditions"
MAX_UNDECLARED = 4


def declared_pairs(group: Group) -> list[tuple[str, str]]:
    """The contrasts of the settings, in the data's own spelling."""
    names = {name.casefold(): name for name in _all_conditions(group)}
    names |= {name: name for name in _all_conditions(group)}

    def spelled(typed: str) -> str:
        if found := names.get(typed, names.get(typed.strip().casefold())):
            return found
        present = listed(dict.fromkeys(names.values()))
        raise AnalysisError(
            f"[analysis] contrasts names '{typed}', but "
            + (
                f"the kept epochs' conditions are {present}."
                if present
                else "there are no conditions."
            )
        )

    return [(spelled(first), spelled(second)) for first, second in group.settings.contrasts]


def add_conditions(report: Report, group: Group) -> list[str]:
    conditions = _all_conditions(group)
    if len(conditions) < 2:
        return []
    section, alpha = report.section(TITLE), group.settings.alpha
    shown = [c for c in conditions if any(("compared", c) in own.erps_uv for own in group.people)]
    pairs = declared_pairs(group)
    if not pairs and len(conditions) <= MAX_UNDECLARED:
        pairs = list(combinations(conditions, 2))
    elif not pairs:
        section.warning(
            f"There are {len(conditions)} conditions. Name pairs in [analysis] contrasts."
        )
    contrasts = []
    for pair in pairs:
        inputs = group.settings.windows_ms, group.settings.channel_groups
        try:
            contrasts.append(
                group.step(
                    f"contrast {len(contrasts)}",
                    (pair, inputs),
                    partial(compare_conditions, group, *pair),
                )
            )
        except AnalysisError as error:
            section.warning(str(error))
    for contrast in contrasts:
        _add_findings(report, section, group, contrast)
    marks = {c.first: group.over_epoch(c.test.p < alpha) for c in contrasts if len(contrasts) == 1}
    if shown:
        waves = [
            Wave(name, group.responses_uv(("compared", name)), marks.get(name)) for name in shown
        ]
        which = " to the target words" * (group.plan.targets is not None)
        bars = " Bars mark the times at which the conditions differ." * bool(marks)
        caption = f"The mean response{which} in each condition. {error_band(group)}{bars}"
        maps = [finding for finding in report.findings if finding.analysis == "erp"]
        show_waves(section, group, "conditions", caption, waves, "Amplitude (µV)", maps)
    rows = [ScalpRow(c.label, c.difference_uv, c.test.p < alpha) for c in contrasts]
    caption = "The differences. Dots mark significant electrodes, corrected over time and scalp."
    show_maps(section, group, "condition-maps", caption, rows, group.tested_ms, "µV")
    if contrasts:
        table = pd.concat([c.windows.assign(contrast=c.label) for c in contrasts])
        caption = "Each window's mean, by t-test; p is corrected for the groups of electrodes."
        section.table("contrasts", caption, table.set_index("contrast").reset_index())
    counts = [own.trials["compared"].value_counts().rename(own.name) for own in group.people]
    table = pd.DataFrame(counts).reindex(columns=conditions).fillna(0).astype(int)
    table.insert(0, "participant", table.index, allow_duplicates=True)
    section.table("trials-per-condition", "The trials kept in each condition.", table, folded=True)
    if not contrasts:
        return []
    windows = listed(f"{name} ({span_text(span)})" for name, span in group.windows_ms.items())
    return [
        f"Conditions ({listed(c.label for c in contrasts)}) were compared "
        f"{listed(sorted({c.design for c in contrasts}))} by two-tailed permutation tests, and by "
        f"t-tests of the mean amplitude in the windows {windows}; items were treated as fixed."
    ]


def _all_conditions(group: Group) -> list[str]:
    return sorted({name for own in group.people for name in own.trials["compared"].unique()} - {""})


def _add_findings(report: Report, section: Section, group: Group, contrast: Contrast) -> None:
    alpha, label = group.settings.alpha, contrast.label
    shared = {"unit": "µV", "n": contrast.n, "section": TITLE}
    if contrast.design == "within participants" and 2 / 2**contrast.n >= alpha:
        section.warning(
            f"With {contrast.n} participants, the permutation test of {label} cannot give a p "
            f"below {2 / 2**contrast.n:.3g}, however large the effect."
        )
    report.findings.append(
        Finding.of_map(
            "erp",
            label,
            contrast.test.p,
            contrast.difference_uv,
            group.tested_ms,
            alpha,
            group.channels,
            test=f"TFCE over time and electrodes, {contrast.design}",
            title=f"{label}, at any time",
            **shared,
        )
    )
    for window, tests in contrast.windows.dropna(subset="p").groupby("window", sort=False):
        best = tests.loc[tests["p_uncorrected"].idxmin()]
        start_ms, end_ms = group.settings.windows_ms[str(window)]
        report.findings.append(
            Finding(
                "erp_window",
                f"{label}, {window}",
                bool(best["p"] < alpha),
                best["p"],
                max(start_ms, group.times_ms[0]),
                min(end_ms, 2 * group.times_ms[-1] - group.times_ms[-2]),
                peak_channel=best["electrodes"],
                peak_value=best["difference_uv"],
                test=f"t-test {contrast.design}, corrected for the groups of electrodes",
                title=f"{label}, {window} window",
                **shared,
            )
        )
