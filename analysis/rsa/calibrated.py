"""The default RSA for reading, which scores 0 and rejects at its stated rate without an effect.

Drift and differences between texts make nearby words alike in the EEG, as they are in any model.
So drift is taken out of the EEG and text means out of the model, and both sides' ranks are centred
for each lag within a text and for each pair of texts. Pairs from different texts can then be kept,
and they are most of the evidence. The null turns each text's vectors like a ring.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from scipy.spatial.distance import squareform

from ..stats.arrays import divide, orthonormal_basis, residuals, standard_columns
from ..stats.patches import Patches
from ..stats.shared_words import MAX_TEXT_WORDS, Selection, SharedWords
from ..stats.shuffles import shuffled_products
from ..stats.tfce import TfceResult, tfce_shuffle_test
from .ranks import check_size, pair_ranks
from .scores import MIN_ITEMS, model_ranks, pearson_products

BATCH_VALUES = 50_000_000


@dataclass(frozen=True)
class RsaResult:
    scores: np.ndarray
    """(n_readers, n_models, n_windows, n_channel_sets); NaN for a reader with too few words."""
    ceiling: np.ndarray
    """(2, n_windows, n_channel_sets): readers against the others, and against the whole group."""
    shuffled: np.ndarray
    """(n_permutations, n_models, n_windows, n_channel_sets): the group's statistic, true first."""
    test: TfceResult
    """(n_models, n_windows, n_channel_sets), one-tailed, corrected over all three axes."""
    n_words: int


def rsa_test(
    study: SharedWords,
    models: Iterable[Any],
    patches: Patches,
    adjacency: Any = None,
    *,
    nuisance: Any = None,
    include: Any = None,
    connected: bool = True,
    block_words: int = MAX_TEXT_WORDS,
    n_permutations: int = 1024,
    seed: int = 0,
) -> RsaResult:
    """Score and test `models`, each (n_words, n_dims); a word that any lacks (NaN) is left out.

    `nuisance` is (n_words, n_columns), such as length and frequency. `adjacency` is between the
    channel sets, and `connected=False` suits a grid of unrelated windows. Words are paired within
    runs of texts of up to `block_words`: time grows with it, and so does power.
    """
    patches.check(study.epoch_shape)
    vectors = [study.columns(model, "models") for model in models]
    nuisance = study.columns(nuisance, "nuisance")
    chosen = study.select([*vectors, nuisance], include)
    covariates = chosen.covariates(nuisance)
    basis = orthonormal_basis(np.hstack([chosen.drift(slow=False), covariates]))
    # A few dimensions of a transformer are so large that they would be all that a cosine sees.
    vectors = [residuals(standard_columns(model[chosen.rows]), basis) for model in vectors]
    orders = chosen.orders(n_permutations, seed)
    whiteners = [reading.whiteners(patches.channel_sets) for reading in chosen.readings]
    sums = _Sums(len(chosen.readings), len(vectors), len(patches), n_permutations)
    for span, block in chosen.blocks(block_words):
        if len(block) >= MIN_ITEMS:
            pairs = _Pairs(block, covariates[span])
            ranked = np.array([pairs.of_model(model[span]) for model in vectors])
            sums.add_block(pairs, ranked, orders[:, span] - span.start, patches, whiteners)
    shuffled = sums.shuffled.reshape(n_permutations, len(vectors), *patches.shape)
    return RsaResult(
        sums.scores().reshape(-1, len(vectors), *patches.shape),
        sums.ceiling().reshape(2, *patches.shape),
        shuffled,
        tfce_shuffle_test(shuffled, adjacency, connected=connected),
        len(chosen),
    )


class _Pairs:
    """The pairs of one run of texts, and what is held constant over them."""

    def __init__(self, block: Selection, covariates: np.ndarray) -> None:
        check_size(len(block))
        self.block = block
        first, second = np.triu_indices(len(block), 1)
        texts, n_words = block.texts, len(block)
        other = np.where(texts[first] == texts[second], second - first, n_words + texts[second])
        cells = texts[first] * 2 * n_words + other if block.running else np.zeros_like(first)
        self._cells = np.unique(cells, return_inverse=True)[1].astype(np.uint32)
        self._n_cells = int(self._cells.max()) + 1
        self._everyone = np.arange(n_words)
        drift = block.drift()
        self._bases = [basis.astype(np.float32) for basis in block.bases(drift)]
        # Removing drift leaves its own mark on the similarities of nearby words.
        whole = orthonormal_basis(drift)
        held = [(whole @ whole.T)[first, second]] if block.running else []
        for values in covariates.T:
            held += [values[first] * values[second], np.abs(values[first] - values[second])]
        columns = [self._centred(pairs.astype(np.float32), self._everyone) for pairs in held]
        columns = [column for column in columns if np.abs(column).max() > 1e-5]
        basis = orthonormal_basis(np.reshape(columns, (len(columns), len(first))).T)
        self._held = np.ascontiguousarray(basis.T, dtype=np.float32)

    def of_model(self, vectors: np.ndarray) -> np.ndarray:
        return self._partial(self._centred(model_ranks(vectors), self._everyone))

    def of_readers(
        self, channels: np.ndarray, window: slice, whiteners: list[np.ndarray]
    ) -> np.ndarray:
        """(n_readers, n_pairs), with 0 for the pairs that a reader lacks."""
        ranks = np.zeros((len(whiteners), len(self._cells)), np.float32)
        for number, reading in enumerate(self.block.readings):
            if len(reading.slots) >= MIN_ITEMS:
                pattern = reading.pattern(channels, window, whiteners[number])
                own = pair_ranks(pearson_products(residuals(pattern, self._bases[number])[None]))
                self._centred(own[0], reading.slots, ranks[number])
        return self._partial(ranks)

    def presence(self) -> np.ndarray:
        """(n_readers, n_pairs): whether the reader has both words."""
        first, second = np.triu_indices(len(self.block), 1)
        has = [np.isin(self._everyone, reading.slots) for reading in self.block.readings]
        return np.array([own[first] & own[second] & (own.sum() >= MIN_ITEMS) for own in has])

    def _centred(
        self, values: np.ndarray, slots: np.ndarray, out: np.ndarray | None = None
    ) -> np.ndarray:
        out = np.zeros(len(self._cells), np.float32) if out is None else out
        _centre_in_cells(values, slots, len(self.block), self._cells, self._n_cells, out)
        return out

    def _partial(self, pairs: np.ndarray) -> np.ndarray:
        pairs -= (pairs @ self._held.T) @ self._held
        return pairs


