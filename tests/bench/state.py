"""The figures of the state mirrors, and the job for the post-mortem."""

import json
import re
import statistics
import time
from datetime import datetime, timedelta
from pathlib import Path

from processes import BenchError, Command, memory_of
from system_cms import Stack

SQL_RUNS = 21
COUNT_QUERY = "SELECT state, COUNT(*) FROM nodes GROUP BY state;"
WORKLOAD_NODES = 4096
JOB, JOB_NODES, JOB_HOURS = "9000001", 64, 4


def import_nodes(stack: Stack, count: int) -> None:
    """Cabinets of 192 nodes, 16 to a row. In parts, since a request has at most 8 MiB."""
    path = stack.folder / "nodes.csv"
    for first in range(0, count, 50_000):
        rows = (f"nid{n:05d},c{n // 192 % 16}-{n // 3072}c{n // 64 % 3}s{n // 4 % 16}n{n % 4},compute,"
                "EPYC 7763,2450,524288,3200\n" for n in range(first, min(first + 50_000, count)))
        path.write_text("name,cname,type,cpu_type,cpu_mhz,memory_mb,memory_mhz\n" + "".join(rows))
        stack.run("node", "import", str(path))


def sql_count_ms(stack: Stack, nodes: int) -> float:
    """Of one query on an open connection: the client's start is timed apart and taken off."""
    def seconds(queries: int) -> float:
        start = time.perf_counter()
        rows = stack.run("sql", "DO 0;" + COUNT_QUERY * queries).decode().splitlines()
        if rows != [f"up\t{nodes}"] * queries:
            raise BenchError(f"SQL counts the nodes wrongly: {rows[:3]}")
        return time.perf_counter() - start
    return statistics.median(seconds(SQL_RUNS) - seconds(0) for _ in range(3)) / SQL_RUNS * 1000


def measure_mirrors(stack: Stack, build: Path, nodes: int) -> dict[tuple[str, str], float]:
    """By measure and system. The stack has two mirrors and no nodes."""
    import_nodes(stack, nodes)
    stack.run("node", "set", f"nid[00000-{nodes - 1:05d}]", "--state", "up")
    figures = {("state-count", "sql"): sql_count_ms(stack, nodes)}
    other = stack.folder / "second-mirror.conf"
    other.write_text('client = { mirrors = [ "unix:run/stated-2.sock" ]; };\n')
    times = json.loads(stack.runner.run(
        [build / "tests/bench/state-latency", stack.config, other, str(stack.pid("stated-1")), str(nodes)]))
    figures |= {(measure, "cms"): value for measure, value in times.items()}
    figures["state-memory", "cms"] = max(memory_of(stack.pid(f"stated-{n}")) for n in (1, 2)) / 1e6
    return figures


def add_job(stack: Stack, workload: Path) -> Command:
    """A failed job around the workload's machine check. Returns its post-mortem, having checked that."""
    with workload.open() as lines:
        needle = next((line for line in lines if "Machine Check Exception" in line), "")
    if not (found := re.match(r"\S+ (\S{19})\S* nid(\d+) ", needle)):
        raise BenchError("the workload has no machine check")
    first = int(found[2]) // JOB_NODES * JOB_NODES
    end = datetime.fromisoformat(found[1]) + timedelta(seconds=30)
    start = end - timedelta(hours=JOB_HOURS)
    accounting = stack.folder / "sacct.txt"
    accounting.write_text(
        "JobID|JobName|User|State|ExitCode|Start|End|NodeList\n"
        f"{JOB}|ocean|u20017|FAILED|1:0|{start:%FT%T}|{end:%FT%T}|"
        f"nid[{first:05d}-{first + JOB_NODES - 1:05d}]\n")
    import_nodes(stack, WORKLOAD_NODES)
    stack.run("import", "--tz", "UTC", str(accounting))
    job = json.loads(stack.run("job", JOB, "--json") or "{}")
    if job.get("node_count") != JOB_NODES or not any(
            "Machine Check Exception" in event["message"] for event in job["events"]):
        raise BenchError("the post-mortem lacks the job's nodes, or their machine check")
    return stack.command("job", JOB)
