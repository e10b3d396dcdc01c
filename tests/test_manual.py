"""The manual's links lead somewhere, and its commands are ones that the program has."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from wordlock.app.cli import build_cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("wordlock ")]


@each_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@each_page
def test_commands_and_their_options_exist(page):
    for words in commands(page):
        command = typer.main.get_command(build_cli())
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {
            name for option in command.params for name in (*option.opts, *option.secondary_opts)
        }
        assert {word for word in words if word.startswith("--")} <= known


def test_the_readme_lists_every_page_and_command():
    readme = PAGES[0].read_text("utf-8")
    assert all(f"docs/{page.name}" in readme for page in PAGES[1:])
    for name in typer.main.get_command(build_cli()).commands:
        assert f"`{name}`" in readme or f"wordlock {name}" in readme
