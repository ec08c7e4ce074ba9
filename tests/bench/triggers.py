"""The trigger daemon beside SEC: the same 200 rules for both, and the delay until an action starts.

No window ends within a run, so the firings depend on the input alone, and the two must agree on each.
"""

import itertools
import json
import math
import shutil
import socket
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from dataset import Dataset
from processes import BenchError, Runner
from system_cms import Stack

RULE_COUNT = 200
WINDOW_SECONDS = 86400
RATE, SECONDS, PROBE_EVERY = 10_000, 10, 200
LAST_LINE = b"<30>1 - nid00000 bench - - - the workload has ended\n"
Firings = Counter[tuple[str, str]]  # by rule and key


@dataclass(frozen=True)
class Rule:
    name: str
    regex: str  # its capture "key", if it has one, is what it counts by
    count: int = 1
    per_host: bool = False

    @property
    def is_keyed(self) -> bool:
        return self.per_host or "(?<key>" in self.regex

    def for_cms(self) -> str:
        per = f'per = "{"host" if self.per_host else "key"}"; suppress = "1d"; ' if self.is_keyed else ""
        threshold = f'threshold = {{ count = {self.count}; within = "1d"; }}; ' if self.count > 1 else ""
        return (f'{{ name = "{self.name}"; match = {{ regex = "{self.regex}"; }}; {per}{threshold}'
                'limit = { count = 100000; within = "1h"; }; }')

    def for_sec(self) -> str:
        kind = "WithThreshold" if self.count > 1 else "WithSuppress" if self.is_keyed else ""
        host = r"^\S+ \S+ (?<key>\S+) .*" if self.per_host else ""
        key = "$+{key}" if self.is_keyed else ""
        return (f"type=Single{kind}\ncontinue=TakeNext\nptype=RegExp\npattern={host}{self.regex}\n"
                f"desc={self.name} {key}\naction=write - %s\n"
                + (f"window={WINDOW_SECONDS}\n" if self.is_keyed else "")
                + (f"thresh={self.count}\n" if self.count > 1 else ""))


# These match the workload, some of them a tenth of it.
BUSY_RULES = [
    Rule("last", "the workload has ended"),
    Rule("xid", r"NVRM: Xid \(PCI:[0-9a-f:]+\): 79,"),
    Rule("mce", r"CPU \d+: Machine Check Exception"),
    Rule("edac", r"EDAC MC\d+: \d+ CE memory", 50, per_host=True),
    Rule("oom", r"Out of memory: Killed process \d+", 5, per_host=True),
    Rule("segfault", r"segfault at [0-9a-f]+ ip", 50, per_host=True),
    Rule("preauth", r"Connection closed by authenticating user (?<key>\w+) ", 20),
    Rule("sampler", r"sampler (?<key>\w+) took \d{5} usec", 100),
    Rule("slow-check", r"check_(?<key>\w+) passed in 8\d\d ms"),
    Rule("clock", r"Selected source (?<key>[\d.]+), offset [-+]0\.000[6-9]"),
    Rule("ost-lost", r"Connection to (?<key>\w+-OST[0-9a-f]{4}) \(at \S+\) was lost", 50),
    Rule("ost-write", r"operation ost_write to node (?<key>\S+) failed"),
]
# As at a real site, most rules wait for a fault that does not come.
PARTS = ["mlx5_core", "hfi1", "nvme", "megaraid_sas", "ixgbe", "amdgpu", "LNetError", "beegfs", "mmfs", "xfs",
         "ipmi_si", "pcieport", "nfs", "munged", "slurmd", "kworker"]
FAULTS = [r"link (?:down|flapping) on port \d+", r"firmware fault 0x[0-9a-f]+", r"timed out after \d+ s",
          r"resetting adapter \S+", r"temperature \d+ C above limit", r"queue \d+ stalled",
          r"checksum mismatch at", r"cannot allocate \d+ bytes", r"lost contact with \S+",
          r"watchdog expired", r"bad completion status \d+", r"device removed"]


def make_rules() -> list[Rule]:
    quiet = (Rule(f"quiet-{n}", f"{part}: {fault}", count=3 if n % 4 == 0 else 1, per_host=n % 2 == 0)
             for n, (fault, part) in enumerate(itertools.product(FAULTS, PARTS)))
    return [*BUSY_RULES, *itertools.islice(quiet, RULE_COUNT - len(BUSY_RULES))]


