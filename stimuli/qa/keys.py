"""Compares a question's key with the words that the answerer found in the text."""

import re

from rapidfuzz.distance import Indel

from ..questions import Question
from ..topics.tokens import STOP_WORDS

_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")
_ENDINGS = ("s", "es", "d", "ed", "ing")
_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {name: number for number, name in enumerate(_UNITS.split())} | {
    name: 10 * tens for tens, name in enumerate(_TENS.split(), start=2)
}


def key_agrees(question: Question, found: str) -> bool:
    """Whether the found words give the key, and give no other option better."""
    if not question.answer:
        return False
    fit = _fit(question.answer, found)
    rivals = [_fit(option, found) for option in question.options if option != question.answer]
    if rivals and fit != max(rivals):
        return fit > max(rivals)
    return _say_the_same(question.answer, found)


def closest_option(question: Question, found: str) -> str | None:
    """The wrong option that the found words give, if there is one."""
    rivals = [each for each in question.options if each != question.answer]
    rivals = [each for each in rivals if _say_the_same(each, found)]
    return max(rivals, key=lambda option: _fit(option, found), default=None)


def _fit(option: str, found: str) -> tuple[float, int]:
    """The share of the option's words that were found and, to break ties, their number."""
    shared, missing = _divide(option, found)
    return len(shared) / max(len(shared) + len(missing), 1), len(shared)


def _say_the_same(one: str, other: str) -> bool:
    """One may be the fuller, but "red car" is not "blue car", nor "3 May 1990" "3 May 1991"."""
    (shared, only_one), (_, only_other) = _divide(one, other), _divide(other, one)
    if all(any(word[0].isdigit() for word in own) for own in (only_one, only_other)):
        return False
    return len(shared) > min(len(only_one), len(only_other))


def _divide(phrase: str, other: str) -> tuple[list[str], list[str]]:
    """The telling words of a phrase that the other has, and those that it lacks."""
    shared, missing, others = [], [], _telling_words(other)
    for word in _telling_words(phrase):
        (shared if any(_same_word(word, each) for each in others) else missing).append(word)
    return shared, missing


def _telling_words(phrase: str) -> list[str]:
    plain = re.sub(r"(?<=\d),(?=\d{3})|['’]s\b", "", phrase.casefold())
    words: list[str] = []
    previous = 0
    for word in _WORD.findall(plain):
        number = _NUMBERS.get(word, 0)
        if previous >= 20 and 0 < number < 10:
            words[-1] = str(previous + number)
        else:
            words.append(str(number) if word in _NUMBERS else word)
        previous = number
    return [word for word in words if word not in STOP_WORDS and word != "a"] or words


def _same_word(one: str, other: str) -> bool:
    """Lets "box" pass for "boxes" and "colour" for "color", but not "Austria" for "Australia"."""
    short, long = sorted((one, other), key=len)
    if not short.isalpha() or len(short) < 3:
        return short == long
    is_inflected = any(long == short + ending for ending in _ENDINGS)
    return is_inflected or Indel.distance(short, long) <= (len(short) >= 5)
