"""What a word is like out of context."""

from collections.abc import Iterable

import numpy as np

from ..errors import StimulusError
from ..splitting import bare, count_letters

# wordfreq needs a further package to segment these; our words come segmented.
_SEGMENTED_BY_OTHERS = ("zh", "ja", "ko")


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