def load_rules(stack: Stack, *more: str) -> None:
    path = stack.folder / "bench-rules.conf"
    rules = [rule.for_cms() for rule in make_rules()]
    path.write_text("triggers = (\n" + ",\n".join([*rules, *more]) + "\n);\n")
    stack.run("up", "--triggers", str(path))


def records(stack: Stack, kind: str) -> list[dict[str, str]]:
    """The fields of each."""
    lines = stack.run("search", "--json", "--source", "trigger", "--type", kind).splitlines()
    return [json.loads(line)["fields"] for line in lines]


def fired(stack: Stack) -> dict[str, int]:
    rules = map(json.loads, stack.run("trigger", "list", "--json").splitlines())
    return {rule["name"]: rule["fired"] for rule in rules}


def run_cms(stack: Stack, data: Dataset) -> tuple[float, Firings]:
    """Messages a second, from the first byte of syslog until the rules have seen the last line."""
    data.warm()
    start = time.perf_counter()
    with data.path.open("rb") as file, socket.create_connection(("127.0.0.1", stack.ports["syslog"])) as out:
        out.sendfile(file)
        out.sendall(LAST_LINE)
    stack.runner.wait_until("the last rule to fire", lambda: fired(stack)["last"] > 0, pause=0.05)
    rate = data.count / (time.perf_counter() - start)
    total = sum(fired(stack).values())
    stack.runner.wait_until("the firings' records", lambda: len(records(stack, "trigger.fired")) >= total,
                            pause=0.2, seconds=60)
    firings = records(stack, "trigger.fired")
    return rate, Counter((fields["trigger"], fields.get("key", "")) for fields in firings)


def find_sec(build: Path) -> str | None:
    return shutil.which(f"{build}/sec/root/usr/bin/sec") or shutil.which("sec")


def run_sec(runner: Runner, sec: str, folder: Path, data: Dataset) -> tuple[float, Firings]:
    """It reads a file, so it is spared the work of receiving and storing."""
    rules = folder / "rules.sec"
    rules.write_text("\n".join(rule.for_sec() for rule in make_rules()))
    start = time.perf_counter()
    with data.path.open("rb") as lines:
        output = runner.run([sec, f"--conf={rules}", "--input=-", "--notail", "--nochildterm", "--debug=3"],
                            stdin=lines)
    rate = data.count / (time.perf_counter() - start)
    lines_written = (line.partition(" ") for line in output.decode().splitlines())
    firings = Counter((name, key) for name, _, key in lines_written)
    return rate, firings + Counter({("last", ""): 1})


def compare(ours: Firings, theirs: Firings) -> None:
    if ours != theirs:
        raise BenchError(f"the firings differ: only cms has {list(ours - theirs)[:3]}, "
                         f"and only SEC {list(theirs - ours)[:3]}")


# The program prints when its line was due, and when it runs.
PROBE_RULE = (r'{ name = "probe"; match = { regex = "probe due at (?<due>[\d.]+)"; };'
              ' limit = { count = 100000; within = "1h"; };'
              ' actions = ( { exec = [ "/bin/date", "+${due} %s.%N" ]; } ); }')


def send_steadily(port: int, data: Dataset, total: int) -> None:
    """A probe carries the time at which it was due, so a stall of the sender is not hidden."""
    with data.path.open("rb") as file:
        lines = list(itertools.islice(itertools.cycle(file), total))
    with socket.create_connection(("127.0.0.1", port)) as out:
        out.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        start, sent = time.time(), 0
        for index in range(0, total, PROBE_EVERY):
            lines[index] = b"<30>1 - nid00000 bench - - - probe due at %.6f\n" % (start + index / RATE)
        while sent < total:
            due = min(total, math.floor((time.time() - start) * RATE) + 1)
            out.sendall(b"".join(lines[sent:due]))
            sent = due
            time.sleep(0.001)


def action_p99_ms(stack: Stack, data: Dataset) -> float:
    total = min(RATE * SECONDS, data.count)
    probes = math.ceil(total / PROBE_EVERY)
    send_steadily(stack.ports["syslog"], data, total)
    stack.runner.wait_until("every probe's action", lambda: len(records(stack, "trigger.action")) >= probes,
                            pause=0.2, seconds=60)
    actions = records(stack, "trigger.action")
    if len(actions) != probes or any(action["result"] != "ok" for action in actions):
        raise BenchError(f"{probes} probes did not give as many good actions")
    delays = sorted(float(ran) - float(due) for due, ran in (action["output"].split() for action in actions))
    return delays[math.ceil(len(delays) * 0.99) - 1] * 1000
