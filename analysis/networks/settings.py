"""The [networks] table of study.toml."""

from pydantic import BaseModel, Field

MAX_STEPS = 100_000


class NetworkSettings(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """The learned models of natural reading."""

    train: bool = True
    """Train and evaluate the autoencoder, the fixation predictor and the task classifier."""
    folds: int = Field(default=2, ge=2, le=10)
    """Readers and sentences are each split into this many groups, for folds² trainings."""
    eeg_share: float = Field(default=0.4, gt=0, le=1)
    """The size of a word's EEG embedding, as a share of its bands times its electrodes."""
    bert: str = Field(default="sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    """The pretrained encoder inside the task classifier: a Hugging Face name or a folder."""
    bert_layers: int = Field(default=2, ge=1)
    """How many of its layers are used, from the first; more than it has means all."""
    autoencoder_steps: int = Field(default=100, ge=1, le=MAX_STEPS)
    """The training steps of the autoencoder, each on 64 words."""
    predictor_steps: int = Field(default=150, ge=1, le=MAX_STEPS)
    """The most training steps of the fixation predictor, each on 32 sentences."""
    classifier_steps: int = Field(default=30, ge=1, le=MAX_STEPS)
    """The training steps of the task classifier, each on 16 sentences."""
