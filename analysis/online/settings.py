"""The [online] table of study.toml."""

from typing import Self

from pydantic import BaseModel, Field, model_validator


class OnlineSettings(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """The live results and the live epochs. The recording itself is never filtered."""

    highpass_hz: float = Field(default=0.1, ge=0.01, le=10)
    """Slower changes than this are filtered out of the live epochs."""
    lowpass_hz: float = Field(default=30.0, ge=5, le=200)
    """Faster changes than this are filtered out of the live epochs."""
    reference: list[str] = Field(default=[], max_length=256)
    """The channels to use as reference, such as both mastoids; empty for the average of all."""
    epoch_start_ms: float = Field(default=-200.0, ge=-2000, le=-20)
    """Where an epoch starts; the time up to the word's onset is its baseline."""
    epoch_end_ms: float = Field(default=1000.0, ge=100, le=5000)
    """Where an epoch ends, counted from the word's onset."""
    reject_uv: float = Field(default=150.0, ge=10, le=100_000)
    """An epoch is left out of the live results when a good channel swings by more than this."""
    show_differences: bool = False
    """Show condition differences and RSA in real runs too, although peeking can bias a study."""

    @model_validator(mode="after")
    def _check_band(self) -> Self:
        if self.highpass_hz >= self.lowpass_hz:
            raise ValueError("highpass_hz must be below lowpass_hz")
        return self
