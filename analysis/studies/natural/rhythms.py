"""The report's section on the five frequency bands: by task, and against the language model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ....stimuli.materials import WORD_ID
from ....stimuli.tasks import NORMAL, TASK_SPECIFIC
from ...encoding.calibrated import ridge_test
from ...gaze.bands import BANDS_HZ, decibels
from ...gaze.readers import NaturalReader
from ...report.builder import Report, Section
from ...report.findings import Finding
from ...report.scalp import ScalpRow, draw_scalp_rows
from ...report.wording import listed
from ...rsa.calibrated import rsa_test
from ...stats.patches import Patches
from ...stats.shared_words import SharedWords
from ...stats.tfce import tfce_test
from ..reading.group import Group
from ..reading.similarity import scored
from .eye_movements import CONTRAST, MIN_PEOPLE
from .people import natural_readers

TITLE = "Frequency bands"
FILE_VERSION = 1
LABELS = [f"{name} {low:g}–{high:g} Hz" for name, (low, high) in BANDS_HZ.items()]


def add_rhythms(report: Report, group: Group) -> list[str]:
    section = report.section(TITLE)
    readers = natural_readers(group)
    low_pass_hz = group.cohort.info["lowpass"]
    if cut := [name for name, (_, high_hz) in BANDS_HZ.items() if high_hz > low_pass_hz]:
        section.warning(
            f"The low-pass filter at {low_pass_hz:g} Hz cuts into {listed(cut)}. "
            "Set low_pass_hz = 45 in [cleaning]."
        )
    for reader in readers:
        _save(report, reader, group.channels)
    table = pd.DataFrame({"band": LABELS})
    for task in (NORMAL, TASK_SPECIFIC):
        if means := [own for reader in readers if (own := _mean_db(reader, task)) is not None]:
            table[f"{task}_uv"] = 10 ** (np.mean(means, axis=(0, 2)) / 20)
    caption = (
        "The geometric mean amplitude during fixations. The folder bands has each participant's "
        "values for every word and electrode."
    )
    section.table("bands", caption, table)
    return [
        "Band features were the mean Hilbert amplitudes during a word's fixations in "
        f"{listed(LABELS)}.",
        *_compare_tasks(report, section, group, readers),
        *_compare_with_model(report, section, group, readers),
    ]


def _save(report: Report, reader: NaturalReader, channels: list[str]) -> None:
    np.savez(
        report.new_file("bands", f"sub-{reader.participant}", ".npz"),
        version=FILE_VERSION,
        amplitude_uv=reader.bands_uv,
        bands=list(BANDS_HZ),
        channels=channels,
        allow_pickle=False,
        **{name: np.array(reader.words[name].tolist()) for name in (*WORD_ID, "viewing", "task")},
    )


def _decibels(reader: NaturalReader) -> tuple[NDArray, pd.DataFrame]:
    """(n_words, 5, n_channels) of the words that have features, and those words."""
    known = np.isfinite(reader.bands_uv[:, 0, 0])
    return decibels(reader.bands_uv[known]), reader.words[known]


def _mean_db(reader: NaturalReader, task: str) -> NDArray | None:
    values_db, words = _decibels(reader)
    inside = words["task"].eq(task).to_numpy()
    return values_db[inside].mean(axis=0) if inside.any() else None


def _compare_tasks(
    report: Report, section: Section, group: Group, readers: Sequence[NaturalReader]
) -> list[str]:
    """Tasks come in blocks, so within one person they cannot be told from the passing of time."""
    pairs = [(_mean_db(reader, TASK_SPECIFIC), _mean_db(reader, NORMAL)) for reader in readers]
    changes_db = np.array([a - b for a, b in pairs if a is not None and b is not None])
    if not len(changes_db):
        return []
    mean_db, significant = changes_db.mean(axis=0), None
    caption = "Task-specific less normal reading."
    if len(changes_db) >= MIN_PEOPLE:
        p = tfce_test(changes_db, group.adjacency, **group.shuffles, tail=0).p
        significant = p < group.settings.alpha
        caption += " Dots mark significant electrodes, corrected over bands and scalp."
        band, channel = np.unravel_index(np.where(p == p.min(), abs(mean_db), -1).argmax(), p.shape)
        where = f"{list(BANDS_HZ)[band]}, {group.channels[channel]}"
        details = {"peak_channel": where, "peak_value": float(mean_db[band, channel]), "unit": "dB"}
        details |= {"n": len(changes_db), "test": "TFCE over bands and electrodes"}
        title = "The bands differ between the two tasks"
        report.findings.append(_finding(group, "bands", CONTRAST, p, title, details))
    if group.positions_m is not None:
        rows = [ScalpRow("", mean_db, significant)]
        section.figure("band-maps", caption, draw_scalp_rows, group.positions_m, rows, LABELS, "dB")
    tested = "They were compared between the tasks by flipping participants' signs (TFCE)."
    return [tested] * (significant is not None)


def _compare_with_model(
    report: Report, section: Section, group: Group, readers: Sequence[NaturalReader]
) -> list[str]:
    """The tests of the potentials, with the five bands in the place of times."""
    plan = group.plan
    if not plan.vectors:
        return []
    label, vectors = next(iter(plan.vectors.items()))

    def compute() -> pd.DataFrame:
        own = [(values.swapaxes(1, 2), words) for values, words in map(_decibels, readers)]
        study, held = SharedWords(plan.words, own), plan.held(plan.nuisance)
        patches = Patches.over_time(np.arange(len(BANDS_HZ)), len(group.channels))
        rsa = rsa_test(study, [vectors], patches, nuisance=held, connected=False, **group.shuffles)
        table = pd.DataFrame({"band": LABELS, "rho": scored(rsa.scores)[:, 0, :, 0].mean(axis=0)})
        table["rsa_p"] = rsa.test.p[0, :, 0]
        if group.settings.encoding:
            items = plan.words["item"]
            test = ridge_test(
                study, vectors, patches, groups=items, baseline=held, **group.shuffles
            )
            table["encoding_t"], table["encoding_p"] = test.t.ravel(), test.p.ravel()
        return table

    table = group.step("bands", (vectors, plan.nuisance, group.settings.encoding), compute)
    caption = f"RSA and encoding of each band's amplitudes with {label}, corrected over the bands."
    section.table("band-models", caption, table)
    for analysis, verb in (("rsa", "resemble"), ("encoding", "are predicted by")):
        if (p := table.get(f"{analysis}_p")) is not None:
            details = {"n": group.n, "test": "maximum over bands, words shuffled"}
            title = f"The bands {verb} {label}"
            report.findings.append(_finding(group, f"{analysis}_bands", label, p, title, details))
    return [f"In decibels, they were tested against {label} as the potentials were."]


def _finding(
    group: Group, analysis: str, effect: str, p: NDArray, title: str, details: dict
) -> Finding:
    least = float(p.min())
    significant = least < group.settings.alpha
    return Finding(analysis, effect, significant, least, title=title, section=TITLE, **details)
