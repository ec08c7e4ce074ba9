#!/usr/bin/env python3
"""Compare the records on standard input, from `cms export`, with Loghub's CSV of the same lines.

The CSVs drop the spaces around a component and a content, so those are not compared.
"""

import csv
import json
import sys
from collections import Counter
from datetime import datetime, timezone

Line = tuple[str, str, str, str, str]  # time, host, program, pid, message

# The CSV takes all before the first colon for a component. These Thunderbird lines have no tag: they
# are kernel messages with a colon in mid-sentence, and belong in the message whole.
NO_PROGRAMS = {
    "- User ID",
    "IA32 emulation $Id",
    "Intel E7520/7320/7525 detected.<6>pci_hotplug",
    "Kernel command line",
    "checking TSC synchronization across 4 CPUs",
    "megaraid cmm",
}


def expected_line(row: dict[str, str]) -> Line:
    if "Timestamp" in row:
        time, host = datetime.fromtimestamp(int(row["Timestamp"]), timezone.utc), row["Location"]
    else:  # Linux_2k.log, whose CSV calls the host "Level"
        time = datetime.strptime(f"2005 {row['Month']} {row['Date']} {row['Time']}", "%Y %b %d %H:%M:%S")
        host = row["Level"]
    program, message = row["Component"].strip(), row["Content"].strip()
    if program in NO_PROGRAMS:
        program, message = "", f"{program}: {message}"
    return time.strftime("%Y-%m-%dT%H:%M:%S.000000Z"), host, program, row["PID"], message


def main() -> int:
    with open(sys.argv[1], newline="") as file:
        expected = Counter(expected_line(row) for row in csv.DictReader(file))
    stored: Counter[Line] = Counter()
    for r in map(json.loads, sys.stdin):
        line = r["time"], r["host"], r.get("program", ""), r.get("pid", ""), r["message"].strip()
        stored[line] += r["count"]
    for label, lines in ("missing", expected - stored), ("unexpected", stored - expected):
        for line, count in lines.most_common(20):
            print(f"{label}: {count}x {line}", file=sys.stderr)
    return 0 if stored == expected else 1


if __name__ == "__main__":
    sys.exit(main())
