"""VictoriaLogs, with a stream for each program, asked with curl."""

import contextlib
import http.client
import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from processes import BenchError, Command, accepts, free_port
from searches import Search
from system import Setup, System, size_of_tree

OUR_KEYS = {"_time": "time", "hostname": "host", "_msg": "message"}


class VictoriaLogs(System):
    name = "victorialogs"

    def __init__(self, setup: Setup, folder: Path, cleanup: ExitStack) -> None:
        super().__init__(setup, folder, cleanup)
        if not setup.victorialogs:
            raise BenchError("set VICTORIALOGS to the path of the victoria-logs program")
        self.syslog_port, self.http_port = free_port(), free_port()
        self.log = folder / "log"
        command: Command = [
            setup.victorialogs, f"-storageDataPath={folder}/data", "-retentionPeriod=100y",
            f"-httpListenAddr=127.0.0.1:{self.http_port}", "-search.maxQueryDuration=10m",
            f"-syslog.listenAddr.tcp=127.0.0.1:{self.syslog_port}", '-syslog.streamFields.tcp=["app_name"]']
        with self.log.open("wb") as log:
            self.pid = cleanup.enter_context(self.runner.background(command, stdout=log, stderr=log)).pid
        self.runner.wait_until("VictoriaLogs to listen",
                               lambda: accepts(self.http_port) and accepts(self.syslog_port), seconds=30)

    def _get(self, path: str) -> str:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.http_port)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            if response.status != 200:
                raise BenchError(f"VictoriaLogs answered {path} with {response.status}")
            return response.read().decode()

    def _is_on_disk(self) -> bool:
        return 'vl_storage_parts{type="storage/inmemory"} 0\n' in self._get("/metrics")

    def has_stored(self, count: int) -> bool:
        self._get("/internal/force_flush")
        return int(json.loads(self._get("/select/logsql/query?query=*|count()+n"))["n"]) >= count

    def compact(self) -> None:
        self.runner.wait_until("VictoriaLogs to write its parts", self._is_on_disk, pause=0.2)
        self._get("/internal/force_merge")
        self.runner.wait_until("VictoriaLogs to merge",
                               lambda: "has been successfully finished" in self.log.read_text(), pause=0.2)

    def disk_bytes(self) -> int:
        return size_of_tree(self.folder / "data")

    def command(self, search: Search) -> Command:
        return ["curl", "-q", "-sS", "--fail-with-body", "--noproxy", "*", "--data-urlencode",
                f"query={search.logsql}", f"http://127.0.0.1:{self.http_port}/select/logsql/query"]

    def rows(self, output: bytes) -> list[dict[str, Any]]:
        return [{OUR_KEYS.get(key, key): value for key, value in row.items()} for row in super().rows(output)]
