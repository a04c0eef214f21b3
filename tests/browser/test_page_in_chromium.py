"""The example application in a real browser: `pytest tests/browser`, with the `browser` dependency group."""

import io
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from matplotlib.image import imread
from playwright.sync_api import Error, expect

APP = Path(__file__).parents[2] / "examples" / "webapp" / "app.py"
SCRIPT_AND_ANSWER = "answer => [script.value, results.innerText.includes(answer)]"
PHONE = {"width": 360, "height": 640}


@pytest.fixture(scope="module")
def address():
    """Starts the application as its README does, on a free port."""
    with subprocess.Popen(
        [sys.executable, APP, "0"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            yield next(
                found[0] for line in server.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line))
            )
        finally:
            server.terminate()


@pytest.fixture
def page(browser, address):
    # Without the page's own policy, so that escaping alone must stop a visitor's script.
    with browser.new_context(bypass_csp=True) as context:
        page = context.new_page()
        page.goto(address)
        yield page


def submit(page, script):
    page.get_by_label("Script").fill(script)
    with page.expect_navigation():
        page.get_by_role("button", name="Run").click()


def test_the_first_page_has_answers_and_a_plot(page):
    expect(page.get_by_text("P(rate[B] > rate[A])")).to_be_visible()
    assert page.get_by_role("img").evaluate("image => image.naturalWidth") > 600


def test_an_edited_script_is_answered(page):
    submit(page, "prior p ~ beta(1, 1)\nobserve 4 of 18\nprob p <= 0.5")
    expect(page.get_by_text("129813/131072")).to_be_visible()


def test_an_error_shows_its_place_and_keeps_the_script(page):
    script = "\nprior p ~ beta(1, 1)\nobserve 19 of 18"
    submit(page, script)
    expect(page.get_by_role("alert")).to_contain_text("script:3:9")
    expect(page.get_by_label("Script")).to_have_value(script)


def test_a_visitors_markup_stays_text(page):
    markup = "</textarea><img src=x onerror=document.title=1><script>document.title=2</script>"
    submit(page, f'prior x ~ {{"{markup}", b}}\nposterior x\nprint "{markup}"\nprob x = "{markup}!"')
    expect(page.get_by_role("cell", name=markup)).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("<img src=x")
    assert page.locator("img, body script").count() == 0
    assert page.title() == "bayeslang"


def test_back_shows_each_script_with_its_own_answers(page):
    first = page.get_by_label("Script").input_value()
    submit(page, "1111 + 1")
    submit(page, "2222 + 1")
    for script, answer in ("1111 + 1", "1112"), (first, "P(rate[B] > rate[A])"):
        page.evaluate("history.back()")
        # Playwright's own waiting does not follow a page that comes back from the cache.
        deadline, shown = time.monotonic() + 20, None
        while shown != [script, True] and time.monotonic() < deadline:
            with suppress(Error):
                shown = page.evaluate(SCRIPT_AND_ANSWER, answer)
        assert shown == [script, True]


@pytest.mark.parametrize("size", [PHONE, {"width": 1280, "height": 720}])
@pytest.mark.parametrize(
    ("script", "result"),
    [("# …\n" * 60 + "1111 + 1", "1112"), ("for k in 1..40 { k }\nobserve 19 of 18", "error:")],
)
def test_the_result_is_in_view(page, size, script, result):
    page.set_viewport_size(size)
    for _ in range(2):  # The second run starts from the address that the first one left.
        submit(page, script)
        expect(page.locator("#results").get_by_text(result)).to_be_in_viewport()


def test_an_errors_mark_stays_on_its_place_in_a_line_that_wraps(page):
    page.set_viewport_size(PHONE)
    submit(page, "let total = 1000 + 2000 + 3000 + 4000 + 5000 + 6000 + missing + 7000")
    mark, line = page.locator("mark"), page.get_by_role("alert").locator("pre")
    expect(mark).to_have_text("missing")
    assert mark.bounding_box()["y"] > line.bounding_box()["y"] + 10


def test_a_wide_table_scrolls_by_itself_and_shows_that_it_does(page):
    page.set_viewport_size(PHONE)
    submit(page, "prior r[{A, B}] ~ beta(1.5, 2.5)\nposterior r")
    table = page.locator(".bayeslang-table")
    assert table.evaluate("table => table.scrollWidth > table.clientWidth")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    corner = imread(io.BytesIO(table.screenshot()))[2]
    assert corner[-2, 0] < 0.85 < corner[1, 0], "a shadow on the right, and none on the left"


def test_a_vast_paste_is_kept_and_refused_with_a_reason(page):
    box = page.get_by_label("Script")
    box.fill("1" * 200_001)
    page.get_by_role("button", name="Run").click()
    assert "200,000" in box.evaluate("box => box.validationMessage")
    assert len(box.input_value()) == 200_001
