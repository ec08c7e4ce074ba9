#!/usr/bin/env python3
"""Send syslog cases to an empty stack, and compare what `cms search --json` returns.

A case is a line of cases.jsonl: `wire` (or `wire_hex`) goes out as one datagram or on one TCP
connection, and must give exactly the `expect` records. A key that is left out is not checked, and
a null one must be absent. Every message holds a marker such as mk017. The expected values are
model-labelled.
"""

import argparse
import json
import re
import socket
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]
MARKER = re.compile(r"mk\d{3}[a-z]?")


def size_cases() -> Iterator[Record]:
    """Long messages, up to the limit, each followed on its connection by a short one."""
    header = "<14>Nov 17 08:15:30 cn0800 envdump[10]: "
    sizes = [("udp", 8192), ("udp", 61440), ("lf", 61440), ("octet", 61440), ("lf", 65536), ("octet", 65536)]
    for number, (framing, size) in enumerate(sizes, 200):
        words = "".join(f"w{i:05d}," for i in range(size))
        messages = [f"mk{number}a {words}"[:size]] + ([] if framing == "udp" else [f"mk{number}b next"])
        form = {"udp": "{1}", "lf": "{1}\n", "octet": "{0} {1}"}[framing]
        yield {
            "id": f"{framing}-{size}-bytes",
            "via": "udp" if framing == "udp" else "tcp",
            "wire": "".join(form.format(len(header + text), header + text) for text in messages),
            "expect": [{"host": "cn0800", "message": text, "fields": None} for text in messages],
        }


def load_cases() -> list[Record]:
    lines = Path(__file__).with_name("cases.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines] + list(size_cases())


def send(case: Record, port: int) -> None:
    wire = bytes.fromhex(case["wire_hex"]) if "wire_hex" in case else case["wire"].encode()
    with socket.socket(type=socket.SOCK_DGRAM if case["via"] == "udp" else socket.SOCK_STREAM) as sock:
        sock.connect(("127.0.0.1", port))
        sock.sendall(wire)


def differences(want: Record, got: Record) -> Iterator[str]:
    fields = got.get("fields", {})
    for key, value in want.items():
        if key == "message_contains":
            if value not in got["message"]:
                yield f"message lacks {value[:60]!r}"
        elif key == "sd":
            for element, params in value.items():
                expected = {f"{element}.{name}": text for name, text in params.items()} or {element: ""}
                for name, text in expected.items():
                    if fields.get(name) != text:
                        yield f"fields.{name} is {fields.get(name)!r}, not {text!r}"
        else:
            actual = fields.get("stamp", got["time"]) if key == "time" else got.get(key)
            if actual != value:
                yield f"{key} is {str(actual)[:60]!r}, not {str(value)[:60]!r}"


def faults(case: Record, records: list[Record]) -> Iterator[str]:
    for want in case["expect"]:
        marker = MARKER.findall(want.get("message") or want["message_contains"] + json.dumps(case))[0]
        found = [record for record in records if marker in record["message"]]
        if len(found) == 1:
            yield from differences(want, found[0])
        else:
            yield f"{len(found)} records hold {marker}"


def compare(cases: list[Record]) -> int:
    found = subprocess.run(["cms", "search", "--json"], stdout=subprocess.PIPE, check=True).stdout
    records = [json.loads(line) for line in found.splitlines()]
    problems = [f"{case['id']}: {fault}" for case in cases for fault in faults(case, records)]
    problems += [f"stray record {r['message'][:60]!r}" for r in records if not MARKER.search(r["message"])]
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    sender = commands.add_parser("send", help="send the cases, and print how many records they must give")
    sender.add_argument("port", type=int, help="the stack's syslog port on 127.0.0.1")
    commands.add_parser("compare", help="report each difference")
    args = parser.parse_args()

    cases = load_cases()
    if args.command == "compare":
        return compare(cases)
    for case in cases:
        send(case, args.port)
    print(sum(len(case["expect"]) for case in cases))
    return 0


if __name__ == "__main__":
    sys.exit(main())
