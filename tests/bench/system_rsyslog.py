"""rsyslog with ommysql, tuned for speed, on a MariaDB with the same settings as ours."""

import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

from processes import BenchError, Command, accepts, free_port
from searches import Search
from system import Setup, System
from system_cms import Stack

# Narrower than the table that rsyslog ships, and like it without a secondary index, which would slow it.
SCHEMA = """CREATE DATABASE rsyslog;
CREATE TABLE rsyslog.event (id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY, time DATETIME(6), received DATETIME,
    priority TINYINT UNSIGNED, host VARCHAR(64), program VARCHAR(48), pid VARCHAR(16), message TEXT)
    COLLATE utf8mb4_bin"""

# Large transactions from a worker a core. A full queue holds the sender back rather than dropping.
CONFIG = """module(load="imptcp")
module(load="ommysql")
template(name="row" type="string" option.sql="on" string="INSERT INTO event VALUES (NULL, \
'%timereported:1:26:date-rfc3339%', '%timegenerated:::date-mysql%', %pri%, '%hostname%', '%app-name%', \
'%procid%', '%msg%')")
ruleset(name="store" queue.type="FixedArray" queue.size="200000" queue.dequeueBatchSize="4096"
        queue.workerThreads="{workers}" queue.workerThreadMinimumMessages="4096"
        queue.timeoutEnqueue="3600000") {{
    action(type="ommysql" server="localhost" socket="/proc/self/fd/{socket_fd}" db="rsyslog" uid="root" pwd=""
           template="row")
}}
input(type="imptcp" address="127.0.0.1" port="{port}" ruleset="store")
"""


def find_rsyslogd(build: Path) -> str:
    program = shutil.which("rsyslogd", path=f"{build}/rsyslog/bin:{os.environ.get('PATH', '')}:/usr/sbin")
    if not program:
        raise BenchError("cannot find rsyslogd; init/install-deps.sh bench provides it")
    return program


class Rsyslog(System):
    name = "rsyslog"

    def __init__(self, setup: Setup, folder: Path, cleanup: ExitStack) -> None:
        super().__init__(setup, folder, cleanup)
        self.stack = Stack(setup, folder, cleanup)  # for its MariaDB; the manager stays idle
        self.stack.run("sql", SCHEMA)
        self.syslog_port = free_port()
        socket_fd = os.open(folder / "db/mariadbd.sock", os.O_PATH)  # its path may be too long for a socket
        cleanup.callback(os.close, socket_fd)
        config = folder / "rsyslog.conf"
        config.write_text(CONFIG.format(workers=os.cpu_count(), socket_fd=socket_fd, port=self.syslog_port))
        self.process = cleanup.enter_context(self.runner.background(
            [find_rsyslogd(setup.build), "-n", "-i", "NONE", "-f", config],
            stdout=subprocess.DEVNULL, pass_fds=[socket_fd]))
        self.pid = self.process.pid
        self.runner.wait_until("rsyslogd to listen", lambda: accepts(self.syslog_port), seconds=30)

    def _number(self, expression: str) -> int:
        return int(self.stack.run("sql", f"SELECT COALESCE({expression}, 0) FROM rsyslog.event"))

    def has_stored(self, count: int) -> bool:
        if self.process.poll() is not None:
            raise BenchError(f"rsyslogd ended with status {self.process.returncode}")
        # Counting scans the table, which would slow the inserts.
        return self._number("MAX(id)") >= count and self._number("COUNT(*)") >= count

    def compact(self) -> None:
        """Rows that came in the order of their key are already packed."""

    def disk_bytes(self) -> int:
        return self.stack.database_bytes("rsyslog")

    def command(self, search: Search) -> Command | None:
        return self.stack.command("sql", "USE rsyslog; " + search.sql) if search.sql else None
