"""What is known of one person's natural reading, word by word."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...stimuli.tasks import NORMAL, TASK_SPECIFIC

__all__ = ["NORMAL", "TASK_SPECIFIC", "NaturalReader"]


@dataclass(frozen=True, eq=False)
class NaturalReader:
    participant: str
    words: pd.DataFrame
    """Every word of every sentence read, in the order shown: `viewing` (the sentence's number in
    time, from 0), `text_id`, `position`, `word`, `task` and the reading measures."""
    fixations: pd.DataFrame
    """Those on words, in order: `viewing`, `text_id`, `position`, `duration_ms`, `pupil`."""
    bands_uv: NDArray[np.float32]
    """(len(words), 5, n_channels): the mean of a word's fixations, or NaN if none has clean EEG."""
