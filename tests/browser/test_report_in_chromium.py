"""A report in a real browser, with no script and no network."""

import subprocess
import sys
from pathlib import Path

import pytest

LECTURE = Path(__file__).parents[2] / "examples" / "lecture.bayes"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "lecture.html"
    subprocess.run(
        [sys.executable, "-m", "bayeslang", LECTURE, "--report", path], check=True, capture_output=True
    )
    return path.as_uri()


@pytest.mark.parametrize("width", [340, 1200])
def test_a_report_fits_and_needs_nothing_else(browser, address, width):
    with browser.new_context(viewport={"width": width, "height": 700}, java_script_enabled=False) as context:
        page, requests = context.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert [url for url in requests if not url.startswith("data:")] == [address]
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.get_by_role("img").evaluate("image => image.naturalWidth") > 600
        top, bottom = (each.bounding_box() for each in page.locator("mfrac").first.locator("> *").all())
        assert top["y"] + top["height"] <= bottom["y"]
