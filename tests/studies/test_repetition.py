import numpy as np
import pytest
from scipy import stats

from foldpath.parallel import using_workers
from foldpath.studies.repetition import margin, repeat


@pytest.fixture(autouse=True)
def one_worker():
    with using_workers(1):
        yield


@pytest.mark.parametrize("batches", [1, 3, 7, 200])
def test_outcomes_come_in_the_order_of_their_seeds(batches):
    assert repeat(str, range(7), "runs", batches=batches) == list("0123456")


def test_outcomes_are_merged_within_each_batch_and_then_across_them():
    merged = repeat(str, range(7), "runs", lambda each: [f"({'+'.join(each)})"], batches=3)
    assert merged == ["((0+1+2)+(3+4+5)+(6))"]


def test_the_margin_is_that_of_the_t_interval():
    values = np.array([1.0, 4.0, 2.0, 8.0, 5.0])
    high = stats.ttest_1samp(values, 0).confidence_interval().high
    assert margin(values) == pytest.approx(high - 4)
