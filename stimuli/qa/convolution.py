"""The temporal convolution (Bai et al. 2018) that ESSM puts between embeddings and encoder."""

import torch
from torch import nn
from torch.nn.utils.parametrizations import weight_norm

KERNEL_TOKENS = 3
DROPOUT = 0.1


class ResidualBlock(nn.Module):
    """Twice: dilated causal convolution with weight norm, nonlinearity, dropout. Then the sum."""

    def __init__(self, width: int, channels: int, dilation: int) -> None:
        super().__init__()
        layers = []
        for n_in, n_out in ((width, channels), (channels, width)):
            convolution = weight_norm(nn.Conv1d(n_in, n_out, KERNEL_TOKENS, dilation=dilation))
            past_only = nn.ConstantPad1d(((KERNEL_TOKENS - 1) * dilation, 0), 0.0)
            # ReLU has no gradient at zero, so with it a neutral block would never learn.
            layers += [past_only, convolution, nn.GELU(), nn.Dropout(DROPOUT)]
        self.branch = nn.Sequential(*layers)
        # With the last gain and bias at zero the block is the identity: the backbone is unharmed.
        last = layers[-3]
        nn.init.zeros_(last.get_parameter("parametrizations.weight.original0"))
        nn.init.zeros_(last.get_parameter("bias"))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        """(batch, n_tokens, width) in and out."""
        return tokens + self.branch(tokens.transpose(1, 2)).transpose(1, 2)


def temporal_convolution(width: int, channels: int, n_blocks: int) -> nn.Sequential:
    return nn.Sequential(*(ResidualBlock(width, channels, 2**depth) for depth in range(n_blocks)))
