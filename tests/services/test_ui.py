"""MLflow's UI in a real browser."""

import re
import signal
import socket
from urllib.parse import urlsplit

import pytest

pytestmark = pytest.mark.services

JOBS = ["x=1", "x=2", "x=3"]


@pytest.fixture(scope="module", autouse=True)
def sweep(module_folder):
    module_folder.run("-m", "study=errand", "study.x=1,2,3", "study.drawn=true")


def listens(link):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", urlsplit(link).port)) == 0


def listed_jobs(page):
    """Open the sweep in the table of runs, and return the names under it."""
    sweep = page.get_by_role("gridcell", name="errand sweep over study.x")
    sweep.get_by_role("button").click()
    jobs = page.get_by_role("link", name=re.compile(r"^x=\d$"))
    jobs.nth(len(JOBS) - 1).wait_for()
    return sorted(jobs.all_inner_texts())


def test_the_link_lands_on_runs_that_can_be_compared_and_opened(module_folder, page):
    server = module_folder.start("ui", "--port=0")
    link = server.stdout.readline().split()[-1]
    assert urlsplit(link).hostname == "127.0.0.1"
    page.goto(link)
    assert listed_jobs(page) == JOBS

    for name in ("x=2", "x=3"):
        page.get_by_role("row").filter(has_text=name).get_by_role("checkbox").first.check()
    page.get_by_role("button", name="Compare", exact=True).click()
    page.get_by_role("heading", name="Comparing 2 Runs").wait_for()
    row = page.get_by_role("row").filter(has=page.get_by_role("rowheader", name="study.x"))
    row.wait_for()
    assert sorted(row.get_by_role("cell").all_inner_texts()) == ["2", "3"]
    comparison = page.url

    page.get_by_role("link", name="curve_end/loss", exact=True).click()
    page.locator(".scatterlayer path.js-line").nth(1).wait_for(state="attached")

    page.goto(comparison)
    page.get_by_role("link", name=re.compile("^[0-9a-f]{32}$")).first.click()
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("figures", exact=True).click()
    page.get_by_text("curve.png", exact=True).click()
    figure = page.get_by_role("img", name="figures/curve.png").element_handle()
    page.wait_for_function("image => image.naturalWidth > 500", arg=figure)

    module_folder.kill(server, signal.SIGINT)
    module_folder.finish(server)
    module_folder.until(lambda: not listens(link))


@pytest.mark.parametrize("stop", ["the terminal closes", "it is told to end"])
def test_the_server_ends_with_the_command(module_folder, stop):
    server = module_folder.start("ui", "--port=0")
    link = server.stdout.readline().split()[-1]
    assert listens(link)
    if stop == "the terminal closes":
        module_folder.kill(server, signal.SIGHUP)
    else:
        server.terminate()
    module_folder.until(lambda: not listens(link))


def test_a_bare_mlflow_ui_shows_the_same_runs(bare_ui, page):
    bare_ui.serve()
    page.goto(bare_ui.url)
    page.get_by_role("button", name="Model training").click()
    page.get_by_role("link", name="errand", exact=True).click()
    assert listed_jobs(page) == JOBS
