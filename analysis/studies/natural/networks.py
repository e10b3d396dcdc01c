"""The report's section on the three learned models."""

from dataclasses import replace
from math import nan

import pandas as pd

from ....stimuli.atomic import write_atomically
from ....stimuli.errors import StimulusError
from ....stimuli.hub import model_stamp
from ....stimuli.vectors.names import locate_model
from ...networks.corpus import Corpus
from ...networks.folds import sentences_are_shared
from ...networks.scores import ALL, BERT, Evaluation, reader_scores, task_table
from ...report.builder import Report, Section
from ...report.findings import Finding
from ...report.wording import counted, listed
from ..reading.group import Group
from .accuracies import draw_accuracies
from .eye_movements import CONTRAST
from .people import natural_readers

TITLE = "Learned models"
HEADERS = {"mse_db2": "MSE (dB²)", "mae_db": "MAE (dB)", "r2": "R²", "auc": "AUC"}
MIN_READERS_A_FOLD = 2
MIN_SENTENCES_A_TASK = 4


def add_networks(report: Report, group: Group) -> list[str]:
    settings, seed = group.job.networks, group.job.seed
    if not settings.train:
        return []
    section = report.section(TITLE)
    word_model, vectors = next(iter(group.plan.vectors.items()), ("", None))
    corpus = Corpus.of(natural_readers(group), group.plan.words, vectors)
    corpus = replace(corpus, channels=tuple(group.channels), word_model=word_model)
    corpus.save(report.new_file("networks", "corpus", ".npz"))
    corpus, bert = _classifiable(section, group, corpus)

    def compute() -> tuple[Evaluation, bytes]:
        # Imported here, so that a report from the cache does not wait for PyTorch.
        from ...networks.classifier import Bert
        from ...networks.evaluation import evaluate, train_on_all

        own = Bert.load(bert, settings.bert_layers) if bert else None
        evaluation = evaluate(corpus, settings, own, seed)
        return evaluation, train_on_all(corpus, settings, own, seed).to_bytes()

    inputs = (settings, corpus.words, vectors, word_model, bert and model_stamp(bert))
    evaluation, content = group.step("networks", inputs, compute)
    write_atomically(report.new_file("networks", "networks", ".safetensors"), content)
    has_others = corpus.sentences["participant"].nunique() >= settings.folds
    held = "readers and sentences" if has_others else "sentences"
    section.text(
        f"Every score is on {held} that the model was not trained on. The folder networks has "
        "the models, trained once more on everything."
    )
    section.heading("EEG embedding")
    caption = (
        f"How well the LSTM variational autoencoder restores each word's band features from "
        f"{settings.eeg_share:.0%} as many numbers, beside principal components of the same size."
    )
    section.table("autoencoder", caption, evaluation.reconstruction.rename(columns=HEADERS))
    section.heading("Gaze embedding")
    caption = (
        "Predicting whether the next word is fixated in the first pass. A lower log loss is "
        "better. The two baselines are logistic regressions; habit is the reader's share of "
        "fixated words so far."
    )
    section.table("fixation-predictor", caption, evaluation.fixations.rename(columns=HEADERS))
    methods = [
        "An LSTM variational autoencoder was trained on the band features, and an LSTM to predict "
        f"the fixation of the next word. Both were tested on held-out {held}."
    ]
    if not bert:
        return methods
    _add_classifier(report, section, group, corpus, evaluation)
    return [
        *methods,
        "To classify the task of each sentence, word, EEG and gaze embeddings were projected to "
        f"one size and passed through at most {counted(settings.bert_layers, 'layer')} of "
        f"{settings.bert}, which was frozen. Readers and sentences were each split into "
        f"{settings.folds} folds, and all three networks were trained without the tested fold of "
        "either."
        + " Sentences were weighted so that the tasks were balanced over the time in the session."
        * evaluation.drift_is_controlled,
    ]


def _classifiable(section: Section, group: Group, corpus: Corpus) -> tuple[Corpus, str]:
    """The readers of both tasks and the BERT to use or, without a classifier, everyone and ""."""
    settings, sentences = group.job.networks, corpus.sentences
    counts = pd.crosstab(sentences["participant"], sentences["is_specific"])
    if counts.shape[1] < 2:
        return corpus, ""
    did_both = counts.min(axis=1) >= max(MIN_SENTENCES_A_TASK, settings.folds)
    if did_both.sum() < (n_needed := MIN_READERS_A_FOLD * settings.folds):
        section.text(
            f"The task classifier needs {n_needed} participants who did both tasks, and this "
            f"study has {did_both.sum()}."
        )
        return corpus, ""
    try:
        model_stamp(bert := locate_model(settings.bert, group.job.materials_dir))
    except StimulusError as error:
        section.warning(f"The tasks were not classified. {error}")
        return corpus, ""
    if not did_both.all():
        section.warning(
            f"Left out, as they lack one of the tasks: {listed(counts.index[~did_both])}."
        )
    return corpus.select(sentences["participant"].map(did_both).to_numpy(bool)), bert


def _add_classifier(
    report: Report, section: Section, group: Group, corpus: Corpus, evaluation: Evaluation
) -> None:
    section.heading("Telling the two tasks apart")
    predictions, is_controlled = evaluation.predictions, evaluation.drift_is_controlled
    table, readers = task_table(predictions, is_controlled), reader_scores(predictions)
    reasons = []
    if not is_controlled:
        reasons.append(
            "Too few participants had the tasks in the other order, so slow drift or tiredness "
            "could pass for the task."
        )
    if not sentences_are_shared(corpus.sentences):
        reasons.append(
            "The two tasks had mostly different sentences, so the materials could pass for the "
            "task: see what the words alone achieve."
        )
    if reasons:
        section.warning(" ".join([*reasons, "These accuracies are therefore not tested."]))
        table["p"] = nan
    caption = "Balanced accuracy on single sentences with its 95% interval. Small dots are readers."
    section.figure("task-accuracy", caption, draw_accuracies, table, readers)
    caption = (
        "Each row is a model trained on those inputs alone. Chance is 50%; these p-values are "
        "not corrected. The gaze embedding also knows the words."
        + " Sentences are weighted so that the time in the session cannot tell the task."
        * is_controlled
    )
    section.table("task-classifier", caption, table)
    report.save_table("task-predictions", predictions)
    main = table.set_index(["model", "input"]).loc[BERT, ALL]
    report.findings.append(
        Finding(
            "classifier",
            CONTRAST,
            bool(main["p"] < group.settings.alpha),
            float(main["p"]),
            peak_value=float(main["accuracy_percent"]),
            unit="% correct",
            n=predictions["participant"].nunique(),
            test="t-test of held-out readers' accuracies, allowing for the folds' dependence",
            title="A network tells the task from words, EEG and gaze",
            section=TITLE,
        )
    )
