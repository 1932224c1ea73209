"""The manual's examples run, and its links lead somewhere.

On each page the `sh` and `python` blocks run in order in one empty folder. A block whose first line
is a comment that names a file is saved as that file instead.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# ([\w./-]+\.\w+)\n")


def name(page):
    return str(page.relative_to(ROOT))


def blocks(page):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(kind, code) for kind, code in found if kind in ("sh", "python", "yaml")]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=name)
def test_the_examples_run(page, tmp_path):
    script = ["import pathlib, subprocess, sys", "sys.path.insert(0, '')"]
    for kind, code in blocks(page):
        if saved := FILE_NAME.match(code):
            script += [
                f"pathlib.Path({saved[1]!r}).parent.mkdir(parents=True, exist_ok=True)",
                f"pathlib.Path({saved[1]!r}).write_text({code[saved.end() :]!r}, 'utf-8')",
            ]
        elif kind == "sh":
            script.append(f"subprocess.run(['bash', '-ec', {code!r}], check=True)")
        elif kind == "python":
            script.append(code)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-c", "\n".join(script)],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_and_images_exist(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:)([\w./-]+\.\w+|[\w./-]+/|LICENSE)[)#]", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
