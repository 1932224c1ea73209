import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg

from foldpath.plots.figure import Figure, window_around
from foldpath.plots.regions import decision_panel

X = np.array([[0.0, 0.0], [10.0, 1.0], [10.0, 0.0]])
Y = np.array([0, 1, 0])


def upper_right(points):
    return (points[:, 0] > 5) & (points[:, 1] > 0.5)


def test_each_place_is_tinted_like_the_class_predicted_there():
    panel = decision_panel(upper_right, X, Y, ["no", "yes"], "a", "b")
    canvas = FigureCanvasAgg(Figure("regions", [panel]).draw())
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1]

    def is_orange(point):
        column, row = canvas.figure.axes[0].transData.transform(point).astype(int)
        red, _, blue, _ = pixels[row, column]
        return red > blue

    corners = [(2, 0.2), (2, 0.8), (8, 0.2), (8, 0.8)]
    assert [is_orange(corner) for corner in corners] == [False, False, False, True]


def test_each_class_has_its_own_labelled_points():
    _, no, yes = decision_panel(upper_right, X, Y, ["no", "yes"], "a", "b").marks
    assert (no.label, list(no.x), yes.label, list(yes.y)) == ("no", [0, 10], "yes", [1])
    assert no.marker != yes.marker


def test_a_constant_or_missing_attribute_still_has_a_range():
    assert window_around([np.array([3.0, np.nan, 3.0])], 0.06) == (2.5, 3.5)
    assert window_around([np.array([np.nan])]) == (-0.5, 0.5)
