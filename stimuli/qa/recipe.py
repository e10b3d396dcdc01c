"""Everything that decides what a training run produces."""

from pydantic import BaseModel, Field

DEFAULT_ANSWERER = "deepset/roberta-base-squad2"
STATE_FILE = "essm.pt"


class Recipe(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """The paper leaves all sizes open, so the defaults are BERT's usual ones for SQuAD."""

    backbone: str = "google-bert/bert-base-uncased"
    """The pretrained encoder: a Hugging Face name or a folder."""
    mask_share: float = Field(default=0.15, ge=0, le=0.5)
    """The share of tokens hidden in spans while training; 0 turns span masks off."""
    convolution_blocks: int = Field(default=2, ge=0, le=8)
    """Residual blocks, with dilations 1, 2, 4 and so on; 0 turns the convolution off."""
    convolution_channels: int = Field(default=128, ge=1, le=4096)
    """The width between a block's two convolutions."""
    backbone_dropout: bool = True
    """Whether the encoder keeps its own dropout, which is slow on a CPU."""
    window_tokens: int = Field(default=384, ge=32, le=8192)
    """The most tokens read at once, question included."""
    crop_tokens: int = Field(default=0, ge=0, le=8192)
    """Train on this many tokens of each window, with the question and the answer; 0 is on all."""
    epochs: int = Field(default=2, ge=1, le=1000)
    """Passes over the training questions."""
    batch_size: int = Field(default=16, ge=1, le=1024)
    """Windows in each step."""
    learning_rate: float = Field(default=5e-5, gt=0, le=1)
    """AdamW's peak rate, reached after a tenth of the steps and then lowered to zero."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """Fixes the new weights, the order of batches, the masks and dropout."""
