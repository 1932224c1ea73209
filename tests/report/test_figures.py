import re

import matplotlib.pyplot as plt
import pandas as pd
import pytest
import seaborn as sns
import seaborn.objects as so

from foldpath import FoldpathError, Result
from foldpath.report.directory import write_result

ROWS = pd.DataFrame({"step": [1, 2, 3], "loss": [3, 2, 1], "kind": list("aab")})


def pdf_inches(path):
    return float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", path.read_bytes())[1]) / 72


@pytest.mark.slow
def test_matplotlib_and_seaborn_figures_are_written_and_left_as_they_were(tmp_path):
    plain, axes = plt.subplots()
    axes.plot([1, 2], label="training")
    axes.set(xlabel="step", ylabel=r"$\ell$", title="It falls")
    figures = {
        "plain": plain,
        "axes": sns.lineplot(ROWS, x="step", y="loss", ax=plt.subplots(figsize=(5, 2))[1]),
        "grid": sns.relplot(ROWS, x="step", y="loss", hue="kind"),
        "plot": so.Plot(ROWS, x="step", y="loss").add(so.Line()),
    }
    result = Result("Q", ["A."], figures=figures, captions={"plain": "Lower is better."})
    page = write_result(result, tmp_path, formats=["pdf"]).read_text(encoding="utf-8")
    assert r'alt="It falls: $\ell$ against step, showing training"' in page
    assert "Lower is better." in page
    for name in figures:
        assert (tmp_path / "figures" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert b"/FontFile2" in (tmp_path / "figures" / f"{name}.pdf").read_bytes()
    assert pdf_inches(tmp_path / "figures" / "plain.pdf") == pytest.approx(3.25, abs=0.1)
    assert pdf_inches(tmp_path / "figures" / "axes.pdf") > 4
    assert plain.get_size_inches().tolist() == [6.4, 4.8]
    assert not plt.fignum_exists(plain.number)


def test_what_is_no_figure_is_named_and_costs_no_numbers(tmp_path):
    with pytest.raises(FoldpathError, match=r'figures\["curve"\] is a list'):
        write_result(Result("Q", ["A."], {"loss": 1}, figures={"curve": [1]}), tmp_path)
    assert (tmp_path / "metrics.json").exists()
