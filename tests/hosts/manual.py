"""The code in the manual's pages, so that tests run what readers copy.

A block belongs to the file that its first line names: `# settings.py` or `{# templates/page.html #}`.
"""

import re
from collections import defaultdict

from tests.children import ROOT

BLOCK = re.compile(r"^( *)```(\w+)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"\{?# ([\w/]+\.(?:py|html))\b.*\n")


def blocks(page, heading=None):
    """The language and code of each block in a page, or in the section under one heading."""
    text = (ROOT / page).read_text()
    if heading:
        _, text = re.split(rf"^##+ {re.escape(heading)}\n", text, flags=re.MULTILINE)
        text = re.split(r"^##+ ", text, flags=re.MULTILINE)[0]
    return [(language, re.sub(f"(?m)^{indent}", "", code)) for indent, language, code in BLOCK.findall(text)]


def files(page, heading=None):
    """The code for each file, by name."""
    found = defaultdict(str)
    for _, code in blocks(page, heading):
        if named := FILE_NAME.match(code):
            found[named[1]] += code[named.end() :]
    return dict(found)


def commands(page, heading):
    """The lines of a section's console blocks."""
    console = (code for language, code in blocks(page, heading) if language == "console")
    return [line for code in console for line in code.splitlines()]


def append(folder, code_by_name):
    """Add the code to the end of each file, making those that do not exist."""
    for name, code in code_by_name.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("a") as file:
            file.write(code)
