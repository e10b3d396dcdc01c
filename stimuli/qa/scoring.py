"""SQuAD's exact match and F1, for versions 1.1 and 2.0."""

import re
import string
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from ..errors import StimulusError
from ..sampling import bootstrap_mean
from .squad import Example

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(?:a|an|the)\b")


def answer_words(answer: str) -> list[str]:
    """SQuAD compares lower-case words, without ASCII punctuation or articles."""
    return _ARTICLES.sub(" ", answer.lower().translate(_PUNCTUATION)).split()


def word_f1(given: Sequence[str], wanted: Sequence[str]) -> float:
    if not given and not wanted:
        return 1.0
    return 2 * (Counter(given) & Counter(wanted)).total() / (len(given) + len(wanted))


def question_scores(examples: Sequence[Example], predictions: Mapping[str, str]) -> np.ndarray:
    """(n_questions, 2) exact match and F1 in per cent, each against its kindest reference."""
    scores = np.zeros((len(examples), 2))
    for row, example in zip(scores, examples, strict=True):
        if example.id in predictions:
            given = answer_words(predictions[example.id])
            references = [words for words in map(answer_words, example.answers) if words] or [[]]
            row[:] = given in references, max(word_f1(given, words) for words in references)
    return 100 * scores


def score(examples: Sequence[Example], predictions: Mapping[str, str]) -> dict[str, object]:
    """The scores under the official script's names. A missing prediction counts as wrong."""
    n_missing = sum(example.id not in predictions for example in examples)
    if n_missing == len(examples):
        raise StimulusError(
            f"The predictions have none of the questions' ids, such as {examples[0].id}. "
            "Name the file of questions that they were made for."
        )
    scores = question_scores(examples, predictions)
    answerable = np.array([bool(example.answers) for example in examples])
    parts = {"": scores}
    if not answerable.all():
        parts |= {"HasAns_": scores[answerable], "NoAns_": scores[~answerable]}
    result: dict[str, object] = {}
    for prefix, part in parts.items():
        if len(part):
            exact, f1 = part.mean(axis=0).tolist()
            result |= {f"{prefix}exact": exact, f"{prefix}f1": f1, f"{prefix}total": len(part)}
    # Questions on one passage rise and fall together.
    passages = passage_numbers(examples)
    for name, values in zip(("exact", "f1"), scores.T, strict=True):
        result[f"{name}_95"] = [round(bound, 2) for bound in bootstrap_mean(values, passages)]
    return result | {"missing": n_missing}


def passage_numbers(examples: Sequence[Example]) -> np.ndarray:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(example.passage, len(numbers)) for example in examples])
