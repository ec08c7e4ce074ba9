"""The daemons, single or doubled, as our own children: so one that ends by itself is noticed."""

import getpass
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

from client import PATIENCE_SECONDS, Failure, Row, call, wait_for
from database import Address, MariaDb, on_faulty_disk

MIRRORS = ["stated-1", "stated-2"]
DATABASE_USERS = ["manager", *MIRRORS]
DAEMONS = [*DATABASE_USERS, "relay", "agent", "triggerd"]
TWINS = {"manager": "manager2", "triggerd": "triggerd2"}  # of a doubled cluster
ARGUMENTS = {
    "manager": ["cms-logmgrd"],
    "stated-1": ["cms-stated", "--mirror", "1"],
    "stated-2": ["cms-stated", "--mirror", "2"],
    "relay": ["cms-logmgrd"],
    "agent": ["cms-agent"],
    "triggerd": ["cms-triggerd"],
    "tail": ["cms", "tail", "-n", "0", "--cursor", "tail.cursor", "--raw", "-t", "load"],
    "manager2": ["cms-logmgrd"],
    "triggerd2": ["cms-triggerd"],
}
CLIENT = """client = {{ managers = {managers}; mirrors = {mirrors}; triggers = {triggerds}; }};
"""
HEAD = CLIENT + """database = {{ {database} name = "{name}"; }};
logmgr = {{
  listen = [ "unix:{manager}.sock" ];
  inputs = ( {{ type = "relp"; address = "{relp[0]}"; port = {relp[1]}; }},
             {{ type = "file"; glob = "{folder}/consoles/{manager}/*.log"; program = "load"; }} );
  journal = {{ dir = "{manager}"; {journal} }};
  store = {{ {store} }};
  search = {{ cache_size = "128K"; }};   # so that it is soon full
}};
stated = {{
  mirrors = ( {{ name = "1"; listen = "unix:stated-1.sock"; }},
              {{ name = "2"; listen = "unix:stated-2.sock"; }} );
}};
triggerd = {{ listen = "unix:{triggerd}.sock"; rules = "rules.conf"; state_dir = "{triggerd}";
             user = "{user}"; {lease} }};
"""
OTHER_CONFIGS = {
    "relay": """logmgr = {{
  listen = [ "unix:relay.sock" ];
  journal = {{ dir = "relay"; }};
  parent = {managers};
}};
""",
    "agent": CLIENT + """agent = {{
  name = "n1"; listen = "unix:agent.sock"; dir = "agent"; kmsg = false; monitors = {{ enabled = false; }};
}};
""",
}
# Every record of the load fires the first rule. One in fifty also runs a program, which leaves its mark.
RULES = """triggers = (
  { name = "each"; match = { program = "load"; }; max_age = "365d";
    limit = { count = 100000; within = "1m"; }; },
  { name = "program"; match = { program = "load"; regex = "[-05]7[.]$"; }; max_age = "365d";
    limit = { count = 100000; within = "1m"; };
    actions = ( { exec = [ "/bin/sh", "-c", "echo $1 >>$0", "@FOLDER@/ran", "${message}" ];
                  timeout = "5m"; } ); }
);
"""


def sockets(names: list[str]) -> str:
    return json.dumps([f"unix:{name}.sock" for name in names])


