#!/usr/bin/env python3
"""Measure cms beside rsyslog with ommysql, and beside VictoriaLogs if $VICTORIALOGS names its program.

Every search's answer is checked against a plain scan of the workload. A wrong answer or a failing system ends
the run with status 1; a missed target only shows in the table. Only ratios from one run mean anything.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import report
from measures import AGENT_SECONDS, AGENTS, Bench
from processes import BenchError, Runner
from searches import SEARCHES
from system import Setup, System
from system_cms import Cms
from system_rsyslog import Rsyslog
from system_victorialogs import VictoriaLogs

SYSTEMS: dict[str, type[System]] = {"cms": Cms, "victorialogs": VictoriaLogs, "rsyslog": Rsyslog}
SEARCH_NAMES = [search.name for search in SEARCHES]
# Those of every system share one load of the workload.
STORE_MEASURES = ["ingest", "disk", *SEARCH_NAMES]
OWN_MEASURES: dict[str, Callable[[Bench], None]] = {
    "relp": Bench.relp, "quiet": Bench.quiet, "tail": Bench.tail, "log": Bench.log,
    "grouping": Bench.patterns, "state": Bench.mirrors, "post-mortem": Bench.post_mortem,
    "relay": Bench.relay, "triggers": Bench.rules, "agents": Bench.agents, "trace": Bench.trace}


def names_from(known: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        for name in text.split(","):
            if name not in known:
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(known)}")
        return text.split(",")
    return parse


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    measures = [*STORE_MEASURES, *OWN_MEASURES]
    systems = [name for name in SYSTEMS if name != "victorialogs" or os.environ.get("VICTORIALOGS")]
    parser = argparse.ArgumentParser(description=__doc__, epilog="From make: make bench BENCH_FLAGS='...'")
    add = parser.add_argument
    add("--count", type=positive, default=5_000_000, help="messages in the workload's day (%(default)s)")
    add("--nodes", type=positive, default=100_000, help="in the mirrors' inventory (%(default)s)")
    add("--agents", type=positive, default=AGENTS, help="simulated ones (%(default)s)")
    add("--agent-seconds", type=positive, default=AGENT_SECONDS, metavar="N",
        help="for which a real one is watched (%(default)s)")
    add("--systems", type=names_from(list(SYSTEMS)), default=systems, metavar="A,B",
        help=f"of {', '.join(SYSTEMS)}")
    add("--measures", type=names_from([*measures, "searches"]), default=measures, metavar="A,B",
        help=f"of {', '.join(measures)}; 'searches' stands for all searches")
    add("--growth", action="store_true", help="also load cms with ten times the count")
    add("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build", metavar="DIR")
    add("--dir", type=Path, help="for the cached workloads and the systems' data (BUILD/bench)")
    add("--keep", action="store_true", help="keep each system's data; cms up --dir starts ours again")
    add("--json", type=Path, metavar="FILE", help="also write every figure there")
    add("--max-memory", type=positive, default=4096, metavar="MIB", help="of each process (%(default)s)")
    add("--max-seconds", type=positive, default=1800, metavar="N", help="of each process (%(default)s)")
    return parser.parse_args()


def take_figures(bench: Bench, arguments: argparse.Namespace) -> None:
    wanted = set(arguments.measures) | set(SEARCH_NAMES if "searches" in arguments.measures else [])
    of_stores = wanted.intersection(STORE_MEASURES)
    if arguments.growth:
        of_stores |= {"hour", "newest"}
    for name in arguments.systems if of_stores else []:
        bench.store(SYSTEMS[name], of_stores)
    if "cms" not in arguments.systems:
        return
    for name, measure in OWN_MEASURES.items():
        if name in wanted:
            measure(bench)
    if arguments.growth:
        bench.growth(of_stores)


def main() -> int:
    arguments = parse_arguments()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)  # so that the systems are stopped
    peer = os.environ.get("VICTORIALOGS")
    setup = Setup(Runner(arguments.max_memory << 20, arguments.max_seconds), arguments.build.resolve(),
                  Path(peer) if peer else None)
    folder = (arguments.dir or setup.build / "bench").resolve()
    bench = Bench(setup, folder, arguments.count, arguments.nodes, arguments.keep)
    bench.agent_count, bench.agent_seconds = arguments.agents, arguments.agent_seconds
    failure = None
    try:
        folder.mkdir(parents=True, exist_ok=True)
        take_figures(bench, arguments)
    except (BenchError, OSError, subprocess.CalledProcessError, KeyboardInterrupt) as error:
        failure = str(error) or "interrupted"
    print(f"\n{arguments.count:,} messages, {arguments.nodes:,} nodes, {os.cpu_count()} cores\n")
    print(f"{report.render(bench.figures)}\n")
    if arguments.json:
        arguments.json.write_text(json.dumps(bench.figures, indent=1) + "\n")
    if failure:
        print(f"bench: {failure}", file=sys.stderr)
    return 1 if failure else 0


if __name__ == "__main__":
    sys.exit(main())
