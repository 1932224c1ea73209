import re
import subprocess

import pandas as pd

from foldpath import Result
from foldpath.progress import current_listener
from foldpath.report.page import render_page
from foldpath.report.summary import print_summary
from foldpath.report.terminal import progress_bar
from foldpath.runs.next_steps import commands_for
from foldpath.tracking.run_directory import RunDirectory

RESULT = Result(
    "Which?",
    ["Outer splits chose knn.", "Each outer split has a low RMSE."],
    tables={"models": pd.DataFrame({"RMSE": [1.0], "standing": ["level"]})},
    notes=["A multilevel split."],
    glossary={
        "split": "[1]",
        "outer split": "[2]",
        "RMSE": "[3]",
        "level": "[4]",
        "unused": "[5]",
    },
)
ORDER = ["chose", "[2]", "low", "[3]", "standing", "[4]", "multilevel", "[1]"]


def landmarks(text):
    return re.findall(r"\[\d\]|\b(?:chose|low|standing|multilevel)\b", text)


def test_the_page_explains_each_term_once_where_it_first_stands():
    page = render_page(RESULT, {}).partition("</style>\n<article")[2]
    assert landmarks(page) == [*ORDER, "standing"]


def test_the_terminal_does_the_same(capsys):
    print_summary(RESULT)
    assert landmarks(capsys.readouterr().out) == ORDER


def test_a_log_gets_no_progress():
    outside = current_listener()
    with progress_bar():
        assert current_listener() is outside


def test_a_shell_reads_the_commands_as_they_were_meant(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "-it's $HOME & co"
    run = RunDirectory(tmp_path / name / ".replacement")
    predict, rerun, ui = commands_for(Result("Q", [], model=object()), run, tracked=True).values()
    script = f'foldpath() {{ printf \'%s\\n\' "$1" "$2"; }}; {predict}; {rerun}; {ui}'
    words = subprocess.check_output(["sh", "-c", script], text=True).splitlines()
    assert words == ["predict", f"./{name}", "rerun", f"./{name}", "ui", ""]
    assert commands_for(RESULT, run, repeatable=False) == {}