class _Sums:
    """Sums of products over the runs of texts, from which the correlations follow."""

    def __init__(self, n_readers: int, n_models: int, n_maps: int, n_permutations: int) -> None:
        self.shuffled = np.zeros((n_permutations, n_models, n_maps))
        self._products = np.zeros((n_readers, n_models, n_maps))
        self._model_squares = np.zeros((n_readers, n_models, 1))
        self._reader_sums = np.zeros((3, n_readers, n_maps))

    def add_block(
        self,
        pairs: _Pairs,
        models: np.ndarray,
        orders: np.ndarray,
        patches: Patches,
        whiteners: list[list[np.ndarray]],
    ) -> None:
        present = pairs.presence()
        self._model_squares[:, :, 0] += [models**2 @ own for own in present]
        places = list(patches)
        size = max(1, BATCH_VALUES // models.shape[1])
        for start in range(0, len(places), size):
            batch = places[start : start + size]
            group = np.empty((len(batch), models.shape[1]), np.float32)
            for index, (window, number) in enumerate(batch):
                own = [reader[number] for reader in whiteners]
                ranks = pairs.of_readers(patches.channel_sets[number], window, own)
                ranks.sum(axis=0, out=group[index])
                self._products[:, :, start + index] += ranks @ models.T
                self._reader_sums[:, :, start + index] += _group_sums(ranks, group[index], present)
            for number, model in enumerate(models):
                products = shuffled_products(squareform(model), orders, group)
                self.shuffled[:, number, start : start + size] += products

    def scores(self) -> np.ndarray:
        squares = self._model_squares * self._reader_sums[0][:, None]
        return np.where(squares > 0, divide(self._products, np.sqrt(squares)), np.nan)

    def ceiling(self) -> np.ndarray:
        """The lower and upper bound of Nili et al. (2014), averaged over readers."""
        own, with_group, group = self._reader_sums
        others = group - 2 * with_group + own
        shares = others > 1e-3 * own
        lower = divide(with_group - own, np.sqrt(own * others * shares))
        upper = divide(with_group, np.sqrt(own * group))
        n_sharing = shares.sum(axis=0)
        bounds = divide((np.array([lower, upper]) * shares).sum(axis=1), n_sharing)
        return np.where(n_sharing > 0, bounds, np.nan)


@njit(cache=True)
def _centre_in_cells(
    values: np.ndarray,
    slots: np.ndarray,
    n_words: int,
    cells: np.ndarray,
    n_cells: int,
    out: np.ndarray,
) -> None:
    """Put the pairs of `slots` among the pairs of all words, less the mean of their cell."""
    means, counts = np.zeros(n_cells), np.zeros(n_cells)
    for writing in (False, True):
        start = 0
        for index in range(len(slots) - 1):
            first, later = slots[index], slots[index + 1 :]
            offset = first * (2 * n_words - first - 3) // 2 - 1
            row = values[start : start + len(later)]
            start += len(later)
            if writing:
                for other in range(len(later)):
                    pair = np.uint64(offset + later[other])
                    out[pair] = row[other] - means[cells[pair]]
                continue
            # Runs of one cell are summed in registers.
            cell, total, count = cells[offset + later[0]], 0.0, 0
            for other in range(len(later)):
                here = cells[np.uint64(offset + later[other])]
                if here != cell:
                    means[cell] += total
                    counts[cell] += count
                    cell, total, count = here, 0.0, 0
                total += row[other]
                count += 1
            means[cell] += total
            counts[cell] += count
        means /= np.maximum(counts, 1)


@njit(cache=True, fastmath=True)
def _group_sums(ranks: np.ndarray, group: np.ndarray, present: np.ndarray) -> np.ndarray:
    """(3, n_readers): own·own, own·group and group·group over each reader's pairs."""
    sums = np.empty((3, len(ranks)))
    for reader in range(len(ranks)):
        own = with_group = whole = 0.0
        for pair in range(len(group)):
            weight = np.float32(present[reader, pair])
            own += weight * ranks[reader, pair] * ranks[reader, pair]
            with_group += weight * ranks[reader, pair] * group[pair]
            whole += weight * group[pair] * group[pair]
        sums[0, reader], sums[1, reader], sums[2, reader] = own, with_group, whole
    return sums
