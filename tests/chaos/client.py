"""Asking a daemon, and waiting for it."""

import json
import os
import socket
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

PATIENCE_SECONDS = int(os.environ.get("CHAOS_PATIENCE", 90))
Row = dict[str, Any]
T = TypeVar("T")


class Failure(Exception):
    """The system broke a promise, or a fault could not be caused."""


def wait_for(what: str, get: Callable[[], T | None], pause: float = 0.05) -> T:
    """The first result that is neither empty nor false."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := get()):
        if time.monotonic() > deadline:
            raise Failure(f"gave up waiting for {what}")
        time.sleep(pause)
    return result


def call(address: Path, path: str, body: str | None = None) -> list[Row] | None:
    """The rows of the answer, or None if the daemon cannot give one now. Any other refusal fails."""
    data = (body or "").encode()
    head = f"{'GET' if body is None else 'POST'} {path} HTTP/1.0\r\nContent-Length: {len(data)}\r\n\r\n"
    try:
        with socket.socket(socket.AF_UNIX) as connection:  # http.client would cost more CPU than the daemons
            connection.settimeout(PATIENCE_SECONDS)
            connection.connect(str(address))
            connection.sendall(head.encode() + data)
            headers, text = b"".join(iter(lambda: connection.recv(1 << 18), b"")).split(b"\r\n\r\n", 1)
        status, rows = int(headers.split()[1]), [json.loads(line) for line in text.splitlines()]
    except (OSError, ValueError):
        return None
    if status not in (200, 503):
        raise Failure(f"{address.stem} answered {path} with {status}: {rows}")
    if status == 503 or any("error" in row for row in rows):
        return None
    return [row for row in rows if "warning" not in row]
