"""The Markdown pages: their links resolve, their options exist and their examples run."""

import ast
import asyncio
import re
import shutil
from contextlib import chdir
from pathlib import Path

import click
import pytest

import covey
from corpora import topic_corpus, write_jsonl
from covey_cli.main import COMMANDS, main

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")])
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
SPAN = re.compile(r"`([^`]+)`")
OPTION = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")
CALL = re.compile(r"(?<![\w./=-])(?<!from )covey (?!covey)([a-z]+)([^|#\n]*)")
OF_OTHER_PROGRAMS = {"--build-arg", "--go", "--go-grpc"}
# Its examples need a search engine, and tests/readers runs them against one.
SEARCH_ENGINES = ROOT / "docs/search-engines.md"


def over(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def blocks(page, *languages):
    found = FENCE.findall(page.read_text(encoding="utf-8"))
    return [code for language, code in found if language in languages]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def options_of(name):
    command = main.get_command(None, name)
    parameters = command.get_params(click.Context(command))
    return {option for each in parameters for option in (*each.opts, *each.secondary_opts)}


@over(PAGES)
def test_links_resolve(page):
    links = re.findall(r"\]\(([^)\s]+)\)", SPAN.sub("code", prose(page)))
    for link in (link for link in links if "://" not in link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@over(PAGES)
def test_commands_have_the_options_shown(page):
    code = "\n".join([*blocks(page, "sh", "console"), *SPAN.findall(prose(page))])
    calls = CALL.findall(code.replace("\\\n", ""))
    for name, arguments in calls:
        assert name in COMMANDS
        unquoted = re.sub(r'"[^"]*"', "", arguments)
        assert set(OPTION.findall(unquoted)) <= options_of(name), name


@over(PAGES)
def test_options_named_alone_exist(page):
    benchmarks = "".join(path.read_text("utf-8") for path in ROOT.glob("benchmarks/*.py"))
    known = OF_OTHER_PROGRAMS.union(OPTION.findall(benchmarks), *map(options_of, COMMANDS))
    spans = [span for span in SPAN.findall(prose(page)) if span.startswith("--")]
    assert not set(OPTION.findall(" ".join(spans))) - known


@over([page for page in PAGES if blocks(page, "python") and page != SEARCH_ENGINES])
def test_python_examples_run(page, server, client, corpus, index_path, tmp_path):
    for name in ("docs.covey", "corpus.covey"):
        shutil.copy(index_path, tmp_path / name)
    write_jsonl([*corpus, ("007", "Bond", "treasury yield")], tmp_path / "docs.jsonl")
    write_jsonl(topic_corpus(12, prefix="new"), tmp_path / "new.jsonl")
    names = vars(covey) | {"hit_ids": [document.id for document in corpus[:100]]}
    for example in blocks(page, "python"):
        source = re.sub(r"(127\.0\.0\.1|localhost):50051", server.address, example)
        source = re.sub(r"timeout=[\d.]+", "timeout=60", source)  # The machine may be busy.
        code = compile(source, str(page), "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        with chdir(tmp_path):
            if awaitable := eval(code, names | {"client": client}):
                asyncio.run(awaitable)
