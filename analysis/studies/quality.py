"""The report's section on what was lost in recording and removed in cleaning."""

from typing import Any

import numpy as np
import pandas as pd

from ..audit import audit_table
from ..electrodes import MIN_PLACED
from ..report.builder import Report, Section
from ..report.scalp import ScalpRow, draw_scalp_rows
from ..report.wording import listed
from .cohort import Account, Cohort

N_COMPONENTS_SHOWN = 8
TRIAL_COLUMNS = ["trial", "text_id", "position", "condition", "dropped"]


def add_quality(report: Report, cohort: Cohort[Any]) -> None:
    section = report.section("Data quality")
    accounts = {name: record.account for name, record in cohort.records.items()}
    visits_by_note: dict[str, list[str]] = {}
    for name, own in accounts.items():
        for note in dict.fromkeys(
            [*own.removed.notes, *(w for a in own.audits for w in a.warnings)]
        ):
            visits_by_note.setdefault(note, []).append(name)
    notes = [(listed(names), note) for note, names in visits_by_note.items()]
    table = pd.DataFrame([{"visit": name, **_cleaning_row(own)} for name, own in accounts.items()])
    caption = "What cleaning removed. Overrule any of it in review.toml."
    section.table("cleaning", caption, table.dropna(axis=1, how="all"))
    if notes:
        table = pd.DataFrame(notes, columns=["visits", "warning"])
        section.table("warnings", "Warnings from the audit and from cleaning.", table)
    audits = {
        name + (f" part {number}" if len(own.audits) > 1 else ""): audit
        for name, own in accounts.items()
        for number, audit in enumerate(own.audits, 1)
    }
    if audits:
        section.table(
            "audit", "Loss, timing and noise of each recording.", audit_table(audits), True
        )
    _add_components(section, accounts)
    trials = pd.concat(
        own.trials.filter(TRIAL_COLUMNS).assign(visit=name) for name, own in accounts.items()
    )
    dropped = trials[trials["dropped"] != ""].set_index("visit").reset_index()
    section.table("dropped-epochs", "Every epoch that was dropped, and why.", dropped, True)


def _cleaning_row(account: Account) -> dict[str, Any]:
    removed, dropped = account.removed, account.trials["dropped"]
    reasons = dropped[dropped != ""].value_counts()

    def named(faults: dict[Any, str]) -> str | None:
        return ", ".join(f"{name} ({fault})" for name, fault in faults.items()) or None

    return {
        "kept_percent": round(100 * account.n_kept / len(dropped), 1),
        "epochs_dropped": ", ".join(f"{n} ({reason})" for reason, n in reasons.items()) or None,
        "epochs_repaired": removed.n_repaired_epochs or None,
        "electrodes_repaired": named(removed.repaired_channels),
        "electrodes_left_out": named(removed.dropped_channels),
        "components_removed": removed.components and named(removed.components.removed),
    }


def _add_components(section: Section, accounts: dict[str, Account]) -> None:
    """One figure for all visits: the removed components first, then the largest kept ones."""
    rows, table = [], []
    for name, account in accounts.items():
        if (found := account.removed.components) is None:
            continue
        numbers = range(1, len(found.maps) + 1)
        table += [
            (name, number, found.eye_correlation[number - 1], found.removed.get(number, ""))
            for number in numbers
        ]
        if len(found.positions_m) >= MIN_PLACED and np.isfinite(found.positions_m).all():
            shown = list(dict.fromkeys([*found.removed, *numbers]))[:N_COMPONENTS_SHOWN]
            labels = [f"{n} ×" if n in found.removed else str(n) for n in shown]
            maps = found.maps[np.array(shown) - 1]
            rows.append(ScalpRow(name, maps, labels=labels, positions_m=found.positions_m))
    if rows:
        caption = "ICA components by number: those removed (×), then the largest of the others."
        columns = [""] * N_COMPONENTS_SHOWN
        arguments = rows[0].positions_m, rows, columns, "Relative weight"
        section.figure("components", caption, draw_scalp_rows, *arguments, folded=True)
    if table:
        frame = pd.DataFrame(table, columns=["visit", "component", "eye_correlation", "removed"])
        section.table("components", "Each ICA component's correlation with the eyes.", frame, True)
