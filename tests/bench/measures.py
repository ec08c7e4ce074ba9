"""Taking the figures. Each measure starts systems of its own, and they run one at a time."""

import json
import math
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

import agents
import grouping
import state
import traces
import triggers
from dataset import Dataset
from processes import BenchError, Command, accepts, cpu_seconds_of, free_port, memory_of
from searches import SEARCHES, Answer, Search
from system import Setup, System
from system_cms import Cms, MirroredCms, QuietCms
from system_relay import RelayedCms

SomeSystem = TypeVar("SomeSystem", bound=System)
Figures = dict[str, dict[str, float]]  # by measure, then by system

SEARCH_RUNS, SEARCH_SECONDS = 11, 5
RELP_MAX_COUNT = RULES_MAX_COUNT = 1_000_000
SEC_MAX_COUNT = 100_000  # it takes a minute for these
TAILS, TAIL_RATE, TAIL_SECONDS = 100, 10_000, 10
LOG_RUNS = 200
GROWTH = 10
AGENTS, AGENT_SECONDS = 10_000, 300  # the monitors' whole cycle, up to a summary


def seconds_taken(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def check_answer(system: str, search: Search, answer: Answer, right: Answer) -> None:
    wrong = sorted(key for key in answer.keys() | right.keys() if answer.get(key) != right.get(key))
    if wrong:
        raise BenchError(f"{system} answers the search '{search.name}' wrongly, in {len(wrong)} keys: "
                         f"{answer.get(wrong[0], 0)} instead of {right.get(wrong[0], 0)} for '{wrong[0]}'")


class Bench:
    def __init__(self, setup: Setup, folder: Path, count: int, nodes: int, keep: bool) -> None:
        self.setup = setup
        self.runner = setup.runner
        self.folder = folder
        self.count = count
        self.nodes = nodes
        self.keep = keep
        self.agent_count, self.agent_seconds = AGENTS, AGENT_SECONDS
        self.figures: Figures = defaultdict(dict)

    def _record(self, measure: str, system: str, value: float) -> None:
        self.figures[measure][system] = value
        print(f"  {system:15} {measure:16} {value:14,.2f}", file=sys.stderr)

    def _dataset(self, count: int, days: int = 1) -> Dataset:
        return Dataset(self.runner, self.folder, count, days)

    @contextmanager
    def _running(self, kind: type[SomeSystem]) -> Iterator[SomeSystem]:
        with ExitStack() as cleanup:
            folder = Path(tempfile.mkdtemp(prefix=f"{kind.name}-", dir=self.folder))
            if self.keep:
                print(f"  keeping {folder}", file=sys.stderr)
            else:
                cleanup.callback(shutil.rmtree, folder)
            yield kind(self.setup, folder, cleanup)

    def _await_stored(self, system: System, count: int) -> None:
        self.runner.wait_until(f"{system.name} to store {count:,} messages", lambda: system.has_stored(count))

    def _ingest_rate(self, system: System, data: Dataset) -> float:
        data.warm()
        sending = seconds_taken(lambda: data.send(system.syslog_port))
        return data.count / (sending + seconds_taken(lambda: self._await_stored(system, data.count)))

    def _median_ms(self, command: Command, runs: int, budget_seconds: float = math.inf) -> float:
        times: list[float] = []
        while len(times) < runs and sum(times) < budget_seconds:
            times.append(seconds_taken(lambda: self.runner.run(command, ok=(0, 1))))
        return statistics.median(times) * 1000

    def _ask(self, system: System, search: Search, right: Answer) -> Command | None:
        """Checks the answer, which also warms the caches."""
        command = system.command(search)
        if command:
            rows = system.rows(self.runner.run(command, ok=(0, 1)))
            check_answer(system.name, search, search.shape.reduce(rows), right)
        return command

    def _load_and_search(self, kind: type[System], data: Dataset, wanted: set[str], label: str) -> None:
        answers = data.answers()
        with self._running(kind) as system:
            self._record("ingest", label, self._ingest_rate(system, data))
            if wanted != {"ingest"}:
                self._record("compact", label, seconds_taken(system.compact))
                self._record("disk", label, system.disk_bytes() / data.count)
            for search in SEARCHES:
                if search.name in wanted and (command := self._ask(system, search, answers[search.name])):
                    self._record(search.name, label, self._median_ms(command, SEARCH_RUNS, SEARCH_SECONDS))
            self._record("memory", label, memory_of(system.pid) / 1e6)
            if isinstance(system, Cms):
                self._record("memory", f"{label} mariadbd", memory_of(system.stack.pid("mariadbd")) / 1e6)

    def store(self, kind: type[System], wanted: set[str]) -> None:
        """TCP ingest, then size, the wanted searches and the peak memory over all that."""
        self._load_and_search(kind, self._dataset(self.count), wanted, kind.name)

    def growth(self, wanted: set[str]) -> None:
        """The same for us with ten times the days, so that an hour holds as much as before."""
        self._load_and_search(Cms, self._dataset(self.count * GROWTH, GROWTH), wanted, "grown")

    def quiet(self) -> None:
        data = self._dataset(self.count)
        answers = data.answers()
        with self._running(QuietCms) as system:
            self._ingest_rate(system, data)
            system.compact()
            self._record("disk", "quiet", system.disk_bytes() / data.count)
            system.end_day()
            self._record("disk", "quiet, day over", system.disk_bytes() / data.count)
            for search in SEARCHES:
                self._ask(system, search, answers[search.name])

    def _send_relp(self, data: Dataset, port: int) -> float:
        sender = self.setup.build / "tests/tools/relp-send"
        data.warm()
        with data.path.open("rb") as lines:
            return seconds_taken(
                lambda: self.runner.run([sender, "127.0.0.1", str(port), "--window", "1024"], stdin=lines))

    def relp(self) -> None:
        data = self._dataset(min(self.count, RELP_MAX_COUNT))
        port = free_port()
        with self.runner.background([self.setup.build / "tests/bench/relp-discard", str(port)]):
            self.runner.wait_until("relp-discard to listen", lambda: accepts(port), seconds=30)
            self._record("relp", "discarding", data.count / self._send_relp(data, port))
        with self._running(Cms) as cms:
            seconds = self._send_relp(data, cms.stack.ports["RELP"])
            seconds += seconds_taken(lambda: self._await_stored(cms, data.count))
            by_host = next(search for search in SEARCHES if search.name == "by-host")
            self._ask(cms, by_host, data.answers()[by_host.name])
            self._record("relp", "cms", data.count / seconds)

    def relay(self) -> None:
        data = self._dataset(self.count)
        with self._running(Cms) as cms:
            self._record("relay", "direct", self._ingest_rate(cms, data))
        with self._running(RelayedCms) as relayed:
            self._record("relay", "cms", self._ingest_rate(relayed, data))
            self._record("relay-core", "cms", data.count / relayed.relay_core_seconds())
            self._record("relay-bytes", "cms", relayed.forwarded_bytes() / data.count)
            by_host = next(search for search in SEARCHES if search.name == "by-host")
            self._ask(relayed, by_host, data.answers()[by_host.name])

    def _tail_latency(self, share: str) -> None:
        with self._running(Cms) as cms, ExitStack() as tails:
            outputs = []
            for index in range(TAILS):
                nodes = ["-w", f"n{index}"] if share == "own" else []
                command = cms.stack.command("tail", "--raw", "-n", "0", *nodes)
                output = tails.enter_context(self.runner.background(command, stdout=subprocess.PIPE)).stdout
                assert output
                outputs.append(output.fileno())
            arguments = [cms.syslog_port, TAIL_RATE, TAIL_SECONDS, share, *outputs]
            result = json.loads(self.runner.run(
                [self.setup.build / "tests/bench/tail-latency", *map(str, arguments)], pass_fds=outputs))
        self._record(f"tail-{share}", "cms", result["p99_ms"])
        self._record(f"tail-{share}-lost", "cms", result["lost"])

    def tail(self) -> None:
        """Once with each tail on a node of its own, and once with every tail taking every message."""
        self._tail_latency("own")
        self._tail_latency("all")

    def log(self) -> None:
        with self._running(Cms) as cms:
            self._record("log", "cms", self._median_ms(cms.stack.command("log", "from a script"), LOG_RUNS))
            if not cms.has_stored(LOG_RUNS):
                raise BenchError("cms log lost a message")

    def mirrors(self) -> None:
        with self._running(MirroredCms) as cms:
            figures = state.measure_mirrors(cms.stack, self.setup.build, self.nodes)
        for (measure, system), value in figures.items():
            self._record(measure, system, value)

    def agents(self) -> None:
        with self._running(Cms) as cms:
            figures = agents.measure(cms.stack, self.setup.build, self.agent_seconds, self.agent_count)
        for measure, value in figures.items():
            self._record(measure, "cms", value)

    def post_mortem(self) -> None:
        data = self._dataset(self.count)
        with self._running(Cms) as cms:
            self._ingest_rate(cms, data)
            cms.compact()
            command = state.add_job(cms.stack, data.path)
            self._record("post-mortem", "cms", self._median_ms(command, SEARCH_RUNS, SEARCH_SECONDS))

    def rules(self) -> None:
        data = self._dataset(min(self.count, RULES_MAX_COUNT))
        with self._running(Cms) as cms:
            triggers.load_rules(cms.stack, triggers.PROBE_RULE)
            self._record("action", "cms", triggers.action_p99_ms(cms.stack, data))
        with self._running(Cms) as cms:
            triggers.load_rules(cms.stack)
            idle = cpu_seconds_of(cms.stack.pid("triggerd"))
            rate, _ = triggers.run_cms(cms.stack, data)
            busy = cpu_seconds_of(cms.stack.pid("triggerd")) - idle
            self._record("rules-cpu", "cms", busy / data.count * 1e6)
            self._record("rules", "cms", rate)
        if sec := triggers.find_sec(self.setup.build):
            self._rules_beside(sec)
        else:
            print("  skipping SEC: init/install-deps.sh bench unpacks it", file=sys.stderr)

    def _rules_beside(self, sec: str) -> None:
        data = self._dataset(min(self.count, SEC_MAX_COUNT))
        with self._running(Cms) as cms:
            triggers.load_rules(cms.stack)
            rate, ours = triggers.run_cms(cms.stack, data)
            self._record("rules-short", "cms", rate)
            self._record("rules-fired", "cms", ours.total())
            rate, theirs = triggers.run_sec(self.runner, sec, cms.folder, data)
        triggers.compare(ours, theirs)
        self._record("rules-short", "sec", rate)
        self._record("rules-fired", "sec", theirs.total())

    def trace(self) -> None:
        if not traces.FOLDER.is_dir():
            print(f"  skipping trace: there is no {traces.FOLDER}", file=sys.stderr)
            return
        for system, milliseconds in traces.measure(self.runner, self.setup.build).items():
            self._record("trace", system, milliseconds)

    def patterns(self) -> None:
        with self._running(Cms) as cms:
            accuracies = grouping.measure(cms=cms.stack.command())
        if accuracies:
            self._record("grouping", "cms", statistics.mean(accuracies.values()))
        else:
            print(f"  skipping grouping: {grouping.DEFAULT_FOLDER} has no samples", file=sys.stderr)
