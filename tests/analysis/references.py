"""The obvious, slow versions that the fast statistics must agree with."""

from itertools import combinations

import numpy as np
from scipy import stats
from scipy.spatial.distance import pdist


def plain_rsa(pattern, vectors):
    return stats.spearmanr(pdist(pattern, "correlation"), pdist(vectors, "cosine")).statistic


def plain_encoding(pattern, vectors, confounds=None, tested=None):
    """Leave-two-out similarity encoding of (n_items, n_features), one fold at a time."""
    n_items = len(pattern)
    design = np.column_stack([np.ones(n_items), *([] if confounds is None else [confounds])])
    weights = np.corrcoef(vectors)
    scores = []
    for pair in combinations(range(n_items), 2):
        training = np.delete(np.arange(n_items), pair)
        left = pattern - design @ np.linalg.lstsq(design[training], pattern[training])[0]
        for item in pair:
            if tested is None or tested[item]:
                predicted = weights[item, training] @ left[training]
                scores.append(stats.spearmanr(predicted, left[item]).statistic)
    return np.mean(scores)


def ridge_folds(eeg, vectors, folds):
    """Each fold's training and test data, scaled and centred as `ridge_scores` documents."""
    features = stats.zscore(vectors) / np.sqrt(vectors.shape[1])
    eeg = eeg.copy()
    for fold in np.unique(folds):
        features[folds == fold] -= features[folds == fold].mean(axis=0)
        eeg[folds == fold] -= eeg[folds == fold].mean(axis=0)
    for fold in np.unique(folds):
        test = folds == fold
        yield features[~test], eeg[~test], features[test], eeg[test]
