"""Summarizing a kernel trace, beside babeltrace2 reading it into its dummy sink."""

import json
import statistics
import tempfile
import time
from pathlib import Path

from processes import BenchError, Command, Runner

FOLDER = Path(__file__).resolve().parents[3] / "shared/data/traces"
TRACE = "many-threads"
RUNS = 7


def measure(runner: Runner, build: Path) -> dict[str, float]:
    """Median milliseconds by system. The two take turns, so that a change of load meets both."""
    with tempfile.TemporaryDirectory() as folder:
        runner.run(["tar", "xzf", FOLDER / f"{TRACE}.tar.gz", "-C", folder])
        trace = Path(folder, TRACE)
        commands: dict[str, Command] = {"cms": [build / "bin/cms", "trace", "summarize", "--json", trace],
                                        "babeltrace2": ["babeltrace2", "-o", "dummy", trace]}
        summary = json.loads(runner.run(commands["cms"]))
        known = json.loads((FOLDER / "expected.json").read_text())[TRACE]
        if any(summary[key] != known[key] for key in ("events", "busy_ns")):
            raise BenchError(f"cms summarizes {TRACE} wrongly")
        times: dict[str, list[float]] = {system: [] for system in commands}
        for _ in range(RUNS):
            for system, command in commands.items():
                start = time.monotonic()
                runner.run(command)
                times[system].append(time.monotonic() - start)
    return {system: statistics.median(seconds) * 1000 for system, seconds in times.items()}
