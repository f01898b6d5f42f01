"""A real `esknn serve` and a real Chromium, for the tests, the benchmark and the screenshot."""

import os
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright

_ROOT = Path(__file__).parent.parent
# Text with no coloured fringes looks right on any display, and makes a smaller picture.
_GREY_TEXT = ["--disable-lcd-text"]


@contextmanager
def serving(archive: object, *arguments: object, port: int = 0, **environment: str) -> Iterator[str]:
    """The URL of a server that is ready."""
    command = [sys.executable, "-m", "esknn", "serve", "--archive", archive, "--port", port, *arguments]
    environment = {**os.environ, **environment}
    with subprocess.Popen(
        list(map(str, command)), stderr=subprocess.PIPE, text=True, env=environment, cwd=_ROOT
    ) as server:
        said = ""
        while not (url := re.search(r"is at (http://\S+)/", said)):
            if not (line := server.stderr.readline()):
                raise RuntimeError(f"The server did not start: {said}")
            said += line
        # A pipe that nobody reads would fill up, and stop the server.
        echo = threading.Thread(target=sys.stderr.writelines, args=[server.stderr])
        echo.start()
        try:
            yield url[1]
        finally:
            server.terminate()
            echo.join()


@contextmanager
def chromium() -> Iterator[Browser]:
    """The one on PATH, or else the one from `playwright install chromium`."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_GREY_TEXT)
        yield browser
        browser.close()


def settle(page: Page) -> None:
    """Wait until the page has done all that it was asked to."""
    expect(page.locator("body")).to_have_attribute("aria-busy", "false", timeout=60_000)


def press(page: Page, *keys: str) -> None:
    for key in keys:
        page.keyboard.press(key)
        settle(page)
