import io

import matplotlib as mpl
import seaborn as sns
from matplotlib.figure import Figure

from foldpath.plots.style import style


def drawn():
    canvas = Figure((3, 2))
    axes = canvas.add_subplot(title="title", xlabel="x", ylabel="y")
    axes.plot([0, 1, 3], "o-", label="line")
    axes.bar([0, 1], [1, 2], label="bars")
    axes.legend(title="legend")
    canvas.savefig(pixels := io.BytesIO(), format="raw")
    return pixels.getvalue()


def test_the_style_draws_what_seaborns_does():
    own = {"font.family": "DejaVu Sans", "grid.color": "0.92", "text.hinting": "none"}
    with sns.axes_style("whitegrid"), sns.plotting_context("paper", 1.1), mpl.rc_context(own):
        expected = drawn()
    with style(1):
        assert drawn() == expected
