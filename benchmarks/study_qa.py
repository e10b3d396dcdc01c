"""ESSM beside its ablations: `python -m benchmarks.study_qa TRAIN.json TEST.json FOLDER`.

Each model trains for one epoch from the same backbone, on the same batches and crops, and answers
every test question from its whole passage. Intervals are 95% bootstrap intervals over passages,
and differences from ESSM are paired. One seed is run, so they leave out the luck of training.
A fourth argument sets the crop in tokens, 0 for none. The same command resumes.
"""

import sys
from pathlib import Path

import numpy as np

from wordlock.stimuli.qa.answering import predict
from wordlock.stimuli.qa.recipe import Recipe
from wordlock.stimuli.qa.scoring import passage_numbers, question_scores
from wordlock.stimuli.qa.squad import read_squad
from wordlock.stimuli.qa.training import train
from wordlock.stimuli.sampling import bootstrap_mean

SHARED = {
    "backbone": "sentence-transformers/all-MiniLM-L6-v2",
    "epochs": 1,
    "learning_rate": 2e-4,
    "backbone_dropout": False,
}
VARIANTS = {
    "ESSM": {},
    "Without span masks": {"mask_share": 0},
    "Without the convolution": {"convolution_blocks": 0},
}


def with_interval(values: np.ndarray, passages: np.ndarray, sign: str = "") -> str:
    low, high = bootstrap_mean(values, passages)
    return f"{values.mean():{sign}.1f} ({low:{sign}.1f} to {high:{sign}.1f})"


def main(train_file: Path, test_file: Path, folder: Path, crop_tokens: int = 64) -> None:
    taught, asked = read_squad(train_file), read_squad(test_file)
    if shared := {each.article for each in taught} & {each.article for each in asked}:
        raise SystemExit(f"Both files have the article {min(shared)}.")
    may_abstain = any(not example.answers for example in asked)
    passages, scores = passage_numbers(asked), {}
    print("| Model | Exact match | F1 | F1 less ESSM's |\n|---|---|---|---|", flush=True)
    for name, changes in VARIANTS.items():
        recipe = Recipe(**SHARED, **changes, crop_tokens=crop_tokens)
        model = train(taught, recipe, folder / name.lower().replace(" ", "-"))
        scores[name] = question_scores(asked, predict(model, asked, may_abstain))
        cells = [with_interval(values, passages) for values in scores[name].T]
        lead = with_interval((scores[name] - scores["ESSM"])[:, 1], passages, "+")
        print(f"| {name} | {' | '.join(cells)} | {lead if changes else ''} |", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]), *map(int, sys.argv[4:]))
