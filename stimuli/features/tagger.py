"""spaCy in the study's language, downloaded on first use."""

import contextlib
import importlib
import logging
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..errors import StimulusError
from ..hub import may_download_elsewhere

DOWNLOAD_TIMEOUT_S = 600
_WEB_LANGUAGES = ("en", "zh")
_NEWS_LANGUAGES = "ca da de el es fi fr hr it ja ko lt mk nb nl pl pt ro ru sl sv uk"

logger = logging.getLogger(__name__)


def tagger_name(language: str, chosen: str = "") -> str:
    """The pipeline to use: the chosen one, or the language's small one; "" if it has none."""
    if chosen or language in _WEB_LANGUAGES:
        return chosen or f"{language}_core_web_sm"
    return f"{language}_core_news_sm" if language in _NEWS_LANGUAGES.split() else ""


def is_installed(name: str) -> bool:
    """Whether the pipeline is here, after a download if need be. Imports no spaCy."""

    def is_here() -> bool:
        return Path(name).is_dir() or (name.isidentifier() and find_spec(name) is not None)

    if name and not is_here():
        _download(name)
    return bool(name) and is_here()


def require_tagger(language: str, chosen: str = "") -> str:
    """The pipeline's name, once it is installed."""
    name = tagger_name(language, chosen)
    if not name:
        raise StimulusError(
            f"spaCy has no tagger for the language '{language}'. Set `tagger` in study.toml."
        )
    if not is_installed(name):
        raise StimulusError(
            f"The tagger {name} is not installed. With an internet connection, run: "
            f"python -m spacy download {name}"
        )
    return name


@cache
def load_tagger(language: str, chosen: str = "") -> Any:
    name = require_tagger(language, chosen)
    import spacy

    try:
        return spacy.load(name, exclude=["lemmatizer"])
    except (OSError, ImportError, ValueError) as error:
        raise StimulusError(f"{name} cannot be loaded as a spaCy pipeline.") from error


@cache
def load_tokenizer(language: str) -> Any:
    """spaCy's rules for the language's tokens and sentences, which need no download."""
    import spacy

    try:
        rules = spacy.blank(language)
    except ImportError:
        rules = spacy.blank("xx")
    rules.add_pipe("sentencizer")
    return rules


@cache
def _download(name: str) -> None:
    """Tried once in a process. A failure shows when the tagger is then loaded."""
    if may_download_elsewhere() and name.isidentifier():
        logger.warning(f"Downloading the tagger {name}, once.")
        with contextlib.suppress(subprocess.TimeoutExpired):
            command = [sys.executable, "-m", "spacy", "download", name]
            # `-m` imports from the current folder, which may be someone else's study.
            subprocess.run(command, capture_output=True, timeout=DOWNLOAD_TIMEOUT_S, cwd=sys.prefix)
        importlib.invalidate_caches()
