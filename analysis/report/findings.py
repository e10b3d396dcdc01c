"""A finding: one tested effect, as the report's first screen and findings.tsv give it."""

from dataclasses import dataclass
from math import isnan, nan


@dataclass(frozen=True)
class Finding:
    analysis: str
    """The kind of test, such as `erp`, `regression`, `rsa` or `encoding`."""
    effect: str
    """What was tested: a contrast, a predictor or a model."""
    significant: bool
    p: float
    """Corrected as `test` says; NaN when there were too few data to test."""
    start_ms: float = nan
    end_ms: float = nan
    """With start_ms, the unbroken significant span around the peak."""
    peak_ms: float = nan
    peak_channel: str = ""
    peak_value: float = nan
    unit: str = ""
    n: int = 0
    """The number of people, or of trials when one person is tested across trials."""
    test: str = ""
    title: str = ""
    """The effect in words for the report."""
    section: str = ""
    """The title of the section that shows it."""


def format_p(p: float) -> str:
    if isnan(p):
        return "not tested"
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
