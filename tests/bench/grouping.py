#!/usr/bin/env python3
"""Print the grouping accuracy of cms's patterns on Loghub's labelled samples, and the mean.

Each sample's Content column is logged to the stack that $CMS_CONFIG names, and stays there.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
import uuid
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

SUFFIX = "_2k.log_structured.csv"
DEFAULT_FOLDER = Path(__file__).resolve().parents[3] / "shared/data/loghub"

Command = Sequence[str | Path]


def accuracy(labels: Sequence[str], groups: Sequence[str]) -> float:
    """The share of messages whose group has exactly the members of their labelled group."""
    label_sizes, group_sizes = Counter(labels), Counter(groups)
    pairs = Counter(zip(labels, groups, strict=True))
    right = sum(n for (label, group), n in pairs.items() if label_sizes[label] == n == group_sizes[group])
    return right / len(labels)


def patterns_of(messages: Sequence[str], cms: Command) -> list[str]:
    # A program name of its own keeps the sample apart from whatever else the stack holds.
    program = f"grouping-{uuid.uuid4().hex}"
    lines = "".join(message + "\n" for message in messages)
    subprocess.run([*cms, "log", "-t", program], input=lines.encode(), check=True)
    found = subprocess.check_output([*cms, "search", "-t", program, "--with-pattern", "--json"])
    patterns = {record["message"]: record["pattern"] for record in map(json.loads, found.splitlines())}
    return [patterns[message] for message in messages]


def measure(folder: Path = DEFAULT_FOLDER, cms: Command = ("cms",)) -> dict[str, float]:
    """The accuracy on each sample in the folder, by name. cms is the command with any options it needs."""
    accuracies = {}
    for path in sorted(folder.glob("*" + SUFFIX)):
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        patterns = patterns_of([row["Content"] for row in rows], cms)
        accuracies[path.name.removesuffix(SUFFIX)] = accuracy([row["EventId"] for row in rows], patterns)
    return accuracies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help=f"of NAME{SUFFIX} files")
    parser.add_argument("--cms", default="cms", help="the command to run")
    args = parser.parse_args()

    try:
        accuracies = measure(args.folder, [args.cms])
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"grouping.py: {error}")
    if not accuracies:
        sys.exit(f"grouping.py: {args.folder} holds no NAME{SUFFIX}")
    for name, value in [*accuracies.items(), ("mean", statistics.mean(accuracies.values()))]:
        print(f"{name:12} {value:.3f}")


if __name__ == "__main__":
    main()
