"""A result that shows its report when it is the value of a notebook cell."""

from foldpath.report.figures import illustrations
from foldpath.report.page import render_page
from foldpath.studies.result import Result


class DisplayedResult(Result):
    """A `Result` that Jupyter can display."""

    def _repr_html_(self) -> str:
        return render_page(self, illustrations(self), whole_page=False)


def displayed(result: Result) -> Result:
    """The same result, able to display itself."""
    return DisplayedResult(**vars(result))
