"""A handler for the logging module."""

from __future__ import annotations

import atexit
import contextlib
import logging
import multiprocessing.util
import os
import socket
from datetime import datetime, timezone

from . import _rows
from ._client import Client, own_program
from ._delivery import Courier
from ._rows import Record
from ._sender import Sender

_SEVERITIES = ((logging.CRITICAL, "crit"), (logging.ERROR, "err"), (logging.WARNING, "warning"),
               (logging.INFO + 1, "notice"), (logging.INFO, "info"))
_STANDARD_ATTRIBUTES = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def _severity(level: int) -> str:
    return next((word for least, word in _SEVERITIES if level >= least), "debug")


def _text(value: object) -> str:
    try:
        return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    except Exception:
        return object.__repr__(value)


def _close_with_worker(handler: Handler) -> None:
    """A worker of multiprocessing ends without running atexit, and so without logging.shutdown()."""
    multiprocessing.util.Finalize(None, handler.close, exitpriority=-100)


class Handler(logging.Handler):
    """Sends records from a thread of its own, so logging never waits for a daemon.

    Up to `max_bytes` of records wait in memory, and later ones are dropped. flush() and close(), and so the
    end of the program, wait for at most `timeout` seconds. Without a client, the thread makes the default.
    """

    def __init__(self, client: Client | None = None, *, level: int | str = logging.NOTSET,
                 program: str | None = None, facility: str = "user", max_bytes: int = 8 * 1024 * 1024,
                 timeout: float = 10) -> None:
        self._client = client
        self._program, self._facility, self._host = program or own_program(), facility, socket.gethostname()
        self._max_bytes, self._timeout = max_bytes, timeout
        self._sender = Sender(self._find_courier, max_bytes, self._tell_of_drops)
        super().__init__(level)
        multiprocessing.util.register_after_fork(self, _close_with_worker)
        if multiprocessing.parent_process():
            _close_with_worker(self)

    @property
    def dropped(self) -> int:
        """How many of this process's records found the queue full, were refused, or were left at close()."""
        return self._sender.dropped if self._sender.pid == os.getpid() else 0

    def emit(self, record: logging.LogRecord) -> None:
        try:
            # A parent's lines are the parent's to send.
            if self._sender.pid != os.getpid() or self._sender.is_closed:
                self._renew_sender()
            self._sender.add(self._encode(record))
        except Exception:
            with contextlib.suppress(Exception):
                self.handleError(record)

    def flush(self) -> None:
        if self._sender.pid == os.getpid():
            self._sender.flush(self._timeout)

    def close(self) -> None:
        self.flush()
        if self._sender.pid == os.getpid():
            self._sender.close()
        super().close()

    def _renew_sender(self) -> None:
        if self._sender.is_closed:  # as logging.config does to handlers that stay in use
            atexit.unregister(self.close)
            atexit.register(self.close)
        dropped = self.dropped
        self._sender = Sender(self._find_courier, self._max_bytes, self._tell_of_drops)
        self._sender.dropped = dropped

    def _find_courier(self) -> Courier:
        self._client = self._client or Client()
        return self._client._courier

    def _line(self, record: Record) -> bytes:
        return _rows.encode(record, host=self._host, program=self._program, pid=str(os.getpid()))

    def _encode(self, record: logging.LogRecord) -> bytes:
        fields = {key: _text(value) for key, value in vars(record).items()
                  if key not in _STANDARD_ATTRIBUTES and value is not None}
        job = fields.pop("job", None)
        return self._line(Record(
            self.format(record), time=datetime.fromtimestamp(record.created, timezone.utc), job=job,
            severity=_severity(record.levelno), facility=self._facility,
            fields={"logger": record.name, **fields}))

    def _tell_of_drops(self, count: int) -> bytes:
        return self._line(Record(f"{count} log records were dropped: the queue was full",
                                 time=datetime.now(timezone.utc), severity="warning",
                                 facility=self._facility, fields={"dropped": str(count)}))