class Cluster:
    """A daemon NAME has NAME.conf, NAME.sock, NAME.log and its files in NAME/."""

    def __init__(self, build: Path, folder: Path, database: MariaDb, name: str,
                 is_doubled: bool = False) -> None:
        self.build, self.folder, self.database, self.name = build, folder, database, name
        self.is_doubled = is_doubled
        self.managers, self.triggerds = self.with_twins("manager"), self.with_twins("triggerd")
        self.frozen: set[str] = set()
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.errands: dict[str, subprocess.Popen[bytes]] = {}  # commands that may fail
        self.controls = folder / "disk"
        self.clock_offset = 0
        self.is_closed = False
        self.earlier_tail_output = ""
        # An address of our own on loopback, so that nobody takes the port while the manager is down.
        host = "127.{}.{}.{}".format(*(os.getpid() + (64 << 16)).to_bytes(3, "big"))
        self.relp = {name: (host, 20514 + i) for i, name in enumerate(self.managers)}
        self.consoles = {name: folder / f"consoles/{name}/n1.log" for name in self.managers}
        for empty in (*self.consoles.values(), folder / "ran", folder / "tail.log"):
            empty.parent.mkdir(parents=True, exist_ok=True)
            empty.touch()
        (folder / "rules.conf").write_text(RULES.replace("@FOLDER@", str(folder)))
        self.env = on_faulty_disk(build, self.controls) | {"CMS_CLOCK_FILE": str(folder / "clock")}

    def with_twins(self, *names: str) -> list[str]:
        return [*names, *(TWINS[name] for name in names if self.is_doubled and name in TWINS)]

    def configure(self, detours: dict[str, list[Address]], journal: str = "", store: str = "") -> None:
        """detours says where a daemon finds the database's nodes, if not at their own addresses."""
        direct = [self.database.address(node) for node in range(self.database.nodes)]
        for number, name in enumerate(self.with_twins(*DAEMONS, "tail", "cms")):
            nodes, first = detours.get(name, direct), number % len(direct)  # so that all nodes are written to
            manager = name if name in self.managers else "manager"
            (self.folder / f"{name}.conf").write_text(OTHER_CONFIGS.get(name, HEAD).format(
                managers=sockets(self.managers), mirrors=sockets(MIRRORS), triggerds=sockets(self.triggerds),
                database=self.database.setting(nodes[first:] + nodes[:first]), name=self.name,
                manager=manager, relp=self.relp[manager], folder=self.folder, journal=journal, store=store,
                triggerd=name if name in self.triggerds else "triggerd", user=getpass.getuser(),
                lease='lease = "main";' * self.is_doubled))

    def spawn(self, name: str, program: str, *arguments: str) -> "subprocess.Popen[bytes]":
        with open(self.folder / f"{name}.log", "ab") as log:
            return subprocess.Popen(
                [self.build / "bin" / program, "--config", f"{name}.conf", *arguments], cwd=self.folder,
                env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def send_on_errand(self, command: str) -> None:
        self.errands[command] = self.spawn("cms", "cms", command)

    def start(self, *names: str) -> None:
        for name in names:
            if name not in self.processes:
                if name == "tail":
                    self.earlier_tail_output = self.log(name)
                self.processes[name] = self.spawn(name, *ARGUMENTS[name])
        for name in set(names) - {"tail"}:
            wait_for(f"{name} to answer", lambda: bool(self.status(name)))

    def start_all(self) -> None:
        """Returns once the tail and the rules have a place in the log."""
        self.start(*self.with_twins(*DATABASE_USERS), "relay", "agent")
        wait_for("the inventory", lambda: self.call("stated-1", "/v1/node/import", "name\nn1\nn2\n"))
        self.start(*self.triggerds, "tail")
        wait_for("the tail's cursor", (self.folder / "tail.cursor").exists)
        wait_for("the rules' tail",
                 lambda: all(self.status(name, "query", "tails") >= 2 for name in self.managers))
        self.active_triggerd()

    def awake(self, names: list[str]) -> list[str]:
        return [name for name in names if name in self.processes and name not in self.frozen]

    def active_triggerd(self) -> str:
        """Waits until just one of those that are awake runs the rules."""
        def find() -> str | None:
            active = [name for name in self.awake(self.triggerds) if "triggers" in self.status(name)]
            return active[0] if len(active) == 1 else None
        return wait_for("one cms-triggerd to run the rules", find, 0.1)

    def end(self, name: str, number: signal.Signals = signal.SIGKILL) -> None:
        self.check_alive()
        process = self.processes[name]
        process.send_signal(number)
        status = process.wait(PATIENCE_SECONDS)
        del self.processes[name]
        if status not in (0, -number) and name != "tail":
            raise Failure(f"{name} ended with {status} on {number.name}")

    def close(self) -> None:
        self.is_closed = True
        for process in [*self.processes.values(), *self.errands.values()]:
            process.kill()
            process.wait()

    def tail_never_began(self) -> bool:
        """A tail that finds no manager at its start fails, as every command does. Later it must hold on."""
        said = self.log("tail").removeprefix(self.earlier_tail_output).splitlines()
        return len(said) == len(self.managers) and all(re.match("cms tail: .*the log manager at", line)
                                                       for line in said)

    def check_alive(self) -> None:
        for name, process in list(self.processes.items()):
            if process.poll() is None:
                continue
            if name != "tail" or not self.tail_never_began():
                raise Failure(f"{name} ended by itself with {process.returncode}: {self.log(name)[-300:]}")
            del self.processes[name]
            self.start(name)

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def call(self, name: str, path: str, body: str | None = None) -> list[Row] | None:
        return call(self.folder / f"{name}.sock", path, body)

    def status(self, name: str, *keys: str) -> Any:
        self.check_alive()
        value: Any = (self.call(name, "/v1/status") or [{}])[0]
        for key in keys:
            value = value[key]
        return value

    def rows(self, name: str, path: str) -> list[Row]:
        """Waits for a whole answer, which may be empty."""
        return wait_for(f"{name} to answer {path}",
                        lambda: None if (rows := self.call(name, path)) is None else [rows], 0.1)[0]

    def search(self, query: str) -> list[Row]:
        """A manager stores only its own newest records before it searches."""
        for other in self.managers[1:]:
            self.rows(other, "/v1/search?count=1")
        return self.rows("manager", f"/v1/search?{query}")

    def cms(self, *arguments: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run([self.build / "bin/cms", "--config", self.folder / "cms.conf", *arguments],
                              env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              timeout=PATIENCE_SECONDS)

    def sql(self, query: str, node: int = 0) -> str:
        return self.database.sql(f"USE {self.name}; {query}", node)

    def now(self) -> float:
        return time.time() + self.clock_offset

    def step_clock(self, seconds: int) -> None:
        self.clock_offset += seconds
        draft = self.folder / "clock.new"
        draft.write_text(f"{self.clock_offset}\n")
        draft.rename(self.folder / "clock")
