import re

import pytest

from tests.support import ROOT, command

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page_and_one_page_every_flag():
    docs = text_of(ROOT / "docs" / "command-line.md")

    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text_of(PAGES[0])] == []
    assert {flag for flag in re.findall(r"--[a-z-]+", command("--help").out) if flag not in docs} <= {"--help"}


def test_the_readme_shows_lines_that_the_demo_prints():
    shown = re.search(r"The demo .*?```text\n(.*?)```", text_of(PAGES[0]), re.DOTALL)[1]

    assert set(shown.splitlines()) - set(command("--demo").out.splitlines()) == set()
