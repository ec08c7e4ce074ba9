"""cms, as cms up starts it."""

import json
import os
import re
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest import mock

from processes import Command
from searches import Search
from system import Setup, System, size_of_tree

DAY = 86400
MERGER_REST_SECONDS = 3


class Stack:
    """A private MariaDB, manager and mirror."""

    def __init__(self, setup: Setup, folder: Path, cleanup: ExitStack, store_settings: str = "") -> None:
        self.runner = setup.runner
        self.folder = folder
        self.program = setup.build / "bin/cms"
        self.config = folder / "cms.conf"
        cleanup.callback(self.run, "down", "--dir", str(folder))
        report = self.run("up", "--dir", str(folder)).decode()
        self.ports = {name: int(port) for name, port in re.findall(r"^  (\w+).* port (\d+)$", report, re.M)}
        if store_settings:
            self.run("down")
            self.config.write_text(self.config.read_text().replace("store = {", "store = {" + store_settings))
            self.run("up")
        for daemon in ("mariadbd", "logmgrd", "stated-1", "triggerd"):
            cleanup.enter_context(self.runner.watch(daemon, self.pid(daemon)))

    def command(self, *arguments: str) -> Command:
        return [self.program, "--config", self.config, *arguments]

    def run(self, *arguments: str) -> bytes:
        return self.runner.run(self.command(*arguments), ok=(0, 1))

    def pid(self, daemon: str) -> int:
        return int((self.folder / f"run/{daemon}.pid").read_text())

    def database_bytes(self, name: str) -> int:
        return size_of_tree(self.folder / "db/data" / name)


class Cms(System):
    name = "cms"
    store_settings = ""

    def __init__(self, setup: Setup, folder: Path, cleanup: ExitStack) -> None:
        super().__init__(setup, folder, cleanup)
        self.stack = Stack(setup, folder, cleanup, self.store_settings)
        self.syslog_port = self.stack.ports["syslog"]
        self.pid = self.stack.pid("logmgrd")

    def has_stored(self, count: int) -> bool:
        return int(self.stack.run("search", "--count")) >= count

    def compact(self) -> None:
        self.stack.run("compact")

    def disk_bytes(self) -> int:
        return self.stack.database_bytes("cms")

    def command(self, search: Search) -> Command:
        return self.stack.command("search", "--json", *search.cms)


class MirroredCms(Cms):
    def __init__(self, setup: Setup, folder: Path, cleanup: ExitStack) -> None:
        super().__init__(setup, folder, cleanup)
        self.stack.run("up", "--mirrors", "2")
        cleanup.enter_context(self.runner.watch("stated-2", self.stack.pid("stated-2")))


class QuietCms(Cms):
    """Small windows, as on a cluster that logs 50 messages a second. Only background merging may help."""

    store_settings = " window_records = 50;"

    def __init__(self, setup: Setup, folder: Path, cleanup: ExitStack) -> None:
        self.clock = folder / "clock"
        cleanup.enter_context(mock.patch.dict(os.environ, CMS_CLOCK_FILE=str(self.clock)))
        self._set_time_of_day(60)  # so that all of the load arrives in one day
        super().__init__(setup, folder, cleanup)

    def _set_time_of_day(self, seconds: int) -> None:
        self.clock.write_text(f"{DAY + seconds - int(time.time()) % DAY}\n")

    def end_day(self) -> None:
        self._set_time_of_day(DAY + 300)
        self.compact()

    def _status(self) -> Any:
        return json.loads(self.stack.run("status", "--json").splitlines()[0])

    def _is_merged(self) -> bool:
        """The status dates from the end of the merger's last pass, so it must hold over a few of them."""
        before = self._status()["store"]["unmerged_blocks"], self.disk_bytes()
        time.sleep(MERGER_REST_SECONDS)
        return before == (0, self.disk_bytes()) and self._status()["store"]["unmerged_blocks"] == 0

    def has_stored(self, count: int) -> bool:
        status = self._status()
        caught_up = status["intake"]["received"] >= count and status["store"]["lag_records"] == 0
        return caught_up and super().has_stored(count)

    def compact(self) -> None:
        self.runner.wait_until("background merging", self._is_merged)
