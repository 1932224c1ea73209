"""CommonMark with LaTeX, as HTML with MathML, which a browser typesets with no script."""

from collections.abc import Mapping
from typing import Any

from markdown_it import MarkdownIt
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.dollarmath import dollarmath_plugin

from foldpath.errors import FoldpathError


def derivation_html(source: str) -> str:
    """Raw HTML stays text, and the headings come under the page's own."""
    converter = LatexToMathML(fancy_error=False, id_prefix="equation-")

    def mathml(latex: str, options: Mapping[str, Any]) -> str:
        try:
            return converter.convert_with_global_state(latex, displaystyle=options["display_mode"])
        except LatexError as error:
            raise FoldpathError(f"cannot typeset ${latex}$ in the derivation: {error}") from None

    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    markdown.use(dollarmath_plugin, renderer=mathml, allow_labels=False, double_inline=True)
    tokens = markdown.parse(source)
    headings = [token for token in tokens if token.type.startswith("heading_")]
    highest = min((int(token.tag[1]) for token in headings), default=0)
    for token in headings:
        token.tag = f"h{min(6, int(token.tag[1]) - highest + 3)}"
    return markdown.renderer.render(tokens, markdown.options, {})
