"""How a text becomes the words that are shown, and how these become a text again."""

import unicodedata
from collections.abc import Sequence

import regex

Span = tuple[int, int]

_UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー、。，！？：；「」]"
)
_IS_UNSPACED = regex.compile(_UNSPACED)
_BAR_IN_UNSPACED = regex.compile(rf"(?<={_UNSPACED}\*?)[|｜]|[|｜](?=\*?{_UNSPACED})")
# Longer than the words of these scripts: Chinese characters, or letters of any of them.
_UNSEGMENTED = regex.compile(rf"\p{{Han}}{{8}}|(?:(?=\p{{L}}){_UNSPACED}\p{{M}}*){{20}}")
_TARGET = regex.compile(r"(?<![\w*])\*(?=\S)([^*]+)(?<=\S)\*(?![\w*])")
_INVISIBLE = regex.compile(r"[\u00ad\u2060\ufeff\x00-\x08\x0e-\x1b\x7f]")
_OPENING = regex.compile(r"[\p{Ps}\p{Pi}¿¡]+")
_CLOSING = regex.compile(r"""[\p{Pe}\p{Pf}\p{Terminal_Punctuation}…"']+""")
_CURLY = regex.compile(r"[‘“](?=[\p{Latin}\d])|(?<=[\p{Latin}!-~])[’”]")
_BARE = regex.compile(r"[\p{L}\p{N}](?:.*[\p{L}\p{N}\p{M}])?", regex.DOTALL)
# Control characters cannot occur in a cleaned text, so one can carry the mark through the split.
_MARK = "\x01"


def split_words(text: str, separator: str = "") -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The words with their punctuation attached, and the positions of those marked *like this*."""
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).replace("\u200b", " ")
    if separator and separator in text:
        pieces = [" ".join(piece.split()) for piece in _mark_targets(text).split(separator)]
    else:
        pieces = _mark_targets(_BAR_IN_UNSPACED.sub(" ", text)).split()
    words = _attach_punctuation([piece for piece in pieces if piece])
    targets = tuple(position for position, word in enumerate(words, start=1) if _MARK in word)
    return tuple(word.replace(_MARK, "") for word in words), targets


def lacks_boundaries(word: str) -> bool:
    """Whether this is a stretch of a language without spaces, too long to be one word."""
    return not word.isascii() and bool(_UNSEGMENTED.search(word))


def join_words(words: Sequence[str]) -> tuple[str, list[Span]]:
    """The running text as it is normally written, and where each word is in it."""
    parts, spans, length, last = [], [], 0, ""
    for word in words:
        if length and not (_IS_UNSPACED.match(last) and _IS_UNSPACED.match(word)):
            parts.append(" ")
            length += 1
        parts.append(word)
        spans.append((length, length + len(word)))
        length, last = length + len(word), word[-1:]
    return "".join(parts), spans


def straighten_quotes(text: str) -> str:
    """English curly quotes as typewriter ones, each character staying in its place.

    A word processor curls them unasked, and GPT-2 finds the curly ones far more surprising.
    """
    return _CURLY.sub(lambda quote: "'" if quote[0] in "‘’" else '"', text)


def bare(word: str) -> str:
    """The word without the punctuation around it. A sign such as & stays as it is."""
    if word.isalnum():
        return word
    match = _BARE.search(word)
    return match.group() if match else word


def count_letters(word: str) -> int:
    """The characters that a reader sees, so that an accent or a vowel sign adds nothing."""
    return len(word) if word.isascii() else len(regex.findall(r"\X", word))


def _mark_targets(text: str) -> str:
    def mark(match: regex.Match[str]) -> str:
        marked, n_words = regex.subn(r"\w+", lambda word: word[0] + _MARK, match[1])
        return marked if n_words else marked + _MARK

    return _TARGET.sub(mark, text)


def _attach_punctuation(pieces: list[str]) -> list[str]:
    """`boots .` is one word, and so is `« oui »`. A dash belongs to neither side, and stays."""
    words: list[str] = []
    opening, n_quotes = "", 0
    for piece in pieces:
        if piece[0].isalnum():
            words.append(opening + piece)
            opening = ""
        elif _OPENING.fullmatch(piece) or (piece == '"' and n_quotes % 2 == 0):
            opening += piece
        elif _CLOSING.fullmatch(piece) and words and not opening:
            words[-1] += piece
        else:
            words.append(opening + piece)
            opening = ""
        n_quotes += piece.count('"')
    return [*words[:-1], "".join(words[-1:]) + opening] if opening else words
