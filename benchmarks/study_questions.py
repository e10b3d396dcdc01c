"""The default answerer and `check`'s warnings: `python -m benchmarks.study_questions FILE [N]`.

FILE is SQuAD 2.0, of which N random questions (1,000) are used. Each becomes a study's question.
Wrong keys and options are the answers to other questions on the same passage, and an unanswerable
question's key is the plausible answer that its author gave.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from wordlock.stimuli.qa.answering import find_spans
from wordlock.stimuli.qa.checkpoints import load_answerer
from wordlock.stimuli.qa.checks import find_fault
from wordlock.stimuli.qa.recipe import DEFAULT_ANSWERER
from wordlock.stimuli.qa.scoring import answer_words, score
from wordlock.stimuli.qa.squad import Example, Span, read_squad
from wordlock.stimuli.questions import Question
from wordlock.stimuli.sampling import draw_sample


def plausible_answers(path: Path) -> dict[str, str]:
    return {
        entry["id"]: entry["plausible_answers"][0]["text"]
        for article in json.loads(path.read_bytes())["data"]
        for paragraph in article["paragraphs"]
        for entry in paragraph["qas"]
        if entry.get("plausible_answers")
    }


def cases(example: Example, others: list[str], plausible: str) -> Iterator[tuple[str, Question]]:
    question = Question("text", example.question, "typed")
    if not example.answers:
        yield "unanswerable, no key", question
        yield "unanswerable, plausible key", replace(question, answer=plausible or None)
        return
    key, right = example.answers[0], set(answer_words(" ".join(example.answers)))
    wrong = [other for other in dict.fromkeys(others) if not right & set(answer_words(other))][:2]
    yield "open, right key", replace(question, answer=key)
    if wrong:
        yield "open, wrong key", replace(question, answer=wrong[0])
        choice = replace(question, kind="choice", options=(key, *wrong))
        yield "choice, right key", replace(choice, answer=key)
        yield "choice, wrong key", replace(choice, answer=wrong[0])


def report(path: Path, examples: Sequence[Example], spans: Sequence[Span]) -> None:
    keys, plausible = defaultdict(list), plausible_answers(path)
    for example in read_squad(path):
        keys[example.passage] += example.answers[:1]
    answers, warned = {}, defaultdict(list)
    for example, span in zip(examples, spans, strict=True):
        answers[example.id] = span.text(example.passage) if span.is_answer else ""
        for name, question in cases(example, keys[example.passage], plausible.get(example.id, "")):
            warned[name].append(bool(find_fault(question, example.passage, span)))
    print(json.dumps(score(examples, answers)))
    for name, flags in sorted(warned.items()):
        print(f"{name}\twarned of {np.mean(flags):.1%} of {len(flags)}")


if __name__ == "__main__":
    file = Path(sys.argv[1])
    sample = draw_sample(read_squad(file), int(sys.argv[2]) if sys.argv[2:] else 1000, seed=0)
    report(file, sample, find_spans(load_answerer(DEFAULT_ANSWERER), sample))
