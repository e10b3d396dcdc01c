"""The [cleaning] and [analysis] tables of study.toml."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

MAX_EPOCH_MS = 20_000


def _check_span(span_ms: tuple[float, ...]) -> tuple[float, ...]:
    if len(span_ms) != 2 or not span_ms[0] < span_ms[1]:
        raise ValueError("give a start and a later end in ms, such as [300, 500]")
    if max(map(abs, span_ms)) > MAX_EPOCH_MS:
        raise ValueError(f"times must lie within {MAX_EPOCH_MS} ms of the word")
    return span_ms


SpanMs = Annotated[tuple[float, ...], AfterValidator(_check_span)]
OptionalSpanMs = Annotated[
    tuple[float, ...], AfterValidator(lambda span_ms: span_ms and _check_span(span_ms))
]


class CleaningSettings(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """How recordings become clean epochs."""

    as_published: bool = False
    """Ignore the settings below and do as the Factuality paper did, which rejects nothing."""
    high_pass_hz: float = Field(default=0.1, ge=0, le=10)
    """Slower changes than this are filtered out; 0 keeps them."""
    low_pass_hz: float = Field(default=30, ge=5, le=500)
    """Faster changes than this are filtered out."""
    rate_hz: float = Field(default=250, ge=20, le=2048)
    """Recordings with more samples a second than this are resampled to it."""
    epoch_ms: SpanMs = (-200, 1500)
    """The start and end of each epoch, from the moment that the word appears."""
    baseline_ms: OptionalSpanMs = ()
    """The span whose mean is subtracted from each epoch, such as [-200, 0]; [] for none."""
    reference: str = Field(default="average", min_length=1)
    """Either "average", "mastoids", "recorded", or channel names such as "EXG1, EXG2"."""
    repair_channels: bool = True
    """Find bad electrodes and rebuild them from their neighbours."""
    remove_eyes: bool = True
    """Remove blinks and eye movements by independent component analysis (ICA)."""
    rejection: Literal["threshold", "autoreject", "none"] = "threshold"
    """Drop epochs beyond reject_uv, let autoreject repair or drop them, or keep them all."""
    reject_uv: float = Field(default=200, ge=10, le=10_000)
    """An epoch is dropped when an electrode's lowest and highest values differ by more."""
    live_epochs: bool = False
    """Analyse the epochs that were saved during each run, and skip all of this cleaning."""

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.high_pass_hz >= self.low_pass_hz:
            raise ValueError("high_pass_hz must be below low_pass_hz")
        if self.low_pass_hz > 0.4 * self.rate_hz:
            raise ValueError(f"rate_hz must be at least {2.5 * self.low_pass_hz:g} for low_pass_hz")
        if self.baseline_ms and not (
            self.epoch_ms[0] <= self.baseline_ms[0] and self.baseline_ms[1] <= self.epoch_ms[1]
        ):
            raise ValueError("baseline_ms must lie within epoch_ms")
        return self

    def in_effect(self) -> "CleaningSettings":
        """These settings, or the Factuality paper's (section 3.4) if they were asked for."""
        if not self.as_published:
            return self
        return CleaningSettings(
            as_published=True,
            epoch_ms=(0, 1500),
            repair_channels=False,
            remove_eyes=False,
            rejection="none",
        )


class AnalysisSettings(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """What is computed from the clean epochs."""

    windows_ms: dict[str, SpanMs] = Field(
        default={"Overall": (0, 1500), "N400": (250, 500), "P600": (500, 1000)},
        min_length=1,
        max_length=20,
    )
    """The named time windows in which amplitudes and similarities are measured."""
    channel_groups: dict[str, tuple[str, ...]] = Field(default={}, max_length=20)
    """Named lists of electrodes or regions (frontal, central, parietal, centroparietal), such as
    { Midline = ["Fz", "Cz", "Pz"] }; with none, all electrodes and the first three regions."""
    contrasts: tuple[tuple[str, str], ...] = ()
    """Pairs of conditions to subtract, such as [["unrelated", "related"]]; [] for every pair."""
    word_sets: tuple[str, ...] = ("fact_dependency", "fact_entity", "fact_pos", "fact_tfidf")
    """Yes-or-no columns of words.tsv whose words are compared with all the others."""
    predictors: tuple[str, ...] = ("surprisal", "frequency", "length")
    """Numeric columns of words.tsv whose effects on the EEG are estimated together."""
    nuisance: tuple[str, ...] = ("length", "frequency")
    """Numeric columns of words.tsv that a language model must explain more than."""
    unit: Literal["word", "token"] = "word"
    """Count each displayed word once in the fact-word tables, or once a token as the paper did."""
    pattern: Literal["channels-by-time", "channel-mean"] = "channels-by-time"
    """Compare words by their whole pattern, or by the mean of each group's electrodes."""
    layers: bool = True
    """Compare the EEG with every layer of the main language model."""
    searchlight: bool = True
    """Map where on the scalp the EEG resembles the main language model."""
    searchlight_radius_mm: float = Field(default=30, gt=0, le=200)
    """How far around each electrode the searchlight reaches."""
    searchlight_ms: float = Field(default=100, ge=10, le=1000)
    """The full width in time of the searchlight."""
    encoding: bool = True
    """Predict the EEG from the main language model's vectors by ridge regression."""
    test_ms: SpanMs = (0, 1000)
    """The span that the tests over time search."""
    n_permutations: int = Field(default=1024, ge=100, le=100_000)
    """How many random relabellings each permutation test draws."""
    alpha: float = Field(default=0.05, gt=0, le=0.5)
    """A result is called significant when its corrected p-value is below this."""
    min_correct_percent: float = Field(default=50, ge=0, lt=100)
    """A participant counts only if more than this share of their answers is correct."""
    min_kept_percent: float = Field(default=25, ge=0, le=100)
    """A participant counts only if at least this share of their epochs survives cleaning."""
