"""Every relative link in the manual leads to a file, and to a heading of it if it names one."""

import re

import pytest

from tests.children import ROOT
from tests.hosts.manual import BLOCK

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
RELATIVE_LINK = re.compile(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)")


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them from the headings: in lower case, without punctuation, and with hyphens."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    broken = []
    for path, anchor in RELATIVE_LINK.findall(prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append((path, anchor))
    assert broken == []


def test_the_readme_leads_to_every_page_for_users():
    linked = {ROOT / path for path, _ in RELATIVE_LINK.findall(prose(ROOT / "README.md"))}
    assert set(PAGES) - linked == {ROOT / "README.md", ROOT / "docs/architecture.md"}
