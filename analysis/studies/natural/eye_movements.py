"""The report's section on the eyes: scan paths, reading measures and the tracker's accuracy."""

import numpy as np
import pandas as pd
from scipy import stats

from ....stimuli.materials import WORD_ID
from ....stimuli.tasks import NORMAL, TASK_SPECIFIC
from ...gaze.listing import WORD_COLUMNS, fixation_listing, tidy
from ...gaze.measures import MEASURES
from ...gaze.recorded import MAX_LOST_PERCENT
from ...gaze.scan_paths import BOX
from ...report.builder import Report, Section
from ...report.findings import Finding, holm
from ...report.wording import counted, listed
from ..cohort import with_word_columns
from ..reading.group import Group
from .drawing import DrawnPage, draw_scan_paths, draw_validations
from .people import gaze_visits
from .visits import VisitGaze

TITLE = "Eye movements"
CONTRAST = f"{TASK_SPECIFIC} − {NORMAL}"
TASK_NAMES = {NORMAL: "normal reading", TASK_SPECIFIC: "task-specific reading"}
PAGES_A_TASK = 2
MAX_DRAWN_VISITS = 24
MIN_PEOPLE = 3
_UNITS = {"n_fixations": "a word", "pupil": "tracker's units", "skipped": "%"}


def add_eye_movements(report: Report, group: Group) -> list[str]:
    section = report.section(TITLE)
    visits = {
        (person, name): gaze
        for person in group.cohort.people
        for name, gaze, _ in gaze_visits(group, person)
    }
    by_name = {name: gaze for (_, name), gaze in visits.items()}
    _add_scan_paths(section, by_name)

    def joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
        names = ["participant", "visit"]
        table = pd.concat(tables, keys=list(visits), names=names).reset_index(names)
        return table.reset_index(drop=True)

    measures = joined([tidy(gaze.measures, WORD_COLUMNS) for gaze in visits.values()])
    tested = _add_measures(report, section, measures, group.settings.alpha)
    caption = "Each participant's measures for each word, with the word's own columns."
    section.table("reading-measures", caption, with_word_columns(measures, group.plan.words), True)
    report.save_table("fixations", joined([fixation_listing(own.paths) for own in visits.values()]))
    unread = measures[measures["n_fixations"].isna()].drop_duplicates(["visit", "viewing"])
    if len(unread):
        section.warning(
            f"Left out, because no word was fixated or over {MAX_LOST_PERCENT}% of the gaze was "
            f"lost: {counted(len(unread), 'sentence')} of {listed(unread['visit'].unique())}."
        )
    return [
        "The events were the fixations on words. Reading measures followed the usual definitions, "
        "with first-pass measures missing for words that were skipped at first.",
        *tested,
        *_add_validations(report, section, by_name),
    ]


def _add_scan_paths(section: Section, visits: dict[str, VisitGaze]) -> None:
    legend = (
        "A dot's area is the fixation's duration. Orange marks a regression, and grey a fixation "
        "on no word. Gaze is drawn as recorded, before any drift is taken out."
    )
    first = next(iter(visits))
    if pages := _pages(first, visits[first], PAGES_A_TASK):
        section.figure("scan-paths", f"Scan paths of {first}. {legend}", draw_scan_paths, pages)
    others = list(visits.items())[1:MAX_DRAWN_VISITS]
    if pages := [page for name, gaze in others for page in _pages(name, gaze, 1)[-1:]]:
        caption = "A scan path of each other participant."
        section.figure("scan-paths-others", caption, draw_scan_paths, pages, folded=True)


def _pages(name: str, gaze: VisitGaze, n_a_task: int) -> list[DrawnPage]:
    """Evenly spread over the visit, so that they are not picked for their looks."""
    words, fixations = gaze.measures, gaze.paths.fixations
    drawable = words[words["n_fixations"].notna() & words[BOX].notna().all(axis=1)]
    pages = []
    for task, own in drawable.groupby("task"):
        viewings = own["viewing"].unique()
        for index in np.unique((np.arange(n_a_task) + 0.5) * len(viewings) // n_a_task):
            shown = own[own["viewing"] == viewings[int(index)]]
            title = f"{name}, {TASK_NAMES[str(task)]}, {shown[WORD_ID[0]].iloc[0]}"
            looks = fixations[fixations["viewing"] == viewings[int(index)]]
            pages.append((title, shown[["word", *BOX]], looks))
    return pages


def _add_measures(
    report: Report, section: Section, measures: pd.DataFrame, alpha: float
) -> list[str]:
    values = measures[list(MEASURES)].astype(float)
    values["skipped"] *= 100
    means = values.groupby([measures["task"], measures["participant"]]).mean()
    means = means.dropna(axis=1, how="all")
    table = means.groupby("task").mean().T
    table.insert(0, "measure", [f"{MEASURES[n]} ({_UNITS.get(n, 'ms')})" for n in table.index])
    caption = "The mean of the participants' means."
    differences = pd.DataFrame()
    if NORMAL in table and TASK_SPECIFIC in table:
        differences = (means.loc[TASK_SPECIFIC] - means.loc[NORMAL]).dropna(how="all")
    if len(differences) < MIN_PEOPLE:
        section.table("reading-measures-by-task", caption, table)
        return []
    test = stats.ttest_1samp(differences, 0, nan_policy="omit")
    table = table.assign(difference=differences.mean(), t=test.statistic, p=holm(test.pvalue))
    caption += " The tasks are compared by paired t-tests; p is corrected for the measures (Holm)."
    section.table("reading-measures-by-task", caption, table)
    best = str(table["t"].abs().fillna(0).idxmax())
    report.findings.append(
        Finding(
            "gaze",
            CONTRAST,
            bool(table["p"].min() < alpha),
            float(table["p"].min()),
            peak_channel=best,
            peak_value=float(table.loc[best, "difference"]),
            unit=_UNITS.get(best, "ms"),
            n=len(differences),
            test="paired t-tests, corrected for the measures",
            title="The eyes move differently in the two tasks",
            section=TITLE,
        )
    )
    return ["The tasks' reading measures were compared by paired t-tests, with Holm's correction."]


def _add_validations(report: Report, section: Section, visits: dict[str, VisitGaze]) -> list[str]:
    validated = {name: gaze.validations for name, gaze in visits.items() if gaze.validations}
    if not validated:
        return []
    columns = ["mean_deg", "max_deg", "n_untracked", "passed"]
    rows = [
        (name, number, *(fields[column] for column in columns))
        for name, own in validated.items()
        for number, fields in enumerate(own, start=1)
    ]
    table = pd.DataFrame(rows, columns=["visit", "validation", *columns])
    table = table.astype({"mean_deg": float, "max_deg": float})
    summary = (
        f"In {counted(len(table), 'nine-point validation')}, the gaze lay "
        f"{table['mean_deg'].mean():.2f}° from the targets on average."
    )
    if failed := list(table["visit"][~table["passed"]].unique()):
        report.warnings.append(f"The eye tracker failed a validation of {listed(failed)}.")
    caption = f"{summary} Crosses are the targets and dots the gaze, in orange where it failed."
    section.figure("validation", caption, draw_validations, validated)
    section.table("validation", "The error of each validation, in degrees.", table, folded=True)
    return [summary]
