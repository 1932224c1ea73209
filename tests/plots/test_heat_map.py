import numpy as np
import pytest

from foldpath.plots.drawing import draw
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.heat_map import HeatMap
from foldpath.plots.validation import grid_map


def test_numbers_rise_upwards_and_to_the_right_whatever_the_order_of_the_grid():
    down, across = [1, 3, 2], [30, 20, 10]
    heat = grid_map(np.add.outer(down, across), down, across, "sum", (0, 0))
    assert (heat.rows, heat.columns) == (["3", "2", "1"], ["10", "20", "30"])
    assert heat.values.tolist() == [[13, 23, 33], [12, 22, 32], [11, 21, 31]]
    assert heat.values[heat.marked] == 31


def test_words_keep_their_order():
    heat = grid_map(np.eye(2), ["b", "a"], [None, 3], "", (1, 0))
    assert (heat.rows, heat.columns, heat.marked) == (["b", "a"], ["None", "3"], (1, 0))


@pytest.mark.parametrize("sign", [1, -1])
def test_the_best_cells_and_the_worst_can_each_be_told_apart(sign):
    scores = sign * (14 + np.geomspace(0.1, 1000, 25))
    heat = grid_map(scores.reshape(5, 5), range(5), range(5), "", (0, 0), sign < 0)
    image = Figure("", [Panel([heat])]).draw().axes[0].images[0]
    assert len({tuple(colour) for colour in image.to_rgba(scores, bytes=True)}) == 25


def test_values_are_written_only_where_they_fit():
    heat = HeatMap(np.full((5, 11), 0.125), list("abcde"), list("abcdefghijk"), "error")
    figure = Figure("Folds", [Panel([heat])], panel_size=(8.0, 3.2))
    written = [len(draw(figure, medium).axes[0].texts) for medium in ("screen", "phone")]
    assert written == [55, 0]
