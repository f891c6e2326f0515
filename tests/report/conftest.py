import pytest

import snellen


@pytest.fixture
def opened(browser):
    """Open a page on a phone, offline. Any error, and any request for more, fails the test."""
    faults = []
    page = browser.new_context(offline=True, viewport={"width": 380, "height": 800}).new_page()
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on(
        "request",
        lambda request: (
            request.is_navigation_request()
            or request.url.startswith("data:")
            or faults.append(request.url)
        ),
    )

    def open_page(path):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        return page

    yield open_page
    page.close()
    assert not faults


@pytest.fixture
def report(opened, tmp_path):
    """Write the report of some runs, and open it."""

    def write(runs, **options):
        snellen.write_report(runs, tmp_path / "r.html", resamples=20, **options)
        return opened(tmp_path / "r.html")

    return write
