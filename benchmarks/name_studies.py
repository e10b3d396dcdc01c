"""Simulated averages of a names study, with everything that fools a plain test.

Vectors follow familiarity, category and name length. So does the EEG, which also has an ERP,
spatially and temporally correlated noise, and a pattern for each famous name that all participants
share. None of that is an effect of meaning, which is planted temporo-parietally at 300-500 ms.
"""

from dataclasses import dataclass

import mne
import numpy as np
from scipy.spatial.distance import cdist

from wordlock.analysis.electrodes import directions, positions_m
from wordlock.analysis.studies.names.items import Items
from wordlock.stimuli.entities import Entity

from .word_studies import wandering

N_DIMS = 24
EFFECT_MS = (300, 500)
LETTERS = list("abcdefghijklmnopqrstuvwxyz")


def cap(n_channels: int, rate_hz: float = 200) -> mne.Info:
    montage = mne.channels.make_standard_montage(f"biosemi{n_channels}")
    return mne.create_info(montage.ch_names, rate_hz, "eeg").set_montage(montage)


def temporo_parietal(info: mne.Info) -> np.ndarray:
    right, front, up = directions(positions_m(info)).T
    return (np.abs(right) > 0.45) & (front < -0.15) & (up > 0)


@dataclass(frozen=True)
class NamesStudy:
    eeg: dict[str, np.ndarray]
    items: dict[str, Items]


def names_study(
    seed: int,
    info: mne.Info,
    times_ms: np.ndarray,
    *,
    n_people: int = 12,
    meaning: float = 0.0,
    shared: float = 0.3,
    length_effect: float = 0.3,
    cell_effect: float = 0.3,
    model_noise: tuple[float, ...] = (0.5, 2.0),
) -> NamesStudy:
    """Effects are in units of the noise. Each model is the true meaning plus its own noise."""
    rng = np.random.default_rng(seed)
    epoch = (len(info["chs"]), len(times_ms))
    cells = np.repeat(np.arange(4), 8)
    spread = np.linalg.cholesky(np.exp(-cdist(*[positions_m(info)] * 2) / 0.06))
    memory = np.exp(-(times_ms[1] - times_ms[0]) / 50)
    place = np.outer(temporo_parietal(info), (times_ms >= EFFECT_MS[0]) & (times_ms < EFFECT_MS[1]))

    def noise(n_maps: int) -> np.ndarray:
        return spread @ wandering(rng, (epoch[1], n_maps, epoch[0]), memory).transpose(1, 2, 0)

    def some_names() -> tuple[list[str], np.ndarray]:
        names = ["".join(rng.choice(LETTERS, size)) for size in rng.integers(6, 21, 16)]
        return names, rng.standard_normal((1 + len(model_noise), 16, N_DIMS))

    famous_names, famous_vectors = some_names()
    cell_vectors, length_vector = rng.standard_normal((4, N_DIMS)), rng.standard_normal(N_DIMS)
    common = 3 * noise(1) + cell_effect * noise(4)[cells]
    common[16:] += shared * noise(16)
    length_map, study = length_effect * noise(1), NamesStudy({}, {})
    for person in (f"{number:02}" for number in range(1, n_people + 1)):
        names, vectors = some_names()
        names, (true, *errors) = names + famous_names, np.hstack([vectors, famous_vectors])
        length = (np.array(list(map(len, names)))[:, None] - 13) / 4.3
        others = 0.7 * cell_vectors[cells] + 0.5 * length * length_vector
        models = [true + size * own + others for size, own in zip(model_noise, errors, strict=True)]
        entities = [
            Entity(f"name_{number}", name, "place" if cell % 2 else "person", "", cell < 2)
            for number, (name, cell) in enumerate(zip(names, cells, strict=True))
        ]
        maps = true @ rng.standard_normal((N_DIMS, epoch[0])) / np.sqrt(N_DIMS)
        eeg = common + noise(32) + length[:, None] * length_map + meaning * maps[..., None] * place
        study.eeg[person], study.items[person] = eeg.astype(np.float32), Items.of(entities, models)
    return study
