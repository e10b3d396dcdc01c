"""What a word is like out of context."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from ..errors import StimulusError
from ..splitting import bare, count_letters

# wordfreq needs a further package to segment these; our words come segmented.
_SEGMENTED_BY_OTHERS = ("zh", "ja", "ko")
# Running text has a mean Zipf value near 5.5 in its own language, and under 4 in any other.
_AT_HOME_ZIPF = 4.0
_CLEAR_LEAD_ZIPF = 1.5
_MIN_WORDS_TO_JUDGE = 30
_MAX_WORDS_TO_JUDGE = 5000


def word_lengths(words: Iterable[str]) -> np.ndarray:
    """Characters, without the punctuation around the word."""
    words = list(words)
    lengths = {word: count_letters(bare(word)) for word in set(words)}
    return np.array([lengths[word] for word in words], dtype=int)


def zipf_frequencies(words: Iterable[str], language: str) -> np.ndarray:
    """log10 of the uses in a billion words, by wordfreq; 0 for a word that it has never seen."""
    import wordfreq

    if language not in wordfreq.available_languages():
        raise StimulusError(f"There is no list of word frequencies for the language '{language}'.")
    forms = [bare(word) for word in words]
    if language in _SEGMENTED_BY_OTHERS:
        shares = wordfreq.get_frequency_dict(language)
        return np.log10([shares.get(form.casefold(), 1e-9) * 1e9 for form in forms]).round(2)
    zipf = {form: wordfreq.zipf_frequency(form, language) for form in set(forms)}
    return np.array([zipf[form] for form in forms], dtype=float)


def language_doubt(words: Iterable[str], language: str) -> str | None:
    """What to tell the user if the words are plainly of another language. Pseudowords are not."""
    import wordfreq

    forms = [bare(word).casefold() for word in islice(words, _MAX_WORDS_TO_JUDGE)]
    lists = wordfreq.available_languages("small")
    if len(forms) < _MIN_WORDS_TO_JUDGE or language not in lists:
        return None

    def mean_zipf(code: str) -> float:
        wanted, zipf = set(forms), {}
        for centibels, bucket in enumerate(wordfreq.read_cBpack(lists[code])):
            zipf |= dict.fromkeys(wanted.intersection(bucket), wordfreq.cB_to_zipf(-centibels))
        return sum(zipf.get(form, 0) for form in forms) / len(forms)

    if (declared := mean_zipf(language)) >= _AT_HOME_ZIPF:
        return None
    best, code = max((mean_zipf(code), code) for code in lists)
    if best < max(_AT_HOME_ZIPF, declared + _CLEAR_LEAD_ZIPF):
        return None
    return (
        f"The texts seem to be in the language '{code}', but the study's is '{language}'. "
        f'Set language = "{code}" under [materials] in study.toml, or replace the texts.'
    )
