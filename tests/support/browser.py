"""Headless Chromium for tests, and what must hold on every page."""

import contextlib
import shutil

from playwright.sync_api import expect, sync_playwright

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1440, "height": 900}

# Were it ever parsed, it would add an element and set a variable.
MARKUP = "<img/id=parsed/src=x/onerror=window.parsed=1></script>"


@contextlib.contextmanager
def chromium():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextlib.contextmanager
def watched_page(browser, **options):
    """A page that may throw nothing, break no policy and load nothing from elsewhere."""
    problems, origins = [], set()

    def on_console(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            problems.append(message.text)

    with browser.new_context(**{"viewport": DESKTOP, **options}) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("console", on_console)
        page.on("request", lambda request: origins.add(request.url.split("/")[2]))
        yield page
        assert problems == []
        assert len(origins) <= 1


def choose(page, **stack):
    """Fills in the form of "Find my wheel". A part that is None is cleared."""
    for part, value in stack.items():
        field = page.locator(f"#stack [name={part}]")
        if part in ("driver", "glibc"):
            field.fill(value or "")
        else:
            field.select_option(value or "")
