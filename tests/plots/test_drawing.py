import re
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

import foldpath
from foldpath.errors import FoldpathError
from foldpath.plots.drawing import draw
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.marks import Estimates, Line, Text
from foldpath.plots.mathtext import mathtext

NAME = "a\x00\x01\x1b\ud800\uffffz"


class Labels:
    def draw(self, axes):
        axes.set_yticks([0, 1], [NAME, "plain"])
        axes.annotate(NAME, (0, 0))


def test_characters_that_xml_forbids_are_drawn_as_replacements():
    panel = Panel([Line([0, 1], [0, 1], NAME), Labels()], NAME, NAME, NAME)
    figure = Figure(NAME, [panel])
    svg = figure.render("svg")
    assert ElementTree.fromstring(svg).tag.endswith("svg")
    assert svg.decode().count("a" + 5 * "\ufffd" + "z") == 7
    assert figure.render("png").startswith(b"\x89PNG")
    assert figure.render("pdf").startswith(b"%PDF")


@pytest.mark.slow
def test_every_figure_of_a_table_with_control_characters_is_well_formed():
    x = np.random.default_rng(0).normal(size=(60, 2))
    frame = pd.DataFrame(x, columns=["a\x01", "b\x1b"])
    frame["y\x02"] = np.where(x[:, 0] > 0, "up\x03", "down\x04")
    result = foldpath.compare(frame, "y\x02", models=["logistic", "tree"], folds=3, workers=1)
    assert result.figures
    for figure in result.figures.values():
        assert ElementTree.fromstring(figure.render("svg")).tag.endswith("svg")


def glyph_runs(figure):
    """Matplotlib names each run of glyphs in a comment."""
    return figure.render("svg").decode()


def drawn_width(label):
    canvas = Figure("t", [Panel([Line([0, 1], [0, 1])], label)]).draw()
    return canvas.axes[0].xaxis.label.get_window_extent().width


def test_only_marked_text_is_typeset():
    assert drawn_width(mathtext(r"$\lambda$")) == pytest.approx(drawn_width("λ"), abs=3)
    assert drawn_width(r"$\lambda$") > 5 * drawn_width("λ")
    both = drawn_width("$ a $ \\" + mathtext(r"$\lambda$"))
    assert both == pytest.approx(drawn_width("$ a $ \\ λ"), abs=5)


def test_a_formula_is_typeset_wherever_a_label_can_stand():
    label = "$x^$ " + mathtext(r"$\alpha + \beta$")
    marks = [Line([0, 1], [0, 1], label), Estimates([label, "$y^$"], [0, 1]), Text(0, 0, label)]
    figure = Figure(label, [Panel(marks, label, label, label)])
    assert glyph_runs(figure).count(r"<!-- \$x^\$ $\alpha + \beta$ -->") == 7
    assert figure.description.startswith(r"$x^$ $\alpha + \beta$")


def test_a_formula_that_cannot_be_typeset_is_quoted():
    with pytest.raises(FoldpathError, match=r"cannot typeset the label .*nonsense"):
        drawn_width(mathtext(r"$\nonsense$"))


@pytest.mark.parametrize(("panels", "inches"), [(1, 3.25), (3, 6.75)])
def test_a_pdf_is_a_column_wide_or_two_with_truetype_fonts(panels, inches):
    pdf = Figure("A title", panels * [Panel([Line([0, 1], [0, 1])], "x", "y")]).render("pdf")
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == pytest.approx(72 * inches)
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf


@pytest.mark.parametrize("medium", ["screen", "phone", "paper"])
def test_no_text_is_cut_off_and_the_smallest_is_known(medium):
    marks = [Line([0, 1], [0, 1], "a long name for a series, " * 3), Text(0.5, 0.5, "a", size=6)]
    named = Panel([Estimates(["flipper_length_mm"], [1])], "the rise in the held-out Brier score")
    figure = Figure("A finding that takes many words, " * 4, [Panel(marks, "x", "y"), named])
    canvas = draw(figure, medium)
    inked = canvas.get_tightbbox()
    assert canvas.bbox_inches.contains(*inked.min)
    assert canvas.bbox_inches.contains(*inked.max)
    sizes = [text.get_fontsize() for text in canvas.findobj(mpl.text.Text) if text.get_text()]
    assert figure.image(medium).smallest_text == min(sizes) == (9 if medium == "phone" else 6)


@pytest.mark.parametrize("medium", ["screen", "phone", "paper"])
def test_a_legend_stays_inside_its_figure(medium):
    labels = ["a", "b", "c", "W" * 22, "e", "W" * 22, "g"]
    canvas = draw(Figure("Seven", [Panel([Line([0, 1], [0, 1], name) for name in labels])]), medium)
    [legend] = canvas.legends
    assert 0 <= legend.get_window_extent().x0 < legend.get_window_extent().x1 <= canvas.bbox.x1
