"""The figures of docs/networks.md.

    python -m benchmarks.study_networks [autoencoder|predictor|classifier] [N_STUDIES]

The first two read the public data in WORDLOCK_TEST_DATA. `natural_studies` says what the third's
simulated data hold. All use the default settings.
"""

import os
import sys
from collections import defaultdict
from pathlib import Path

import mne
import numpy as np
import pandas as pd

from wordlock.analysis.gaze.bands import band_features, decibels
from wordlock.analysis.gaze.readers import NORMAL, NaturalReader
from wordlock.analysis.networks.autoencoder import embedding_size, train_autoencoder
from wordlock.analysis.networks.baselines import fixation_features, logistic_chances
from wordlock.analysis.networks.classifier import Bert
from wordlock.analysis.networks.components import BandComponents
from wordlock.analysis.networks.corpus import Corpus
from wordlock.analysis.networks.evaluation import evaluate
from wordlock.analysis.networks.folds import held_out
from wordlock.analysis.networks.predictor import train_predictor
from wordlock.analysis.networks.scores import (
    ABLATIONS,
    ALL,
    LSTM,
    fixation_table,
    reconstruction_table,
    task_table,
)
from wordlock.analysis.networks.settings import NetworkSettings
from wordlock.stimuli.features.lexical import word_lengths, zipf_frequencies
from wordlock.stimuli.vectors.words import word_vectors

from .natural_studies import natural_study

DEFAULTS = NetworkSettings()
RECORDINGS = ("eeglab_data.set", "motor_64ch_124s.edf")
SPAN_S, GAP_SPANS, N_STRETCHES = 0.25, 8, 5
DESIGNS = {
    "task, drift": (1, 1, (True, False) * 4),
    "neither": (0, 0, (True, False) * 4),
    "drift alone": (0, 3, (True, False) * 4),
    "drift alone, orders 6 to 2": (0, 3, (True,) * 6 + (False,) * 2),
}


def recording_bands_db(path: Path) -> np.ndarray:
    """Of spans as long as a fixation, at the average reference, with no other cleaning."""
    raw = mne.io.read_raw(path, preload=True, verbose="error")
    data_uv = 1e6 * raw.get_data()
    onsets_s = np.arange(0, raw.times[-1] - SPAN_S, SPAN_S)
    spans = onsets_s, np.full(len(onsets_s), SPAN_S)
    return decibels(band_features(data_uv - data_uv.mean(axis=0), raw.info["sfreq"], *spans))


def autoencoder_scores(bands_db: np.ndarray, share: float = DEFAULTS.eeg_share) -> pd.DataFrame:
    """Each fifth of the recording is held out in turn, with a gap of 2 s on either side."""
    size, spans = embedding_size(bands_db.shape[2], share), np.arange(len(bands_db))
    errors_db = defaultdict(lambda: np.zeros_like(bands_db))
    for test in np.array_split(spans, N_STRETCHES):
        train_db = bands_db[(spans < test[0] - GAP_SPANS) | (spans > test[-1] + GAP_SPANS)]
        models = {
            "autoencoder": train_autoencoder(train_db, size, DEFAULTS.autoencoder_steps),
            "PCA": BandComponents.of(train_db, size),
        }
        for name, model in models.items():
            errors_db[name][test] = model.reconstruct(bands_db[test]) - bands_db[test]
    return reconstruction_table(bands_db, errors_db).assign(size=size)


def zuco_corpus(folder: Path, model: str | None = None) -> Corpus:
    """The tables hold no order of fixations, so a word counts as skipped if it had none at all."""
    names = {"Sent_ID": "text_id", "Word": "word", "FFD": "ffd_ms", "GD": "gd_ms"}
    readers = []
    for path in sorted(folder.glob("*.csv")):
        words = pd.read_csv(path, keep_default_na=False).rename(columns=names)
        words["position"], words["skipped"] = words["Word_ID"] + 1, words["nFixations"] == 0
        table = words[["text_id", "position", "word"]]
        words = words.assign(viewing=pd.factorize(words["text_id"])[0], task=NORMAL)
        words = words[~words.groupby("text_id")["skipped"].transform("all")]
        no_eeg = np.full((len(words), 5, 1), np.nan, np.float32)
        readers.append(NaturalReader(path.stem, words, pd.DataFrame(), no_eeg))
    table = table.assign(
        length=word_lengths(table["word"]), frequency=zipf_frequencies(table["word"], "en")
    )
    return Corpus.of(readers, table, word_vectors(table, model) if model else None)


def predictor_scores(corpus: Corpus) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Over all words, and each reader's log loss. Readers and sentences are both held out."""
    chances = defaultdict(lambda: np.zeros(len(corpus.words)))
    for train, test in held_out(corpus.sentences, DEFAULTS.folds, seed=0):
        masks = corpus.word_mask(train), corpus.word_mask(test)
        model = train_predictor(corpus.select(train), DEFAULTS.predictor_steps)
        chances[LSTM][masks[1]] = model.chances(corpus.select(test))
        for name, features in fixation_features(corpus).items():
            chances[name][masks[1]] = logistic_chances(features, corpus.fixated, *masks)
    losses = pd.DataFrame({n: -np.log(abs(~corpus.fixated - own)) for n, own in chances.items()})
    by_reader = losses.groupby(corpus.words["participant"]).mean()
    return fixation_table(corpus.fixated, chances), by_reader


def classifier_scores(design: str, n_studies: int) -> pd.DataFrame:
    """The mean and spread of the accuracy over studies, and in how many it was significant."""
    bert, tables = Bert.load(DEFAULTS.bert, DEFAULTS.bert_layers), []
    effect, drift, orders = DESIGNS[design]
    for seed in range(n_studies):
        corpus = natural_study(effect, drift, seed, orders)
        result = evaluate(corpus, DEFAULTS, bert, seed, {ALL: ABLATIONS[ALL]})
        tables.append(task_table(result.predictions, result.drift_is_controlled))
    scores = pd.concat(tables).groupby(["model", "input"], sort=False)
    significant = scores["p"].agg(lambda p: int((p < 0.05).sum()))
    return scores["accuracy_percent"].agg(["mean", "min", "max"]).assign(significant=significant)


def main(part: str = "", n_studies: str = "3") -> None:
    def show(title: str, *tables: pd.DataFrame) -> None:
        print(title, *(table.round(3).to_string() for table in tables), "", sep="\n", flush=True)

    data_dir = Path(os.environ.get("WORDLOCK_TEST_DATA", ""))
    if part in ("", "autoencoder"):
        for name in RECORDINGS:
            bands_db = recording_bands_db(data_dir / "continuous" / name)
            show(name, *(autoencoder_scores(bands_db, s) for s in (DEFAULTS.eeg_share, 0.1)))
    if part in ("", "predictor"):
        show("ZuCo", *predictor_scores(zuco_corpus(data_dir / "zuco/sr_word", DEFAULTS.bert)))
    if part in ("", "classifier"):
        for design in DESIGNS:
            show(design, classifier_scores(design, int(n_studies)))


if __name__ == "__main__":
    main(*sys.argv[1:])
