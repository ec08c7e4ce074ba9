"""What the benchmark needs from a log store."""

import json
from abc import ABC, abstractmethod
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from processes import Command, Runner
from searches import Search


@dataclass(frozen=True)
class Setup:
    runner: Runner
    build: Path
    victorialogs: Path | None


class System(ABC):
    """Running and empty once it is made, in a folder of its own. Closing cleanup stops it."""

    name: str
    syslog_port: int
    pid: int  # of the process that takes the messages

    def __init__(self, setup: Setup, folder: Path, cleanup: ExitStack) -> None:
        self.runner = setup.runner
        self.folder = folder

    @abstractmethod
    def has_stored(self, count: int) -> bool:
        """Whether a search now finds that many messages."""

    @abstractmethod
    def compact(self) -> None:
        ...

    @abstractmethod
    def disk_bytes(self) -> int:
        ...

    @abstractmethod
    def command(self, search: Search) -> Command | None:
        """Prints a JSON object a line. None if the system cannot answer."""

    def rows(self, output: bytes) -> list[dict[str, Any]]:
        """With the keys that Shape.reduce() reads."""
        return [json.loads(line) for line in output.splitlines()]


def size_of_tree(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
