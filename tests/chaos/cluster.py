"""One of each daemon, and two mirrors, as our own children: so one that ends by itself is noticed."""

import getpass
import os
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
ARGUMENTS = {
    "manager": ["cms-logmgrd"],
    "stated-1": ["cms-stated", "--mirror", "1"],
    "stated-2": ["cms-stated", "--mirror", "2"],
    "relay": ["cms-logmgrd"],
    "agent": ["cms-agent"],
    "triggerd": ["cms-triggerd"],
    "tail": ["cms", "tail", "-n", "0", "--cursor", "tail.cursor", "--raw", "-t", "load"],
}
CLIENT = """client = {
  managers = [ "unix:manager.sock" ];
  mirrors = [ "unix:stated-1.sock", "unix:stated-2.sock" ];
  triggers = [ "unix:triggerd.sock" ];
};
"""
HEAD = """database = {{ {database} name = "{name}"; }};
logmgr = {{
  listen = [ "unix:manager.sock" ];
  inputs = ( {{ type = "relp"; address = "{relp[0]}"; port = {relp[1]}; }},
             {{ type = "file"; glob = "{folder}/consoles/*.log"; program = "load"; }} );
  journal = {{ dir = "manager"; {journal} }};
  store = {{ {store} }};
  search = {{ cache_size = "128K"; }};   # so that it is soon full
}};
stated = {{
  mirrors = ( {{ name = "1"; listen = "unix:stated-1.sock"; }},
              {{ name = "2"; listen = "unix:stated-2.sock"; }} );
}};
triggerd = {{ listen = "unix:triggerd.sock"; rules = "rules.conf"; state_dir = "triggerd";
             user = "{user}"; }};
"""
OTHER_CONFIGS = {
    "relay": """logmgr = {
  listen = [ "unix:relay.sock" ];
  journal = { dir = "relay"; };
  parent = [ "unix:manager.sock" ];
};
""",
    "agent": CLIENT + """agent = {
  name = "n1"; listen = "unix:agent.sock"; dir = "agent"; kmsg = false; monitors = { enabled = false; };
};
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


class Cluster:
    """A daemon NAME has NAME.conf, NAME.sock, NAME.log and its files in NAME/."""

    def __init__(self, build: Path, folder: Path, database: MariaDb, name: str) -> None:
        self.build, self.folder, self.database, self.name = build, folder, database, name
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.errands: dict[str, subprocess.Popen[bytes]] = {}  # commands that may fail
        self.controls = folder / "disk"
        self.clock_offset = 0
        self.is_closed = False
        self.earlier_tail_output = ""
        # An address of our own on loopback, so that nobody takes the port while the manager is down.
        self.relp = ("127.{}.{}.{}".format(*(os.getpid() + (64 << 16)).to_bytes(3, "big")), 20514)
        (folder / "consoles").mkdir(parents=True)
        for empty in ("consoles/n1.log", "ran", "tail.log"):
            (folder / empty).touch()
        (folder / "rules.conf").write_text(RULES.replace("@FOLDER@", str(folder)))
        self.env = on_faulty_disk(build, self.controls) | {"CMS_CLOCK_FILE": str(folder / "clock")}

    def configure(self, detours: dict[str, list[Address]], journal: str = "", store: str = "") -> None:
        """detours says where a daemon finds the database's nodes, if not at their own addresses."""
        direct = [self.database.address(node) for node in range(self.database.nodes)]
        for number, name in enumerate([*ARGUMENTS, "cms"]):
            nodes, first = detours.get(name, direct), number % len(direct)  # so that all nodes are written to
            head = HEAD.format(database=self.database.setting(nodes[first:] + nodes[:first]), name=self.name,
                               relp=self.relp, folder=self.folder, journal=journal, store=store,
                               user=getpass.getuser())
            (self.folder / f"{name}.conf").write_text(OTHER_CONFIGS.get(name, CLIENT + head))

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
        self.start(*DATABASE_USERS, "relay", "agent")
        wait_for("the inventory", lambda: self.call("stated-1", "/v1/node/import", "name\nn1\nn2\n"))
        self.start("triggerd", "tail")
        wait_for("the tail's cursor", (self.folder / "tail.cursor").exists)
        wait_for("the rules' tail", lambda: int(self.status("manager", "query", "tails")) >= 2)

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
        return len(said) == 1 and said[0].startswith("cms tail: ") and "the log manager at" in said[0]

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
