"""The words that all readers read, in one table, as the networks take them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array, csgraph
from scipy.special import logit

from ...stimuli.atomic import replacing
from ...stimuli.materials import WORD_ID
from ..errors import AnalysisError
from ..gaze.bands import decibels
from ..gaze.readers import TASK_SPECIFIC, NaturalReader

FORMAT_VERSION = 1
PROPERTIES = ["length", "frequency"]
CONTEXT_SIZE = 2 * len(PROPERTIES) + 5
USUAL_FIXATION_MS = 220.0
USUAL_FIXATED_SHARE, PRIOR_WORDS = 0.65, 20
_ARRAYS = ("vectors", "bands_db", "channels", "word_model")


@dataclass(frozen=True, eq=False)
class Corpus:
    words: pd.DataFrame
    """A row each time that a word was shown, sentence by sentence: the columns of
    `NaturalReader.words`, `participant`, `item`, PROPERTIES and `row`, its row in `vectors`."""
    vectors: NDArray[np.float32]
    bands_db: NDArray[np.float32]
    """(len(words), 5, n_channels) around each reader's own mean; NaN where there is no EEG."""
    channels: tuple[str, ...] = ()
    word_model: str = ""
    """The name of the language model that gave the vectors."""

    @classmethod
    def of(
        cls, readers: Sequence[NaturalReader], table: pd.DataFrame, vectors: NDArray | None = None
    ) -> Self:
        """`table` is the word table and `vectors` has its rows. Other words are left out."""
        ids = pd.MultiIndex.from_frame(table[WORD_ID])
        properties = table.reindex(columns=PROPERTIES).astype(float)
        known = properties.fillna(properties.mean()).fillna(0).assign(item=_items(table))
        words, bands_db = [], []
        for reader in readers:
            rows = ids.get_indexer(pd.MultiIndex.from_frame(reader.words[WORD_ID]))
            inside = rows >= 0
            columns = {name: known[name].to_numpy()[rows[inside]] for name in known}
            own = reader.words[inside].assign(row=rows[inside], **columns)
            words.append(own.assign(participant=reader.participant))
            values_db = decibels(reader.bands_uv[inside])
            has_eeg = np.isfinite(values_db).all(axis=(1, 2))
            values_db[~has_eeg] = np.nan
            bands_db.append(values_db - (values_db[has_eeg].mean(axis=0) if has_eeg.any() else 0))
        if not sum(map(len, words)):
            raise AnalysisError("None of the words that were read is in the word table.")
        vectors = np.empty((len(table), 0)) if vectors is None else np.nan_to_num(vectors)
        return cls(
            pd.concat(words, ignore_index=True),
            vectors.astype(np.float32),
            np.concatenate(bands_db).astype(np.float32, copy=False),
        )

    def save(self, path: Path | str) -> None:
        arrays = {f"words/{name}": _plain(cells) for name, cells in self.words.items()}
        arrays |= {name: np.asarray(getattr(self, name)) for name in _ARRAYS}
        with replacing(Path(path)) as file:
            np.savez(file, allow_pickle=False, version=FORMAT_VERSION, **arrays)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        try:
            with Path(path).open("rb") as stream, np.load(stream) as file:
                if file["version"] > FORMAT_VERSION:
                    raise AnalysisError(f"{path} was written by a later Wordlock. Update Wordlock.")
                words = {n.removeprefix("words/"): file[n] for n in file if n.startswith("words/")}
                vectors, bands_db, channels, model = (file[name] for name in _ARRAYS)
        except OSError as error:
            raise AnalysisError(f"{path} cannot be read: {error.strerror}.") from error
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise AnalysisError(f"{path} is damaged, or holds no corpus of Wordlock.") from error
        return cls(pd.DataFrame(words), vectors, bands_db, tuple(channels.tolist()), str(model))

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        """The row of each sentence's first word."""
        keys = self.words[["participant", "viewing"]]
        return np.flatnonzero(keys.ne(keys.shift()).any(axis=1))

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.diff(self.starts, append=len(self.words))

    @cached_property
    def sentences(self) -> pd.DataFrame:
        """A row a reading of a sentence. `time` runs from -1 to 1 through a person's readings."""
        columns = ["participant", "viewing", "text_id", "item", "task"]
        first = self.words.iloc[self.starts][columns].reset_index(drop=True)
        viewings = first.groupby("participant")["viewing"]
        time = (2 * viewings.rank() - 1) / viewings.transform("size") - 1
        return first.assign(time=time, is_specific=first["task"] == TASK_SPECIFIC)

    @cached_property
    def has_eeg(self) -> NDArray[np.bool_]:
        return np.isfinite(self.bands_db[:, 0, 0])

    @property
    def fixated(self) -> NDArray[np.bool_]:
        """In the first pass."""
        return ~self.words["skipped"].to_numpy(bool)

    def first_pass(self) -> NDArray[np.float32]:
        """(n_words, 3): fixated or not, log first fixation duration and log gaze duration."""
        durations_ms = self.words[["ffd_ms", "gd_ms"]].to_numpy(float).clip(min=1)
        logs = np.nan_to_num(np.log(durations_ms / USUAL_FIXATION_MS)) * self.fixated[:, None]
        return np.column_stack([self.fixated, logs]).astype(np.float32)

    def habit(self) -> NDArray[np.float32]:
        """At each word, the log odds with which its reader has fixated the words before it."""
        readers = pd.Series(self.fixated, dtype=float).groupby(self.words["participant"].to_numpy())
        n_fixated = readers.cumsum() - self.fixated + USUAL_FIXATED_SHARE * PRIOR_WORDS
        return logit(n_fixated / (readers.cumcount() + PRIOR_WORDS)).to_numpy(np.float32)

    def context(self) -> NDArray[np.float32]:
        """(n_words, CONTEXT_SIZE), all known before a word is reached: its PROPERTIES, those and
        the first pass of the word before, whether it is the first, and the reader's habit."""
        own = self.words[PROPERTIES].to_numpy(np.float32)
        is_first = np.isin(np.arange(len(own)), self.starts)
        before = np.roll(np.hstack([own, self.first_pass()]), 1, axis=0) * ~is_first[:, None]
        return np.column_stack([own, before, is_first, self.habit()]).astype(np.float32)

    def word_mask(self, sentences: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.repeat(sentences, self.sizes)

    def select(self, sentences: NDArray[np.bool_]) -> Self:
        kept = self.word_mask(sentences)
        words = self.words[kept].reset_index(drop=True)
        return replace(self, words=words, bands_db=self.bands_db[kept])

    def centred(self, values: NDArray) -> NDArray[np.float32]:
        """(n_words, n) around each reader's own mean, with 0 for NaN."""
        table = pd.DataFrame(values)
        means = table.groupby(self.words["participant"].to_numpy()).transform("mean")
        return (table - means).fillna(0).to_numpy(np.float32, copy=True)


def _plain(cells: pd.Series) -> NDArray:
    values = cells.to_numpy()
    return values.astype(str) if values.dtype == object else values


def _items(table: pd.DataFrame) -> NDArray[np.intp]:
    """Texts count as one item if the table says so, or if their wording is the same."""
    wording = table["word"].astype(str).groupby(table["text_id"]).transform(" ".join)
    named = table.get("item", table["text_id"]).fillna("").astype(str)
    items = pd.factorize(named.where(named != "", table["text_id"].astype(str)))[0]
    n = len(table)
    links = coo_array((np.ones(n), (items, n + pd.factorize(wording)[0])), shape=(2 * n, 2 * n))
    return csgraph.connected_components(links, directed=False)[1][items]
