"""The manual, as the tests read it."""

import re
from functools import cache
from importlib import import_module
from pathlib import Path

import typer
from markdown_it import MarkdownIt

from harness.cli.main import COMMANDS

ROOT = Path(__file__).parents[2]
PAGES = [
    "README.md",
    "CHANGELOG.md",
    *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/**/*.md")),
]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(text(page))


def blocks(page):
    """The language and the text of each fenced block. One with no language is output."""
    return [(one.info, one.content) for one in tokens(page) if one.type == "fence" and one.info]


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    return [
        one.attrs.get("href") or one.attrs["src"]
        for one in inline
        if one.tag in ("a", "img")
        if one.nesting >= 0
    ]


def anchors(page):
    every = tokens(page)
    titles = (every[at + 1].content for at, one in enumerate(every) if one.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@cache
def command(name):
    """The real parser of an `arena` command."""
    app = typer.Typer(add_completion=False)
    app.command(name)(import_module(f"harness.cli.{COMMANDS[name]}").command)
    return typer.main.get_command(app)
