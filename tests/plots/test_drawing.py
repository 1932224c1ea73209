from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import foldpath
from foldpath.plots.figure import Figure, Panel
from foldpath.plots.marks import Line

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
