"""Gives other people's event tables the columns that the analysis knows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ....stimuli.materials import WORD_ID
from ....stimuli.tables import as_flag, find_column
from ...errors import AnalysisError

OURS = ("trial", "sample", "dropped", "compared", "visit")
"""Columns that the analysis writes. Other people's of the same name get a suffix."""


def standard_events(
    frame: pd.DataFrame, names: Sequence[str], column: str | None, where: str
) -> pd.DataFrame:
    """The events that count, under their old index. `names` are the default conditions.

    Where there are words, only they count. Without ids, a word's text is its id.
    """
    word_column = find_column(frame.columns, column or "word")
    if column and word_column is None:
        present = (
            f"Its columns are {', '.join(frame.columns)}."
            if len(frame.columns)
            else "It has no metadata."
        )
        raise AnalysisError(f"{where} has no column '{column}'. {present}")
    if word_column and frame[word_column].dtype.kind == "f" and (frame[word_column] % 1).any():
        raise AnalysisError(
            f"The column '{word_column}' of {where} holds numbers, and --column names the words. "
            "To test a number, list it in predictors under [analysis] in a --settings file."
        )
    events = frame.rename(columns={name: f"{name}_of_file" for name in OURS})
    own = _texts(events["condition"]) if "condition" in events else None
    events["condition"] = own if own is not None and any(own) else list(names)
    for name, default in {"target": False, "practice": False, "first_viewing": True}.items():
        cells = _texts(events[name]) if name in events else [""] * len(events)
        events[name] = np.array(
            [bool(as_flag(cell.removesuffix(".0"))) if cell else default for cell in cells], bool
        )
    events = events[events["first_viewing"] & ~events["practice"]].drop(columns="first_viewing")
    if word_column is None:
        return events.drop(columns=WORD_ID, errors="ignore")
    events = events.assign(word=_texts(frame.loc[events.index, word_column]))
    events = events[events["word"] != ""]
    if not set(WORD_ID) <= set(events):
        return events.assign(text_id=events["word"], position=1)
    positions = pd.to_numeric(events["position"], errors="coerce")
    events = events[positions.notna()]
    return events.assign(text_id=_texts(events["text_id"]), position=positions.dropna().astype(int))


def word_table(events: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """A row for each word of any visit. A number that differs between its trials is averaged."""
    with_words = [own for own in events if "word" in own and "text_id" in own]
    if not with_words:
        return pd.DataFrame(columns=[*WORD_ID, "word", "item", "target"])
    trials = pd.concat(with_words, ignore_index=True)
    trials = trials.drop(columns=["onset_s", "part", "dropped"], errors="ignore")
    by_word = trials.groupby(WORD_ID)
    if len(clashes := by_word["word"].nunique().loc[lambda counts: counts > 1]):
        text_id, position = clashes.index[0]
        raise AnalysisError(
            f"Word {position} of the text '{text_id}' is not the same word in every trial. "
            "Give each text its own text_id."
        )
    rules = {name: "mean" if kind.kind in "if" else "first" for name, kind in trials.dtypes.items()}
    words = by_word.agg({name: rules[name] for name in rules if name not in WORD_ID}).reset_index()
    item = _texts(words["item"]) if "item" in words else pd.Series("", index=words.index)
    return words.assign(item=item.where(item != "", words["text_id"]))


def _texts(cells: pd.Series) -> pd.Series:
    return cells.astype(object).where(cells.notna(), "").astype(str).str.strip()
