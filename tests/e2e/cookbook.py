"""Takes doc/cookbook.md apart, and compares what its commands print with what the page shows.

    cookbook.py split PAGE FOLDER   writes N.sh and N.expected there, and the page's files here
    cookbook.py match EXPECTED ACTUAL
"""
import getpass
import re
import sys
from pathlib import Path

# A command, which goes on after a line that ends in | or \, and what it prints.
STEP = re.compile(r"^\$ ((?:[^\n]*[|\\]\n)*[^\n]*\n)(.*?)(?=^\$ |\Z)", re.S | re.M)


def split(page: Path, folder: Path) -> None:
    folder.mkdir()
    count = 0
    for lead, kind, body in re.findall(r"([^\n]*)\n\n```(\w*)\n(.*?)^```$", page.read_text(), re.S | re.M):
        if kind != "console":
            saved = re.search(r"[Ss]ave \w+ as `([\w.-]+)`:$", lead)
            if not saved:
                sys.exit(f"a block is neither run nor saved, after: {lead}")
            Path(saved[1]).write_text(body)
            continue
        for command, shown in STEP.findall(body):
            count += 1
            (folder / f"{count:02}.sh").write_text(command)
            (folder / f"{count:02}.expected").write_text(shown)


def settle(text: str) -> str:
    """Evens out what depends on the run: columns' widths, the present, and who runs it."""
    text = re.sub(r" 15:0\d:\d\d(\.\d+)?", " NOW", text)
    text = re.sub(r"\((\d+h)[ \dm]* ago\)", r"(\1 ago)", text)
    return re.sub(r" +", " ", text)


def pattern_of(line: str) -> str:
    if line == "...":
        return r"(?:.*\n)*"
    return re.escape(line[:-3]) + ".*\n" if line.endswith(" ...") else re.escape(line) + "\n"


def match(expected: str, actual: str) -> None:
    lines = settle(expected).replace(" root ", f" {getpass.getuser()} ").splitlines()
    pattern = "".join(pattern_of(line) for line in lines)
    if not re.fullmatch(pattern, settle(actual)):
        sys.exit(f"the page shows:\n{expected}but it printed:\n{actual}")


if __name__ == "__main__":
    if sys.argv[1] == "split":
        split(Path(sys.argv[2]), Path(sys.argv[3]))
    else:
        match(Path(sys.argv[2]).read_text(), Path(sys.argv[3]).read_text())
