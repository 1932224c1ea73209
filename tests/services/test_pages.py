"""Reports in a real browser: on a desktop and a phone, in print, in the dark and inside MLflow."""

import base64
import io
import re
from functools import cache
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest
from PIL import Image

pytestmark = pytest.mark.services

COMMANDS = {
    "comparison": [
        "study=compare",
        "data=iris",
        "split.folds=3",
        "study.models=[logistic,knn,tree]",
    ],
    "sweep": ["-m", "study=errand", "study.x=1,2", "seed=0,1"],
    "svm": ["study=svm"],
    "xor": ["study=xor"],
}
TICK_POINTS = 9.68
SMALL_TEXT = """() => {
  const walker = document.createTreeWalker(document.querySelector("article"), NodeFilter.SHOW_TEXT);
  const small = [];
  for (let text; (text = walker.nextNode()); )
    if (text.data.trim() && parseFloat(getComputedStyle(text.parentElement).fontSize) < 11)
      small.push(text.data);
  return small;
}"""


@pytest.fixture(scope="module")
def report_of(module_folder):
    @cache
    def run(name):
        alone = ["workers=1", "tracking=false", f"hydra.run.dir={name}"]
        place = [f"hydra.sweep.dir={name}"] if name == "sweep" else alone
        module_folder.run(*COMMANDS[name], *place)
        return module_folder.path / name / "report.html"

    return run


@pytest.fixture
def page(page):
    page.set_viewport_size({"width": 1280, "height": 844})
    return page


def follow_contents(page):
    from playwright.sync_api import expect

    links = page.locator("nav a").all()
    assert links
    for link in links:
        text = link.inner_text()
        link.click()
        expect(page.get_by_role("heading", name=text, exact=True)).to_be_in_viewport()


@pytest.mark.parametrize("width", [390, 768, 1280])
@pytest.mark.parametrize("name", COMMANDS)
def test_nothing_overflows_and_no_text_is_under_11_pixels(report_of, page, name, width):
    page.set_viewport_size({"width": width, "height": 844})
    page.goto(report_of(name).as_uri())
    answer = page.locator(".findings p").first.bounding_box()
    assert answer["y"] + answer["height"] < 844 / 2
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(SMALL_TEXT) == []
    images = page.locator("img").all()
    assert images
    for image in images:
        box, source = image.bounding_box(), image.evaluate("image => image.currentSrc")
        png = Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2])))
        points_wide = 72 * png.width / png.info["dpi"][0]
        assert TICK_POINTS * box["width"] / points_wide >= 11
        assert box["x"] + box["width"] <= width
        assert image.get_attribute("alt")


def test_a_comparison_answers_within_a_phones_first_screen(report_of, page):
    page.set_viewport_size({"width": 390, "height": 660})  # less the browser's own bars
    page.goto(report_of("comparison").as_uri())
    step = page.locator(".findings p").last
    assert step.inner_text().startswith("Next, ")
    box = step.bounding_box()
    assert box["y"] + box["height"] < 660


@pytest.mark.parametrize("name", COMMANDS)
def test_every_link_works(report_of, page, name):
    page.goto(report_of(name).as_uri())
    follow_contents(page)
    others = page.locator("a:visible:not(nav a)").evaluate_all("all => all.map(a => a.href)")
    assert len(others) >= (4 if name == "sweep" else 0)
    for address in others:
        assert report_of(name).with_segments(url2pathname(urlsplit(address).path)).is_file()


def test_print_unfolds_the_detail_and_a_dark_theme_is_dark(report_of, page):
    page.goto(report_of("comparison").as_uri())
    config = page.locator("details pre")
    assert not config.is_visible()
    page.emulate_media(color_scheme="dark")
    shade = "name => +getComputedStyle(document.querySelector('article'))[name].match(/\\d+/)[0]"
    assert page.evaluate(shade, "backgroundColor") < 50 < 200 < page.evaluate(shade, "color")
    page.emulate_media(media="print")
    assert config.evaluate("pre => pre.checkVisibility()")
    assert page.evaluate(shade, "backgroundColor") == 255
    assert page.evaluate(SMALL_TEXT) == []


def test_every_link_works_inside_mlflow(report_of, module_folder, page):
    report_of("sweep")
    [sweep] = module_folder.runs("sweep")
    link = module_folder.start("ui", "--port=0").stdout.readline().split()[-1]
    # MLflow's assistant would have the server look for language models on this machine.
    page.route(re.compile("/mlflow/assistant/"), lambda route: route.abort())
    page.goto(link.replace("/runs?", f"/runs/{sweep.id}/artifacts/report.html?"))
    report = page.frame_locator("iframe#html")
    report.locator("h1").wait_for()
    assert report.locator("img").first.evaluate("image => image.naturalWidth") > 0
    follow_contents(report)
    assert report.locator("a:visible:not(nav a)").count() == 0
    assert report.locator(".links code:visible").count() == 4
