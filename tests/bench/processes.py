"""Running programs under a cap on memory and time."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]


class BenchError(Exception):
    """A system failed, or gave a wrong answer."""


def memory_of(pid: int, key: str = "VmHWM") -> int:
    """In bytes; by default the peak resident size. 0 once the process has ended."""
    with contextlib.suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith(key + ":"):
                return int(line.split()[1]) * 1024
    return 0


def cpu_seconds_of(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Runner:
    """Starts every process of the benchmark, and kills one that outgrows or outlasts its cap.

    It watches resident memory, because a limit on address space stops MariaDB and Go from starting.
    """

    def __init__(self, max_bytes: int, max_seconds: float) -> None:
        self.max_bytes = max_bytes
        self.max_seconds = max_seconds
        self._watched: dict[int, tuple[str, int, float]] = {}  # by pidfd: name, pid, deadline
        self._lock = threading.Lock()
        threading.Thread(target=self._enforce, daemon=True).start()

    def _enforce(self) -> None:
        while True:
            time.sleep(0.25)
            with self._lock:
                for pidfd, (name, pid, deadline) in self._watched.items():
                    cap = ("time" if time.monotonic() > deadline
                           else "memory" if memory_of(pid, "VmRSS") > self.max_bytes else None)
                    if cap and memory_of(pid):
                        print(f"bench: killing {name}, which passed its {cap} cap", file=sys.stderr)
                        with contextlib.suppress(ProcessLookupError):
                            signal.pidfd_send_signal(pidfd, signal.SIGKILL)

    @contextlib.contextmanager
    def watch(self, name: str, pid: int) -> Iterator[None]:
        pidfd = os.pidfd_open(pid)
        with self._lock:
            self._watched[pidfd] = (name, pid, time.monotonic() + self.max_seconds)
        try:
            yield
        finally:
            with self._lock:
                del self._watched[pidfd]
            os.close(pidfd)

    @contextlib.contextmanager
    def background(self, command: Command, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
        options.setdefault("stdin", subprocess.DEVNULL)
        with subprocess.Popen(command, **options) as process, self.watch(Path(command[0]).name, process.pid):
            try:
                yield process
            finally:
                process.kill()

    def run(self, command: Command, ok: Sequence[int] = (0,), **options: Any) -> bytes:
        """The command's output."""
        with self.background(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options) as process:
            output, errors = process.communicate()
        if process.returncode not in ok:
            raise BenchError(f"{' '.join(map(str, command))} ended with status {process.returncode}: "
                             + (errors or output[-500:]).decode(errors="replace").strip())
        return output

    def wait_until(self, what: str, holds: Callable[[], bool], pause: float = 0.01,
                   seconds: float | None = None) -> None:
        deadline = time.monotonic() + (seconds or self.max_seconds)
        while not holds():
            if time.monotonic() > deadline:
                raise BenchError(f"gave up waiting for {what}")
            time.sleep(pause)
