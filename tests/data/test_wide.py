import numpy as np
import pandas as pd
import pytest

from foldpath.data.load import DataSettings, dataset_from_frame, load_dataset
from foldpath.data.options import Dialect
from foldpath.data.read.files import read_table


def genes(n_rows=40, n_columns=900, seed=0):
    values = np.random.default_rng(seed).normal(size=(n_rows, n_columns)).round(4)
    return pd.DataFrame(values).add_prefix("gene_").copy()


@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}], ids=["point", "comma"])
def test_each_column_in_a_run_of_numbers_keeps_its_own_reading(tmp_path, dialect):
    frame, file = genes(), tmp_path / "genes.csv"
    frame.iloc[::7, 3] = frame.iloc[5, 500] = np.nan
    expected = frame.to_numpy(copy=True)
    frame.iloc[:4, 20], expected[:4, 20] = -999, np.nan
    frame["gene_30"], expected[:, 30] = ["01067", "80331"] * 20, [0, 1] * 20
    frame["gene_850"], expected[:, 850] = ["low", "high"] * 20, [1, 0] * 20
    frame.assign(y=frame["gene_0"]).to_csv(file, index=False, na_rep="NA", **dialect)
    data = load_dataset(DataSettings(path=file, group=False, time=False))
    np.testing.assert_array_equal(data.problem.X, expected)
    assert data.categories == {30: ("01067", "80331"), 850: ("high", "low")}

    renamed = frame.iloc[:, ::-1].rename(columns=lambda name: name.upper().replace("_", " "))
    renamed.to_csv(file, index=False, na_rep="NA", **dialect)
    np.testing.assert_array_equal(data.schema.encode(read_table(file, Dialect()))[0], expected)


def test_groups_that_the_rows_are_sorted_by_are_found_in_the_middle_of_a_wide_table():
    rng, donor = np.random.default_rng(1), np.arange(160) // 4
    frame = genes(40, 600).iloc[donor].reset_index(drop=True) + rng.normal(0, 0.8, (160, 600))
    frame["gene_300"], y = donor + 101, rng.normal(size=40)[donor] + rng.normal(0, 0.2, 160)
    data = dataset_from_frame(frame.copy().assign(y=y), DataSettings())
    assert pd.factorize(data.problem.groups)[0].tolist() == donor.tolist()


def test_none_of_thousands_of_counts_marks_groups_or_time_by_chance():
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(rng.lognormal(4, 2, 2_000), (100, 2_000))).add_prefix("g")
    data = dataset_from_frame(counts.assign(y=rng.normal(size=100)), DataSettings())
    assert data.problem.groups is None
    assert data.problem.times is None
