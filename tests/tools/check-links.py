"""Prints each relative link in the given Markdown files whose file or heading does not exist."""
import re
import sys
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

FENCED = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"`[^`\n]*`")
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)")
HEADING = re.compile(r"^#+ +(.*?) *$", re.MULTILINE)


def prose(page):
    """Without its blocks of code, but with every line in its place."""
    return FENCED.sub(lambda block: "\n" * block[0].count("\n"), page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub names them."""
    titles = (LINK.sub("", title).lower() for title in HEADING.findall(prose(page)))
    names = Counter(re.sub(r"[^\w\- ]", "", title).replace(" ", "-") for title in titles)
    return {f"{name}-{n}" if n else name for name, count in names.items() for n in range(count)}


def fault(page, link):
    parts = urlsplit(link)
    target = page.parent / unquote(parts.path) if parts.path else page
    if parts.scheme:
        return None
    if not target.exists():
        return "no such file"
    if parts.fragment and (target.suffix != ".md" or unquote(parts.fragment) not in anchors(target)):
        return "no such heading"
    return None


def faults(page):
    for number, line in enumerate(prose(page).split("\n"), 1):
        for link in LINK.findall(CODE.sub("", line)):
            if cause := fault(page, link):
                yield f"{page}:{number}: {link}: {cause}"


sys.exit("\n".join(found for name in sys.argv[1:] for found in faults(Path(name))) or 0)
