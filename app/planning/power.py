"""Power against the number of participants, as a table and a page."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats
from tqdm import tqdm

from ...analysis.errors import AnalysisError
from ...analysis.report.builder import Report
from ...analysis.report.curves import legend_above, panel_grid
from ...analysis.report.style import MUTED, colour
from ...analysis.stats.power import N_STUDIES, Pool, power_curve
from ...analysis.threads import one_thread
from ..errors import StudyError
from ..study.folder import Study
from .questions import Effects, Question, questions
from .readers import KEPT_SHARE, SimulatedLab

N_READERS = 8
N_SIZES = 12
N_FINDINGS = 10
"""About how many findings a report corrects for one another."""
GOAL = 0.8


def plan_power(
    study: Study, effects: Effects, max_participants: int, spread: float, seed: int
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each test and group size, and the reasons why any test could not be planned."""
    with one_thread():
        pools, problems = simulate_pools(SimulatedLab(study, seed), effects, spread)
    if not pools:
        raise StudyError(" ".join(["No test can be planned for this study.", *problems]))
    sizes = sorted(
        {round(size) for size in np.linspace(2**0.5, max_participants**0.5, N_SIZES) ** 2}
    )
    alpha, frames = study.settings.analysis.alpha, []
    for label, pool in tqdm(pools.items(), "Power", unit="test", disable=None):
        alone, among = power_curve(pool, sizes, [alpha, alpha / N_FINDINGS], seed)
        columns = {"participants": sizes, "power": alone, "power_among_10_findings": among}
        frames.append(pd.DataFrame({"test": label, **columns}))
    return pd.concat(frames, ignore_index=True), problems


def simulate_pools(
    lab: SimulatedLab, effects: Effects, spread: float
) -> tuple[dict[str, Pool], list[str]]:
    quantiles = stats.zscore(stats.norm.ppf((np.arange(N_READERS) + 0.5) / N_READERS))
    asked: list[Question] = []
    noise, gain, problems = {}, {}, {}
    for number in tqdm(range(N_READERS), "Simulating", unit="reader", disable=None):
        reader = lab.reader(number)
        asked = asked or list(questions(reader, effects))
        noise_uv = reader.noise_uv()
        for question in asked:
            size = question.size * (1 + spread * quantiles[number])
            effect_uv = reader.effect_uv(size, question.n400(reader) if question.n400 else None)
            try:
                without = question.statistic(reader, noise_uv)
                # A pattern is as good with its sign turned, and the two cancel each other's luck.
                for sign in (1,) if question.n400 else (1, -1):
                    with_effect = question.statistic(reader, noise_uv + sign * effect_uv)
                    gain.setdefault(question.label, []).append(with_effect - without)
                noise.setdefault(question.label, []).append(without)
            except AnalysisError as error:
                problems[question.label] = f"{question.label}: {error}"
    pools = {
        own.label: Pool(
            np.array(noise[own.label], np.float32),
            np.array(gain[own.label], np.float32),
            own.adjacency,
            tail=0 if own.n400 else 1,
            sign_flips=own.sign_flips,
        )
        for own in asked
        if own.label not in problems
    }
    return pools, list(problems.values())


def verdicts(table: pd.DataFrame) -> list[str]:
    """A sentence for each test."""

    def needed(rows: pd.DataFrame, column: str) -> str:
        power, sizes = (
            np.maximum.accumulate(rows[column].to_numpy()),
            rows["participants"].to_numpy(),
        )
        if power[-1] < GOAL:
            return f"more than {sizes[-1]}"
        last = int(np.argmax(power >= GOAL))
        around = slice(max(last - 1, 0), last + 1)
        return f"{np.ceil(np.interp(GOAL, power[around], sizes[around])):.0f}"

    return [
        f"{test}: {needed(rows, 'power')} participants for {GOAL:.0%} power, or "
        f"{needed(rows, 'power_among_10_findings')} as one of {N_FINDINGS} findings."
        for test, rows in table.groupby("test", sort=False)
    ]


def write_power(study: Study, table: pd.DataFrame, problems: Sequence[str], spread: float) -> Path:
    banner = "These figures come from a simulated reader. Check the effect sizes against a pilot."
    report = Report(study.results_dir / "power", f"Power: {study.settings.title}", banner)
    report.summary, report.warnings = " ".join(verdicts(table)), list(problems)
    section = report.section("Power")
    caption = (
        f"The share of {N_STUDIES} simulated studies in which the test finds its effect. Solid: "
        f"tested alone at α = {study.settings.analysis.alpha:g}. Dashed: at a tenth of that, as "
        f"when a report corrects {N_FINDINGS} findings for one another."
    )
    section.figure("power", caption, draw_power, table)
    section.text(
        f"The readers saw this study's own schedule on its cap, and kept {KEPT_SHARE:.0%} of their "
        "epochs. Each effect peaks at 400 ms, its size is that at the best electrode, and it "
        f"varies between people with a standard deviation of {spread:.0%} of that size."
    )
    section.table("power", "Power for each test and number of participants.", table, folded=True)
    return report.write()


def draw_power(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panel_grid(1, 1, 3.6, top_in=0.4)
    axes.axhline(100 * GOAL, color=MUTED, linewidth=0.5)
    for order, (test, rows) in enumerate(table.groupby("test", sort=False)):
        sizes, shade = rows["participants"], colour(order)
        axes.plot(
            sizes, 100 * rows["power"], "o-", color=shade, markersize=3, label=f"\u200b{test}"
        )
        axes.plot(sizes, 100 * rows["power_among_10_findings"], "--", color=shade, linewidth=1)
    axes.set(xlabel="Participants", ylabel="Power (%)", ylim=(0, 103), xlim=(0, None))
    axes.locator_params("x", integer=True, steps=[1, 2, 5, 10])
    axes.set_yticks(range(0, 101, 20))
    legend_above(figure, axes)
    return figure
