"""The manual's examples run, its links lead somewhere, and it names every command and option."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from esknn.cli import main
from esknn.cli.demo import SAMPLE

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
# Blocks that need a server or a corpus are fenced as `console` or `py` instead.
_RUNNABLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


def options_of(command):
    yield from (max(option.opts, key=len) for option in command.params if isinstance(option, click.Option))
    for inner in getattr(command, "commands", {}).values():
        yield from options_of(inner)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if _RUNNABLE.search(text_of(page))], ids=lambda page: page.name
)
def test_examples_run(page, monkeypatch):
    shutil.copytree(SAMPLE, ".", dirs_exist_ok=True)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    names = {}
    for language, code in _RUNNABLE.findall(text_of(page)):
        if language == "python":
            exec(code, names)
        else:
            done = subprocess.run(
                ["sh", "-ec", code], capture_output=True, text=True, stdin=subprocess.DEVNULL
            )
            assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]


def test_the_readme_lists_every_page():
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in text_of(ROOT / "README.md")
    ] == []


def test_every_command_and_option_is_in_the_reference():
    named = set(re.findall(r"esknn \w+|-[\w-]+", text_of(ROOT / "docs/cli.md")))
    assert {*(f"esknn {name}" for name in main.commands), *options_of(main)} - named == set()
