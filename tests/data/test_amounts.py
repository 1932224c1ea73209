import numpy as np
import pytest

from foldpath.data.roles.amounts import is_skewed_amount, natural_bounds

rng = np.random.default_rng(0)
TARGETS = {
    "price": (rng.lognormal(5, 0.8, 300), (0, None), True),
    "count": (rng.negative_binomial(1, 0.2, 300), (0, None), True),
    "claim": (rng.lognormal(7, 1, 300) * (rng.random(300) < 0.3), (0, None), True),
    "debt": (-rng.lognormal(5, 0.8, 300), (None, 0), False),
    "profit": (rng.lognormal(0, 1, 300) - 1, (None, None), False),
    "height": (rng.normal(170, 9, 300), (0, None), False),
    "share": (rng.beta(2, 1, 300), (0, 1), False),
    "percentage": (100 * rng.beta(2, 1, 300), (0, 100), False),
    "rating": (rng.integers(1, 6, 300), (1, 5), False),
    "constant": (np.full(300, 3.0), (0, None), False),
}


@pytest.mark.parametrize("kind", TARGETS)
def test_the_range_and_the_skew_of_common_targets(kind):
    y, bounds, skewed = TARGETS[kind]
    assert (natural_bounds(y), is_skewed_amount(y)) == (bounds, skewed)


def test_a_series_may_go_on_past_its_latest_level():
    assert natural_bounds(np.linspace(50, 99, 300), drifts=True) == (0, None)
    assert natural_bounds(np.repeat([3.0, 4, 5], 100), drifts=True) == (0, None)
