"""A finding: one tested effect, as the report's first screen and findings.tsv give it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isnan, nan
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

SPAN_SHARE = 0.2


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
    """With start_ms, the unbroken significant span in which the effect has a fifth of its peak."""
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
    p_holm: float = nan
    """Corrected for the other findings too. Where there is one, it decides `significant`."""

    @classmethod
    def of_map(
        cls,
        analysis: str,
        effect: str,
        p: NDArray,
        values: NDArray,
        times_ms: NDArray,
        alpha: float,
        channels: Sequence[str] = (),
        strength: NDArray | None = None,
        **details: Any,
    ) -> Self:
        """From corrected `p` and the `values` tested, each (n_times,) or (n_times, n_channels).

        `strength` places the peak and the span, where the values are not what was tested.
        """
        times_ms = np.round(times_ms, 3)
        p, values = p.reshape(len(times_ms), -1), values.reshape(len(times_ms), -1)
        strength = np.nan_to_num(values if strength is None else strength.reshape(p.shape))
        sizes = np.where(p == p.min(), np.abs(strength), -1)
        time, channel = np.unravel_index(sizes.argmax(), sizes.shape)
        if significant := bool(p.min() < alpha):
            # TFCE lends a strong effect's significance to the faintest points that touch it.
            strong = strength * np.sign(strength[time, channel]) >= SPAN_SHARE * sizes.max()
            runs = ndimage.label(((p < alpha) & strong).any(axis=1))[0]
            span_ms = times_ms[runs == runs[time]]
            half_ms = np.diff(times_ms).mean() / 2 if len(times_ms) > 1 else 0
            details |= {"start_ms": span_ms[0] - half_ms, "end_ms": span_ms[-1] + half_ms}
        return cls(
            analysis,
            effect,
            significant,
            float(p.min()),
            peak_ms=float(times_ms[time]),
            peak_channel=channels[int(channel)] if len(channels) else "",
            peak_value=float(values[time, channel]),
            **details,
        )


def holm(p: Sequence[float] | NDArray) -> NDArray:
    """Holm's step-down correction. A NaN is no test, and stays NaN."""
    p = np.asarray(p, dtype=float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    corrected = np.full(len(p), nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


def corrected_together(findings: Sequence[Finding], alpha: float) -> list[Finding]:
    """Of ten tests at 5%, one is often significant by chance. Of these, any is 5% of the time."""
    return [
        replace(finding, p_holm=float(p), significant=bool(p < alpha))
        for finding, p in zip(findings, holm([finding.p for finding in findings]), strict=True)
    ]


def format_p(p: float) -> str:
    if isnan(p):
        return "not tested"
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
