from pathlib import Path

import pytest

import foldpath.gallery
from foldpath.report.derivation import derivation_html

ARGUMENTS = sorted(Path(foldpath.gallery.__file__).parent.glob("*/*.md"))
MANUAL = "".join(
    page.read_text(encoding="utf-8")
    for page in (Path(__file__).parents[2] / "docs" / "gallery").glob("*.md")
)


def test_every_proved_result_has_its_argument():
    proved = {"svm", "kernel_offset", "gaussian_1nn", "xor", "losses", "shattering", "whack_a_mole"}
    assert proved <= {file.stem for file in ARGUMENTS}


@pytest.mark.parametrize("file", ARGUMENTS, ids=lambda file: file.stem)
def test_an_argument_is_typeset_in_its_report_and_linked_from_the_manual(file, study):
    derivation = study(file.stem).derivation
    assert derivation == file.read_text(encoding="utf-8")
    html = derivation_html(derivation)
    assert "<math" in html
    assert "$" not in html
    assert "\\" not in html
    assert f"gallery/{file.parent.name}/{file.name})" in MANUAL
