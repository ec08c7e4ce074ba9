"""Stands between the daemons and the database, and hands over a connection just before a chosen statement."""

import contextlib
import re
import select
import socket
import threading
from dataclasses import dataclass
from pathlib import Path

from client import PATIENCE_SECONDS
from database import Address

QUERY_START = 5  # after a packet's length, number and command
# This command has no answer, so the next may come in the same read.
CLOSE_STATEMENT, CLOSE_BYTES = b"\x05\0\0\0\x19", 9


@dataclass
class Caught:
    """The statement has not reached the server."""

    daemon: str
    node: int
    client: socket.socket
    server: socket.socket
    packet: bytes

    def send(self) -> None:
        with contextlib.suppress(OSError):
            self.server.sendall(self.packet)

    def swallow_answer(self) -> None:
        select.select([self.server], [], [], PATIENCE_SECONDS)

    def cut(self) -> None:
        self.client.close()
        self.server.close()


@dataclass
class Trap:
    daemons: list[str]
    after: bytes  # a pattern for an earlier statement of the connection since its last COMMIT; may be empty
    at: bytes
    spare: int = 0  # so many matches pass first
    caught: Caught | None = None


class Proxy:
    def __init__(self) -> None:
        self.trap: Trap | None = None
        self.lock = threading.Lock()
        self.listeners: list[socket.socket] = []

    def listen(self, path: Path, daemon: str, node: int, target: Address) -> Address:
        """At the path if the target is a Unix socket, else on a free port."""
        listener = socket.socket(socket.AF_UNIX if isinstance(target, Path) else socket.AF_INET)
        self.listeners.append(listener)
        listener.bind(str(path) if isinstance(target, Path) else ("127.0.0.1", 0))
        listener.listen(64)
        threading.Thread(target=self.accept, args=(listener, daemon, node, target), daemon=True).start()
        return path if isinstance(target, Path) else listener.getsockname()

    def close(self) -> None:
        for listener in self.listeners:
            listener.shutdown(socket.SHUT_RDWR)

    def accept(self, listener: socket.socket, daemon: str, node: int, target: Address) -> None:
        with listener, contextlib.suppress(OSError):
            while True:
                link = Caught(daemon, node, listener.accept()[0], socket.socket(listener.family), b"")
                threading.Thread(target=self.carry, args=(link, target), daemon=True).start()

    def catches(self, link: Caught, earlier: list[bytes], statement: bytes) -> bool:
        with self.lock:
            trap = self.trap
            if not trap or trap.caught or link.daemon not in trap.daemons or not re.match(trap.at, statement):
                return False
            if trap.after and not any(re.match(trap.after, text) for text in earlier):
                return False
            trap.spare -= 1
            trap.caught = link if trap.spare < 0 else None
            return trap.spare < 0

    def carry(self, link: Caught, target: Address) -> None:
        earlier: list[bytes] = []
        with contextlib.suppress(OSError):
            link.server.connect(str(target) if isinstance(target, Path) else target)
            while True:
                source = select.select([link.client, link.server], [], [])[0][0]
                if not (data := source.recv(1 << 18)):
                    break
                if source is link.server:
                    link.client.sendall(data)
                    continue
                while data.startswith(CLOSE_STATEMENT) and len(data) > CLOSE_BYTES:
                    link.server.sendall(data[:CLOSE_BYTES])
                    data = data[CLOSE_BYTES:]
                link.packet, statement = data, data[QUERY_START:QUERY_START + 80]
                if self.catches(link, earlier, statement):
                    return
                earlier = [] if statement in (b"COMMIT", b"ROLLBACK") else [*earlier[-30:], statement]
                link.server.sendall(data)
        link.cut()
