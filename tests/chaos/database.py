"""The private database servers that runs take turns on. Each run makes a database of its own there."""

import os
import secrets
import select
import signal
import subprocess
from pathlib import Path

from client import PATIENCE_SECONDS, Failure

Address = Path | tuple[str, int]


def end_process(pid: int, number: signal.Signals) -> None:
    """For a process that is not our child."""
    pidfd = os.pidfd_open(pid)
    try:
        signal.pidfd_send_signal(pidfd, number)
        if not select.select([pidfd], [], [], PATIENCE_SECONDS)[0]:
            raise Failure(f"process {pid} outlives {number.name}")
    finally:
        os.close(pidfd)


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def run(*command: str | Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          timeout=3 * PATIENCE_SECONDS)
    if done.returncode:
        raise Failure(f"{' '.join(map(str, command))} ended with {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def on_faulty_disk(build: Path, controls: Path) -> dict[str, str]:
    """The environment of a process whose disk obeys the files in controls; see faulty-disk.c."""
    controls.mkdir(parents=True, exist_ok=True)
    return os.environ | {"LD_PRELOAD": f"{build}/tests/chaos/faulty-disk.so", "FAULTY_DISK": str(controls)}


class MariaDb:
    """One server, as cms up starts it."""

    nodes = 1

    def __init__(self, build: Path, folder: Path) -> None:
        self.build, self.folder = build, folder
        self.controls = folder / "disk"

    def socket(self, node: int) -> Path:
        return self.folder / "db/mariadbd.sock"

    def address(self, node: int) -> Address:
        """Where daemons reach the node."""
        return self.socket(node)

    def pid(self, node: int) -> int:
        return int((self.folder / "run/mariadbd.pid").read_text())

    def start(self) -> None:
        """Starts whichever nodes are not running."""
        run(self.build / "bin/cms", "up", "--dir", self.folder, env=on_faulty_disk(self.build, self.controls))
        for daemon in ("triggerd", "stated-1", "logmgrd"):  # a run brings its own
            end_process(int((self.folder / f"run/{daemon}.pid").read_text()), signal.SIGKILL)

    def stop(self) -> None:
        if (self.folder / "cms.conf").exists():
            run(self.build / "bin/cms", "down", "--dir", self.folder)

    def setting(self, addresses: list[Address]) -> str:
        """How cms.conf names the nodes, if they are at these addresses."""
        return f'socket = "{addresses[0]}"; user = "root";'

    def sql(self, query: str, node: int = 0) -> str:
        return run("mariadb", "--no-defaults", "-uroot", "-NB", "-S", self.socket(node), "-e", query).strip()


class Galera(MariaDb):
    """Three nodes, which galera.sh starts as the end-to-end tests do."""

    nodes = 3
    keeper: "subprocess.Popen[str] | None" = None

    def socket(self, node: int) -> Path:
        return self.files / f"{node + 1}.sock"

    def address(self, node: int) -> Address:
        return "127.0.0.1", int((self.files / f"{node + 1}.sql").read_text())

    def pid(self, node: int) -> int:
        return int((self.files / f"{node + 1}.pid").read_text())

    def ask(self, node: int | None) -> str:
        assert self.keeper and self.keeper.stdin and self.keeper.stdout
        if node is not None:
            print(node + 1, file=self.keeper.stdin, flush=True)
        if not (answer := self.keeper.stdout.readline().strip()):
            raise Failure("a Galera node does not start")
        return answer

    def start(self) -> None:
        if not self.keeper:
            self.folder.mkdir()
            self.keeper = subprocess.Popen([Path(__file__).with_name("galera.sh")], text=True,
                                           env=os.environ | {"CMS_BUILD": str(self.build)},
                                           stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self.files, password = Path(self.ask(None)), secrets.token_hex(16)
            (self.folder / "password").touch(0o600)
            (self.folder / "password").write_text(password)
            self.sql(f"CREATE USER cms IDENTIFIED BY '{password}'; GRANT ALL ON `run%`.* TO cms")
        for node in range(self.nodes):
            if not is_running(self.pid(node)):
                self.ask(node)

    def stop(self) -> None:
        if self.keeper:
            self.keeper.communicate()

    def setting(self, addresses: list[Address]) -> str:
        hosts = ", ".join(f'"{address[0]}:{address[1]}"' for address in addresses
                          if isinstance(address, tuple))
        return f'host = [ {hosts} ]; user = "cms"; password_file = "{self.folder}/password";'

    def sql(self, query: str, node: int = 0) -> str:
        return super().sql(f"SET wsrep_sync_wait = 7; {query}", node)
