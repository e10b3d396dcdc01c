"""False positives and power of the default tests, on simulated epochs.

    python -m benchmarks.study_calibration [N_STUDIES] [reading|names]

`word_studies` and `name_studies` say what the simulated data hold. A study counts as rejected when
any point has a corrected p below 0.05.
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits
from tqdm import trange

from wordlock.analysis import (
    Patches,
    class_cosines,
    ridge_test,
    rsa_patch_scores,
    rsa_test,
    tfce_test,
    word_effect_test,
)
from wordlock.analysis.electrodes import adjacency
from wordlock.analysis.encoding.shared_items import pair_products
from wordlock.analysis.settings import AnalysisSettings
from wordlock.analysis.studies.names.group import ALL, group_effects
from wordlock.analysis.studies.names.items import Items
from wordlock.analysis.studies.names.scores import Scores, View, plan_views

from . import word_studies
from .name_studies import EFFECT_MS, cap, names_study, temporo_parietal
from .word_studies import CHAIN, N_CHANNELS, TIMES_S, ReadingStudy, reading_study

ALPHA, N_PERMUTATIONS = 0.05, 256
OVER_TIME = Patches.over_time(TIMES_S, N_CHANNELS, 0.1)
WINDOW = Patches.grid(TIMES_S, [(0.3, 0.5)], [range(N_CHANNELS)])
GRID = Patches.grid(TIMES_S, [(0, 0.8), (0.3, 0.5), (0.5, 0.8)], [range(8), range(8, 16)])
SEARCHLIGHT = Patches.grid(
    TIMES_S, [(0.1, 0.3), (0.3, 0.5), (0.5, 0.7)], np.arange(N_CHANNELS).reshape(4, 4)
)
NAMES_CAP = cap(32, 20)
NAMES_SETTINGS = AnalysisSettings(test_ms=(0, 800), searchlight_radius_mm=60)
Outcomes = dict[str, float]


def within_text_p(study: ReadingStudy) -> float:
    """The simpler control: pairs within a text, model ranks centred per text and lag, a t-test."""
    scores = []
    for eeg, ids in study.readers:
        first, second = np.triu_indices(len(eeg), 1)
        texts, places = pd.factorize(ids["text_id"])[0], ids["position"].to_numpy()
        first, second = (own[texts[first] == texts[second]] for own in (first, second))
        unit = study.vectors[ids.index] / np.linalg.norm(study.vectors[ids.index], axis=1)[:, None]
        model = pd.Series(stats.rankdata((unit @ unit.T)[first, second]))
        model -= model.groupby([texts[first], places[second] - places[first]]).transform("mean")
        brain = np.corrcoef(next(WINDOW.patterns(eeg)))[first, second]
        scores.append(np.corrcoef(stats.rankdata(brain), model)[0, 1])
    return stats.ttest_1samp(scores, 0, alternative="greater").pvalue


def reading_null(seed: int) -> Outcomes:
    study = reading_study(seed)
    shared, words, models = study.shared(), study.words, [study.vectors]
    draws = {"n_permutations": N_PERMUTATIONS, "seed": seed}
    held = {"nuisance": words["length"], **draws}
    plain = [rsa_patch_scores(eeg, [models[0][ids.index]], WINDOW) for eeg, ids in study.readers]
    over_time = rsa_test(shared, models, OVER_TIME, **held)
    cosines = class_cosines(shared, {"fact": words["fact"]}, WINDOW, **draws)
    effect = {"covariates": words["length"], "neighbours": 1, **draws}
    ridge = partial(ridge_test, shared, models[0], OVER_TIME, baseline=words["length"], **draws)
    p = {
        "RSA over time": over_time.test.p,
        "RSA grid": rsa_test(shared, models, GRID, connected=False, **held).test.p,
        "RSA, fact words": rsa_test(shared, models, WINDOW, include=words["fact"], **held).test.p,
        "RSA searchlight": rsa_test(shared, models, SEARCHLIGHT, np.eye(4, k=1), **held).test.p,
        "ridge": ridge().p,
        "ridge, in runs of two texts": ridge(block_words=80).p,
        "ridge, text by text": ridge(block_words=40).p,
        "surprisal": word_effect_test(shared, words["surprisal"], CHAIN, **effect).test.p,
        "fact words": word_effect_test(shared, words["fact"], CHAIN, **effect).test.p,
        **dict(zip("cosine " + cosines["measure"], cosines["p"], strict=True)),
        "t-test of published RSA": stats.ttest_1samp(np.ravel(plain), 0, alternative="greater")[1],
    }
    return _rejected(p) | {"mean RSA score": over_time.scores.mean()}


def variants_null(seed: int) -> Outcomes:
    study = word_studies.variant_study(seed)
    shared, draws = study.shared(), {"n_permutations": N_PERMUTATIONS, "seed": seed}
    p = {"ridge": ridge_test(shared, study.vectors, WINDOW, **draws).p}
    for name, include in (("all words", None), ("targets", study.words["position"] == 4)):
        options = {"include": include, **draws}
        p[f"RSA, {name}"] = rsa_test(shared, [study.vectors], WINDOW, **options).test.p
        effect = word_effect_test(shared, study.vectors[:, 0], CHAIN, **options)
        p[f"property, {name}"] = effect.test.p
    return _rejected(p)


def reading_power(seed: int) -> Outcomes:
    """Without shared word patterns or a length effect, which the simpler control ignores."""
    outcomes = {}
    for pattern in (0.08, 0.2):
        study = reading_study(seed, pattern=pattern, shared=0, length_effect=0)
        ours = rsa_test(study.shared(), [study.vectors], WINDOW, n_permutations=N_PERMUTATIONS)
        p = {
            f"RSA, {pattern}": ours.test.p,
            f"within-text control, {pattern}": within_text_p(study),
        }
        outcomes |= _rejected(p)
    return outcomes


def reading_planted(seed: int) -> Outcomes:
    study = reading_study(seed, pattern=0.2, slope=0.1)
    shared, words, draws = study.shared(), study.words, {"n_permutations": N_PERMUTATIONS}
    place = np.zeros((len(TIMES_S), N_CHANNELS), bool)
    place[word_studies.EFFECT_TIMES, word_studies.EFFECT_CHANNELS] = True
    lit = np.outer([False, True, False], [False, False, True, True])
    length, vectors = words["length"], study.vectors
    rsa = rsa_test(shared, [vectors], SEARCHLIGHT, np.eye(4, k=1), nuisance=length, **draws).test
    ridge = ridge_test(shared, vectors, OVER_TIME, baseline=length, **draws)
    slope = word_effect_test(shared, words["surprisal"], CHAIN, covariates=length, **draws).test
    return (
        _found("RSA searchlight", rsa.p[0], rsa.tfce[0], lit)
        | _found("ridge", ridge.p, ridge.tfce, place[:, -1:])
        | _found("surprisal", slope.p, slope.tfce, place)
    )


def names_outcomes(seed: int, meaning: float, model_noise: tuple[float, ...]) -> Outcomes:
    info, times_ms = NAMES_CAP, np.arange(0, 800, 50.0)
    study = names_study(seed, info, times_ms, n_people=8, meaning=meaning, model_noise=model_noise)
    outcomes = {}
    for view in plan_views(info, times_ms, NAMES_SETTINGS):
        name, links = (
            ("over time", None) if view.with_baselines else ("searchlight", adjacency(info))
        )
        score = Scores.of if links is None and not meaning else _evidence_alone
        scores = {who: score(study.eeg[who], own, view) for who, own in study.items.items()}
        sets, draws = [ALL] if meaning else [ALL, "Famous"], (N_PERMUTATIONS, seed)
        found = group_effects(study.items, scores, view, ["A", "B"], links, *draws, sets)
        effects = {(effect.model, effect.names): effect for effect in found}
        main = effects["A", ALL]
        outcomes |= _rejected({f"{name}, A > B": effects["A > B", ALL].test.p})
        if meaning:
            when = (view.times_ms >= EFFECT_MS[0]) & (view.times_ms < EFFECT_MS[1])
            where = [temporo_parietal(info)[own].any() for own in view.patches.channel_sets]
            outcomes |= _found(name, main.test.p, main.test.tfce, np.outer(when, where))
            continue
        outcomes |= _rejected({f"{name}, {own}": effects["A", own].test.p for own in sets})
        for kind in ("published", "controlled") if links is None else ():
            outcomes |= _rejected({f"sign flips, {kind}": tfce_test(getattr(main, kind)).p})
            outcomes[f"mean {kind} score"] = getattr(main, kind).mean()
    return outcomes


def _evidence_alone(eeg: np.ndarray, items: Items, view: View) -> Scores:
    """Without the Spearman scores, which take most of the time and play no part in the test."""
    unscored = np.zeros((4 if view.with_baselines else 2, 4, *view.patches.shape))
    return Scores(unscored, unscored, pair_products(eeg, view.patches, items.all_confounds))


def _rejected(p: dict[str, np.ndarray | float]) -> Outcomes:
    return {name: float(np.min(values) < ALPHA) for name, values in p.items()}


def _found(name: str, p: np.ndarray, tfce: np.ndarray, place: np.ndarray) -> Outcomes:
    found = p.min() < ALPHA
    in_place = float(place.flat[np.abs(tfce).argmax()]) if found else np.nan
    return {f"{name}: found": float(found), f"{name}: peak in place when found": in_place}


def summary(title: str, one_study: Callable[[int], Outcomes], n_studies: int) -> None:
    outcomes = pd.DataFrame(one_study(seed) for seed in trange(n_studies, disable=None))
    table = pd.DataFrame({"mean": outcomes.mean(), "standard error": outcomes.sem()})
    print(f"\n{title}, {n_studies} studies\n{table.round(4).to_string()}", flush=True)


def main(n_studies: int, kinds: list[str]) -> None:
    if "reading" in kinds:
        summary("Reading, no effect", reading_null, n_studies)
        summary("Reading of variants, no effect", variants_null, n_studies)
        summary("Reading, power by pattern size", reading_power, n_studies)
        summary("Reading, planted", reading_planted, n_studies // 4)
    if "names" in kinds:
        summary("Names, no effect", lambda seed: names_outcomes(seed, 0, (0.5, 2)), n_studies)
        summary(
            "Names, equal models", lambda seed: names_outcomes(seed, 1.2, (1, 1)), n_studies // 2
        )
        summary("Names, A better", lambda seed: names_outcomes(seed, 1.2, (0.5, 2)), n_studies // 4)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 200, sys.argv[2:] or ["reading", "names"])
