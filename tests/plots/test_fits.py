import numpy as np
import pytest

from foldpath.plots.close_up import with_close_up
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.fits import Capped, Fitted
from foldpath.plots.marks import Line, Rule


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


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("ylim", [None, (1, 100)])
def test_errors_near_overflow_run_off_a_logarithmic_axis(ylim):
    marks = [Line([0, 1, 2], [5, 1e200, 1e307]), Rule(y=0.5)]
    figure = Figure("", [Panel(marks, yscale="log", ylim=ylim)])
    assert figure.render().startswith(b"\x89PNG")
    bottom, top = figure.draw().axes[0].get_ylim()
    assert 0 < bottom < 5 < top < 1e200


def test_points_above_a_panel_are_marked_at_its_edge_with_the_highest_value():
    capped = Capped(Line([0, 1, 2, 3], [5, 2e3, 7, 3e25]), 1000)
    _, arrows = Figure("", [Panel([capped], ylim=(0, 1000))]).draw().axes[0].lines
    assert arrows.get_xdata().tolist() == [1, 3]
    assert arrows.get_label().endswith("3×10²⁵")
