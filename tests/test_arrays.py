import numpy as np
from scipy.stats import rankdata

from foldpath.arrays import mean_ranks


def test_mean_ranks_are_scipys():
    values = np.random.default_rng(0).normal(size=200).round(1)
    assert mean_ranks(values).tolist() == rankdata(values).tolist()
