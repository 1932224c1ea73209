import pytest

from foldpath.errors import FoldpathError
from foldpath.report.derivation import derivation_html


def test_latex_becomes_mathml_and_headings_come_under_the_pages():
    html = derivation_html("# Margin\n\nWith $w^2$:\n\n$$\\frac{2}{x}$$")
    assert "<h3>Margin</h3>" in html
    assert "<msup><mi>w</mi><mn>2</mn></msup>" in html
    assert '<math display="block"><mfrac><mn>2</mn><mi>x</mi></mfrac>' in html


def test_html_stays_text_and_nothing_is_fetched():
    html = derivation_html(r"<b>a</b> $\text{<b>}$ ![x](figure.png)")
    assert "<b>" not in html
    assert "<img" not in html


def test_a_formula_that_cannot_be_typeset_is_quoted():
    with pytest.raises(FoldpathError, match=r"cannot typeset \$\\frak\{"):
        derivation_html(r"$\frak{$")
