import numpy as np
import pandas as pd
import pytest

from foldpath.data.load import DataSettings, load_dataset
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
