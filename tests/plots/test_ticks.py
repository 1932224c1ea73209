import numpy as np
import pytest

from foldpath.plots.figure import Figure, Panel
from foldpath.plots.marks import Line
from foldpath.plots.ticks import SignedLog


@pytest.mark.parametrize("largest", [1e-9, 3, 1e6, 1e40])
def test_signed_logarithms_have_evenly_spaced_ticks_in_any_units(largest):
    marks = [Line([0, 1], [-largest, largest]), SignedLog(largest)]
    axes = Figure("", [Panel(marks)]).draw().axes[0]
    heights = np.sort(axes.yaxis.get_transform().transform(axes.get_yticks()))
    assert len(heights) >= 7
    assert np.diff(heights) == pytest.approx(np.diff(heights).mean(), rel=0.01)
