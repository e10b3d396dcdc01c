"""The names analysis in the report: the paper's figures 3 to 5, its peaks and its findings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import mne
import numpy as np

from ...electrodes import positions_m
from ...report.builder import Report, Section
from ...report.curves import Curve, Panel, draw_curves
from ...report.findings import Finding, corrected_together
from ...report.scalp import ScalpRow, draw_scalp_rows
from ...report.wording import listed, span_text
from ...settings import AnalysisSettings
from .group import ALL, Effect, difference_label
from .items import BASELINES, CELLS
from .tables import Result, participant_table, peak_table, point_table

UNIT = "Spearman r"
SCORES = {
    "published": "As published: name length removed",
    "controlled": "Familiarity and category removed too",
}
OVERALL = "Encoding of names"


@dataclass(frozen=True)
class NamesReport:
    report: Report
    results: Sequence[Result]
    """Over time and then, if there is one, in the searchlight."""
    models: Sequence[str]
    info: mne.Info
    settings: AnalysisSettings

    def add(self) -> None:
        self._add_overall()
        for model in self.models:
            section = self.report.section(f"By kind of name: {model}")
            section.text("Only the names of one kind are scored, and all names train the model.")
            self._add_figures(section, f"kinds {model}", [(model, cell, cell) for cell in CELLS])
        self._add_tables()
        self._add_findings()

    @property
    def _compared(self) -> list[str]:
        return [*self.models, *(difference_label(self.models[0], own) for own in self.models[1:])]

    def _add_overall(self) -> None:
        section = self.report.section(OVERALL)
        section.text(
            "Each name's EEG is predicted from the other names', weighted by how alike the model "
            "finds the texts about them, and compared with its real EEG. Personal names are "
            "described by interviews and famous ones by an encyclopedia, so knowing only which is "
            "which, or whether it is a person or a place, already raises the published score. The "
            "second score has those differences removed, and the test asks whether a model knows "
            "more than that."
        )
        labels = [*self._compared, *BASELINES]
        self._add_figures(section, "models", [(label, ALL, label) for label in labels])
        if len(self.results) == 1 and self.settings.searchlight:
            section.warning(
                "There is no searchlight: it needs every electrode's position, and a whole window "
                "within test_ms."
            )

    def _add_figures(
        self, section: Section, name: str, lines: Sequence[tuple[str, str, str]]
    ) -> None:
        """`lines` are a model, a set of names and a label."""
        for result in self.results:
            effects = {
                label: effect
                for model, names, label in lines
                if (effect := result.find(model, names))
            }
            if result.is_searchlight:
                self._add_maps(section, name, result, effects)
                continue
            panels = [
                Panel(title, [self._curve(result, *line, score) for line in effects.items()])
                for score, title in SCORES.items()
            ]
            caption = (
                "Encoding over all electrodes: the mean of the participants and its standard "
                f"error. Bars mark p < {self.settings.alpha:g} by item permutation, corrected over "
                f"{span_text(self.settings.test_ms)}."
            )
            times_ms = result.view.times_ms
            section.figure(f"{name} over time", caption, draw_curves, times_ms, panels, UNIT, 2)

    def _curve(self, result: Result, label: str, effect: Effect, score: str) -> Curve:
        marks = result.over_windows(effect.test.p < self.settings.alpha, False)[:, 0]
        curve = Curve.of(label, getattr(effect, score)[:, :, 0], marks)
        return replace(curve, error=None) if label in BASELINES else curve

    def _add_maps(
        self, section: Section, name: str, result: Result, effects: dict[str, Effect]
    ) -> None:
        half_ms = self.settings.searchlight_ms / 2
        spans_ms = np.rint(result.view.times_ms[:, None] + [-half_ms, half_ms]).astype(int)
        columns = [f"{start}–{end} ms" for start, end in spans_ms]
        for score, title in SCORES.items():
            rows = [
                ScalpRow(
                    label.replace(" > ", " − "),
                    getattr(effect, score).mean(axis=0),
                    effect.test.p < self.settings.alpha,
                )
                for label, effect in effects.items()
            ]
            caption = (
                f"The searchlight. {title}. Dots mark p < {self.settings.alpha:g} by item "
                "permutation, corrected over electrodes and time."
            )
            arguments = positions_m(self.info), rows, columns, UNIT
            folded = score == "controlled" and name != "models"
            file = f"{name} searchlight {score}"
            section.figure(file, caption, draw_scalp_rows, *arguments, folded=folded)

    def _add_tables(self) -> None:
        section, alpha = self.report.section("Peaks"), self.settings.alpha
        peaks = peak_table(self.results, self.info, alpha)
        caption = (
            "The peak of each effect and the significant span around it, by item permutation. "
            "Each p is corrected over its own times and electrodes, not over the table's rows."
        )
        main = peaks["names"].isin([ALL, *CELLS])
        section.table("peaks", caption, peaks[main])
        section.table("peaks of halves", "By familiarity and by category.", peaks[~main], True)
        if len(flips := peak_table(self.results, self.info, alpha, sign_flips=True)):
            caption = (
                "The paper's own test, by sign flips of the published score. It finds effects too "
                "often when participants share names, so it is given for comparison only."
            )
            section.table("peaks by sign flips", caption, flips, folded=True)
        for result in self.results:
            name = "searchlight" if result.is_searchlight else "over time"
            self.report.save_table(f"encoding {name}", point_table(result, self.info))
        self.report.save_table("encoding by participant", participant_table(self.results[0], [ALL]))

    def _add_findings(self) -> None:
        findings = []
        for label in self._compared:
            for result in self.results:
                effect, tested = result.find(label, ALL), result.view.tested
                assert effect
                first, _, second = label.partition(" > ")
                what = "predicts the EEG of names" + (f" better than {second}" if second else "")
                findings.append(
                    Finding.of_map(
                        "searchlight" if result.is_searchlight else "encoding",
                        label,
                        effect.test.p,
                        effect.controlled.mean(axis=0)[tested],
                        result.view.times_ms[tested],
                        self.settings.alpha,
                        self.info["ch_names"] if result.is_searchlight else (),
                        unit="r",
                        n=len(effect.people),
                        test="item permutation, TFCE",
                        title=f"{first} {what}" + " (searchlight)" * result.is_searchlight,
                        section=OVERALL,
                    )
                )
        self.report.findings += corrected_together(findings, self.settings.alpha)
        if len(findings) >= self.settings.alpha * self.settings.n_permutations:
            self.report.warnings.append(
                f"With {len(findings)} findings, none can be significant on so few permutations. "
                "Raise n_permutations in [analysis]."
            )
        self.report.summary = (
            "Each finding holds name length, familiarity and category constant, and is corrected "
            "for all the times and electrodes searched and for the other findings."
        )

    def methods(self) -> list[str]:
        settings = self.settings
        searchlight = (
            f", and in a searchlight with a radius of {settings.searchlight_radius_mm:g} mm and a "
            f"width of {settings.searchlight_ms:g} ms"
        ) * (len(self.results) > 1)
        return [
            "Each participant's epochs were averaged for each name.",
            f"Each name got a vector from {listed(self.models)}: the mean over passages of at "
            "least 20 words, from the participant's interview or an encyclopedia page, of the "
            "mean of the passage's content words.",
            "Leave-two-out similarity encoding was scored by Spearman correlation over all "
            f"electrodes at each sample{searchlight}. The intercept and name length were fitted "
            "on each fold's training names. The controlled score fitted familiarity and category "
            "as well, and left one name out at a time.",
            f"The covariance of predicted and real EEG was tested one-tailed over "
            f"{span_text(settings.test_ms)} with threshold-free cluster enhancement (step 0.2), "
            f"against {settings.n_permutations:,} permutations of the names within familiarity and "
            "category: famous names alike for all participants, personal names for each alone.",
            f"Findings were corrected together by Holm's method (α = {settings.alpha:g}).",
        ]
