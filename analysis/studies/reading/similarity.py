"""Representational similarity to the language models: over time, by layer and on the scalp."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ....stimuli.vectors.words import layer_vectors
from ...report.builder import Report, Section
from ...report.curves import Curve, Panel, draw_curves, draw_layers
from ...report.findings import Finding
from ...report.scalp import ScalpRow
from ...report.wording import counted, listed
from ...rsa.calibrated import RsaResult, rsa_test
from ...stats.patches import Patches
from .drawing import echoes, show_maps
from .group import Group

TITLE = "Similarity to models"
TIME_WINDOW_S = 0.04
LAYER_WINDOW_S = 0.1
SHORT_BLOCK_WORDS = 300
"""Layers and searchlights make hundreds of maps, so they pair words in shorter runs of texts."""
N_NEAREST = 3


def add_similarity(report: Report, group: Group) -> list[str]:
    plan, settings = group.plan, group.settings
    if not plan.vectors:
        return []
    section = report.section(TITLE)
    for label, vectors in plan.vectors.items():
        if n_missing := int(np.isnan(vectors).any(axis=1).sum()):
            section.warning(
                f"{label} lacks {n_missing} of the {len(vectors)} words. They are left out "
                "wherever it takes part."
            )
    n_words = _add_time_course(report, section, group)
    which = counted(n_words, "word" if plan.targets is None else "target word")
    held = f", with {listed(plan.nuisance)} partialled out" * bool(plan.nuisance)
    methods = [
        f"Representational similarity to {listed(plan.models)} "
        f"was the rank correlation, over pairs of {which}, between the Pearson similarities of "
        "spatially whitened electrode × time patterns and the cosine similarities of standardised "
        f"vectors, in {1000 * TIME_WINDOW_S:g} ms windows{held}, and was tested one-tailed."
    ]
    if settings.layers:
        methods += _add_layers(report, section, group)
    if settings.searchlight and group.positions_m is not None:
        methods += _add_searchlight(report, section, group, group.positions_m)
    return methods


def _rsa(
    group: Group, name: str, models: Iterable[NDArray], patches: Patches, **options: Any
) -> RsaResult:
    plan, models = group.plan, list(models)

    def compute() -> RsaResult:
        nuisance = plan.held(plan.nuisance)
        study = group.shared(group.tested)
        arguments = {"nuisance": nuisance, "include": plan.targets, **group.shuffles, **options}
        return rsa_test(study, models, patches, **arguments)

    return group.step(name, (models, plan.nuisance, patches, options), compute)


def scored(scores: NDArray) -> NDArray:
    """Without the people who had too few words for a score."""
    return scores[np.isfinite(scores.reshape(len(scores), -1)).all(axis=1)]


def _finding(
    group: Group,
    analysis: str,
    label: str,
    p: NDArray,
    scores: NDArray,
    patches: Patches,
    **details: Any,
) -> Finding:
    times_ms, alpha = 1000 * patches.times_s, group.settings.alpha
    details |= {"unit": "ρ", "n": group.n, "section": TITLE}
    return Finding.of_map(analysis, label, p, scores, times_ms, alpha, **details)


def _add_time_course(report: Report, section: Section, group: Group) -> int:
    patches = Patches.over_time(group.tested_ms / 1000, len(group.channels), TIME_WINDOW_S)
    result = _rsa(group, "rsa over time", group.plan.vectors.values(), patches)
    times_ms, curves, tables = 1000 * patches.times_s, [], []
    low, high = result.ceiling[..., 0]
    for number, label in enumerate(group.plan.vectors):
        scores, p = scored(result.scores)[:, number, :, 0], result.test.p[number, :, 0]
        curve = Curve.of(label, scores, p < group.settings.alpha)
        curves.append(curve)
        columns = {
            "model": label,
            "time_ms": times_ms,
            "rho": curve.mean,
            "se": curve.error,
            "p": p,
        }
        tables.append(pd.DataFrame(columns | {"ceiling_low": low, "ceiling_high": high}))
        test, title = "TFCE over time and models, words shuffled", f"The EEG resembles {label}"
        report.findings.append(
            _finding(group, "rsa", label, p, curve.mean, patches, test=test, title=title)
        )
    caption = (
        "How far words that are alike in a model are alike in the EEG. Bars mark significant times."
    )
    if np.isfinite(low).all():
        curves.append(Curve("Noise ceiling (lower bound)", low, faint=True))
        caption += " The ceiling is how well the other participants predict each one."
    caption, panels = caption + echoes(group), [Panel("", curves)]
    section.figure("rsa", caption, draw_curves, times_ms, panels, "Rank correlation ρ")
    section.table("rsa", "The scores over time, with the noise ceiling.", pd.concat(tables), True)
    return result.n_words


def _add_layers(report: Report, section: Section, group: Group) -> list[str]:
    label, model = next(iter(group.plan.models.items()))
    layers = layer_vectors(group.plan.words, model)
    if len(layers) < 2:
        return []
    patches = Patches.over_time(group.tested_ms / 1000, len(group.channels), LAYER_WINDOW_S)
    result = _rsa(group, "rsa by layer", layers, patches, block_words=SHORT_BLOCK_WORDS)
    scores, p = scored(result.scores).mean(axis=0)[..., 0], result.test.p[..., 0]
    times_ms, names = 1000 * patches.times_s, [f"layer {number}" for number in range(len(layers))]
    details = {"test": "TFCE over time and layers, words shuffled", "channels": names}
    title = f"The EEG resembles a layer of {label}"
    report.findings.append(
        _finding(group, "rsa_layers", label, p.T, scores.T, patches, title=title, **details)
    )
    caption = f"Each layer of {label}. Dots mark significant cells."
    section.figure(
        "rsa-layers", caption, draw_layers, times_ms, scores, p < group.settings.alpha, "ρ"
    )
    report.save_table(
        "rsa-layers",
        long_table({"layer": range(len(layers)), "time_ms": times_ms}, rho=scores, p=p),
    )
    return [f"Its {len(layers)} layers were compared in {1000 * LAYER_WINDOW_S:g} ms windows."]


def _add_searchlight(
    report: Report, section: Section, group: Group, positions_m: NDArray
) -> list[str]:
    label, vectors = next(iter(group.plan.vectors.items()))
    settings = group.settings
    radius_m = settings.searchlight_radius_mm / 1000
    apart_m = np.median(np.sort(cdist(positions_m, positions_m), axis=1), axis=0)
    # On a sparse cap most searchlights would hold one electrode, which makes no pattern.
    if radius_m < apart_m[1]:
        radius_m = np.ceil(1000 * apart_m[N_NEAREST]) / 1000
    patches = Patches.searchlight(
        group.tested_ms / 1000, positions_m, radius_m, settings.searchlight_ms / 1000
    )
    options = {"adjacency": group.adjacency, "block_words": SHORT_BLOCK_WORDS}
    result = _rsa(group, "searchlight", [vectors], patches, **options)
    scores, p = scored(result.scores).mean(axis=0)[0], result.test.p[0]
    details = {"test": "TFCE over time and electrodes, words shuffled", "channels": group.channels}
    title = f"A patch of scalp resembles {label}"
    report.findings.append(
        _finding(group, "searchlight", label, p, scores, patches, title=title, **details)
    )
    size = f"{1000 * radius_m:.0f} mm and {settings.searchlight_ms:g} ms"
    caption = f"A searchlight of {size}. Dots mark significant electrodes."
    times_ms, row = 1000 * patches.times_s, ScalpRow(label, scores, p < settings.alpha)
    show_maps(section, group, "searchlight", caption, [row], times_ms, "ρ")
    report.save_table(
        "searchlight",
        long_table({"time_ms": times_ms, "electrode": group.channels}, rho=scores, p=p),
    )
    return [f"A searchlight (radius and width of {size}) mapped the similarity to {label}."]


def long_table(axes: dict[str, Any], **arrays: NDArray) -> pd.DataFrame:
    """A row for each cell of arrays whose axes have these labels."""
    index = pd.MultiIndex.from_product(list(map(list, axes.values())), names=list(axes))
    return pd.DataFrame(
        {name: array.ravel() for name, array in arrays.items()}, index
    ).reset_index()
