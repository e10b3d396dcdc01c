"""The LSTM variational autoencoder, whose latent means are the EEG embedding.

As in the paper, the sequence is the electrodes and each step holds the five bands. Each LSTM adds
to a linear path that starts at the principal components, which a few minutes of EEG can support.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ..errors import AnalysisError
from ..gaze.bands import BANDS_HZ
from ..stats.arrays import finite_array
from .components import BandComponents
from .training import fit, in_batches, seeded, tensor, zeroed

N_BANDS = len(BANDS_HZ)
HIDDEN = 16
ELECTRODE_SIZE = 4
BATCH = 64
KL_WEIGHT = 0.01
"""The variance of the decoder's noise, where the features' is 1."""
RATES = {"encoder": 1e-2, "decoder": 1e-2, "posterior": 1e-4, "expand": 1e-4}


class _AlongElectrodes(nn.Module):
    def __init__(self, n_channels: int) -> None:
        super().__init__()
        self.electrodes = nn.Parameter(torch.randn(n_channels, ELECTRODE_SIZE))
        self.lstm = nn.LSTM(N_BANDS + ELECTRODE_SIZE, HIDDEN, batch_first=True, bidirectional=True)
        self.out = zeroed(nn.Linear(2 * HIDDEN, N_BANDS))

    def forward(self, bands: Tensor) -> Tensor:
        steps = torch.cat([bands.mT, self.electrodes.expand(len(bands), -1, -1)], dim=2)
        return bands + self.out(self.lstm(steps)[0]).mT


class BandAutoencoder(nn.Module):
    mean_db: Tensor
    scale_db: Tensor

    def __init__(self, n_channels: int, size: int) -> None:
        super().__init__()
        self.shape = {"n_channels": n_channels, "size": size}
        self.register_buffer("mean_db", torch.zeros(N_BANDS, n_channels))
        self.register_buffer("scale_db", torch.ones(N_BANDS, 1))
        self.encoder, self.decoder = _AlongElectrodes(n_channels), _AlongElectrodes(n_channels)
        self.posterior = zeroed(nn.Linear(N_BANDS * n_channels, 2 * size))
        self.expand = nn.Linear(size, N_BANDS * n_channels, bias=False)

    def loss(self, bands_db: Tensor) -> Tensor:
        """The negative evidence lower bound, up to a constant and a factor."""
        means, log_variances = self._encode(bands_db)
        noise = torch.randn_like(means) * (log_variances / 2).exp() if self.training else 0
        errors = (self._decode(means + noise) - bands_db) / self.scale_db
        divergence = means**2 + log_variances.exp() - log_variances - 1
        return (errors.square().sum() + KL_WEIGHT * divergence.sum()) / errors.numel()

    @torch.no_grad()
    def embed(self, bands_db: NDArray) -> NDArray[np.float32]:
        """(n, size) from (n, 5, n_channels) decibels. A row with NaN gives NaN."""
        if bands_db.shape[1:] != self.mean_db.shape:
            raise AnalysisError(
                f"This autoencoder takes {N_BANDS} bands of {self.shape['n_channels']} electrodes "
                f"a word, not {bands_db.shape[1:]}."
            )
        means = np.full((len(bands_db), self.shape["size"]), np.nan, np.float32)
        for rows in in_batches(np.flatnonzero(np.isfinite(bands_db).all(axis=(1, 2))), 512):
            if len(rows):
                means[rows] = self._encode(tensor(bands_db[rows]))[0].numpy()
        return means

    @torch.no_grad()
    def reconstruct(self, bands_db: NDArray) -> NDArray[np.float32]:
        return torch.cat([*map(self._decode, tensor(self.embed(bands_db)).split(512))]).numpy()

    @torch.no_grad()
    def start_at(self, components: BandComponents) -> None:
        """The best linear autoencoder of this kind, whose latents have a variance of 1."""
        size, standard = self.shape["size"], components.standard
        axes, spreads = tensor(standard.axes), tensor(standard.spreads).clamp(min=KL_WEIGHT**0.5)
        self.scale_db[:] = tensor(components.scales_db)
        self.mean_db[:] = tensor(standard.mean).view_as(self.mean_db) * self.scale_db
        self.posterior.weight[:size] = axes / spreads[:, None]
        self.posterior.bias[size:] = (KL_WEIGHT / spreads**2).log()
        self.expand.weight[:] = axes.T * spreads

    def _encode(self, bands_db: Tensor) -> tuple[Tensor, ...]:
        standard = (bands_db - self.mean_db) / self.scale_db
        return self.posterior(self.encoder(standard).flatten(1)).chunk(2, dim=1)

    def _decode(self, latents: Tensor) -> Tensor:
        standard = self.decoder(self.expand(latents).unflatten(1, self.mean_db.shape))
        return standard * self.scale_db + self.mean_db


def embedding_size(n_channels: int, share: float) -> int:
    return max(round(share * N_BANDS * n_channels), 1)


def train_autoencoder(bands_db: NDArray, size: int, n_steps: int, seed: int = 0) -> BandAutoencoder:
    """`bands_db` is (n, 5, n_channels)."""
    if len(bands_db) < 2 * N_BANDS:
        raise AnalysisError(f"Only {len(bands_db)} words have clean EEG to train on.")
    bands_db = finite_array(bands_db, "bands_db")
    if bands_db.ndim != 3 or bands_db.shape[1] != N_BANDS or not 0 < size <= bands_db[0].size:
        raise AnalysisError(f"Band features of shape {bands_db.shape} give no {size} latents.")
    with seeded(seed):
        model = BandAutoencoder(bands_db.shape[2], size)
        model.start_at(BandComponents.of(bands_db, size))
        fit(
            model,
            lambda rows: model.loss(tensor(bands_db[rows])),
            RATES,
            len(bands_db),
            n_steps,
            BATCH,
        )
    return model
