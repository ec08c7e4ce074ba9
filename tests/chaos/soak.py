"""Runs a light load with searches, tails, merges and retention, and judges whether each daemon stays flat."""

import argparse
import itertools
import os
import signal
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from client import Failure
from cluster import DAEMONS, Cluster
from database import MariaDb
from load import Load

ROUND_SECONDS = 2
ROUNDS_A_DAY = 20
COMMANDS = [
    ["search", "-t", "load", "-n", "20", "--json"],
    ["search", "--by", "pattern", "--since", "1h"],
    ["search", "-e", "relp-[0-9]*77[.]$", "-C", "2"],
    ["search", "--by", "host,program,day"],
    ["search", "--word", "file", "--nodeset", "--node-state", "unknown"],
    ["tail", "-t", "load", "--until", "NOW"],
    ["nodes"],
    ["node", "history", "n2", "--since", "1m"],
    ["trigger", "list"],
    ["trigger", "reload"],
    ["log", "soak"],
]
# How much the median of the last third may exceed that of the middle one. The first third is for warming up.
ALLOWED_KIB, ALLOWED_SHARE, ALLOWED_DESCRIPTORS = 512, 0.05, 2

Sample = tuple[int, int]  # KiB of private memory, descriptors


def sample(pid: int) -> Sample:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    memory = sum(int(status[key].split()[0]) for key in ("RssAnon", "VmSwap"))
    return memory, len(os.listdir(f"/proc/{pid}/fd"))


def thirds(values: list[int]) -> list[int]:
    size = len(values) // 3
    return [statistics.median_low(values[i * size:(i + 1) * size]) for i in range(3)]


def judge(samples: list[Sample]) -> tuple[bool, str]:
    memory, descriptors = (thirds(list(column)) for column in zip(*samples))
    is_flat = (memory[2] - memory[1] <= max(ALLOWED_KIB, ALLOWED_SHARE * memory[1])
               and descriptors[2] - descriptors[1] <= ALLOWED_DESCRIPTORS)
    figures = "{:7} {:7} {:7} KiB  {:3} {:3} {:3} descriptors".format(*memory, *descriptors)
    return is_flat, f"{figures}  {'flat' if is_flat else 'GROWS'}"


def use(cluster: Cluster, command: list[str]) -> None:
    done = cluster.cms(*(f"@{int(cluster.now()) + 1}" if word == "NOW" else word for word in command))
    if done.returncode not in (0, 1):
        raise Failure(f"cms {' '.join(command)}: {done.stderr.strip()}")


def soak(cluster: Cluster, seconds: float) -> bool:
    samples: dict[str, list[Sample]] = {name: [] for name in [*DAEMONS, "tail"]}
    load, end, merged_days = Load(cluster, 1), time.monotonic() + seconds, 0
    load.start()
    for number in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(1)):
        time.sleep(ROUND_SECONDS)
        load.check()
        for name, taken in samples.items():
            taken.append(sample(cluster.processes[name].pid))
        use(cluster, COMMANDS[number % len(COMMANDS)])
        if number % ROUNDS_A_DAY == 0:
            merged_days += cluster.sql("SELECT MAX(id) - MIN(id) >= COUNT(*) FROM block") == "1"
            cluster.step_clock(86400)
    load.finish()
    drops = cluster.log("manager").count("retention dropped")
    print(f"{sum(load.acknowledged.values())} records, {load.changes} changes of state, {number} commands, "
          f"{merged_days} days with merges, {drops} drops by retention\nmedians of each third:")
    verdicts = {name: judge(taken) for name, taken in samples.items()}
    for name, (_, text) in verdicts.items():
        print(f"{name:9} {text}")
    if not merged_days or not drops:
        raise Failure("there was no merge or no retention; that takes about three minutes")
    return all(is_flat for is_flat, _ in verdicts.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     epilog="Example: make soak SOAK_FLAGS='--minutes 5'")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--minutes", type=float, default=30, help="how long (default: 30)")
    options = parser.parse_args()
    if options.minutes < 1:
        parser.error("--minutes must be at least 1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="cms-soak."))).resolve()
        database = MariaDb(options.build.resolve(), folder / "database")
        cleanup.callback(database.stop)
        database.start()
        cluster = Cluster(database.build, folder / "run", database, "soak")
        cleanup.callback(cluster.close)
        cluster.configure({}, journal='keep_age = "2d";', store='retention_age = "2d"; window_records = 100;')
        try:
            cluster.start_all()
            return 0 if soak(cluster, options.minutes * 60) else 1
        except Failure as failure:
            print(f"soak: {failure}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
