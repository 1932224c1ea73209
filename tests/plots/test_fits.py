import numpy as np

from foldpath.plots.close_up import with_close_up
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.fits import Fitted


def test_a_curve_that_leaves_its_panel_says_how_far():
    def notes(y):
        mark = Fitted(np.arange(3.0), np.array(y), (0, 1))
        axes = Figure("", [Panel([mark], ylim=(0, 1))]).draw().axes[0]
        return [text.get_text() for text in axes.texts]

    assert notes([3e20, 0.5, -40.0]) == ["▲ to 3×10²⁰", "▼ to -40"]
    assert notes([0.1, 0.5, 0.9]) == []


def test_a_close_up_is_added_only_for_a_wide_range():
    panel = Panel([], yscale="log")
    whole, near = with_close_up(panel, [np.array([1e-30, 5, 1e20, np.inf, np.nan])], (1, 100))
    assert whole.ylim[0] < 1e-30
    assert 1e20 < whole.ylim[1] < 1e30
    assert near.ylim == (1, 100)
    assert len(with_close_up(panel, [np.array([2.0, 300])], (1, 100))) == 1
