"""One process's queue of lines for the log, and the thread that empties it."""

from __future__ import annotations

import collections
import contextlib
import os
import sys
import threading
from typing import Callable

from ._delivery import BATCH_BYTES, Batch, Courier
from ._errors import Error, UnavailableError
from ._service import back_off

_GATHER_SECONDS = 0.05


class Sender:
    def __init__(self, find_courier: Callable[[], Courier], max_bytes: int,
                 tell_of_drops: Callable[[int], bytes]) -> None:
        self.pid = os.getpid()
        self.dropped = 0
        self._find_courier, self._max_bytes, self._tell_of_drops = find_courier, max_bytes, tell_of_drops
        self._changed = threading.Condition()  # guards all that follows; never held during I/O
        self._lines: collections.deque[bytes] = collections.deque()
        self._batches: list[Batch] = []  # sealed and not yet acknowledged
        self._bytes = 0  # of both
        self._added = self._settled = 0  # lines
        self._untold = 0  # drops that the log has not heard of
        self._last_notice = 0  # the number of the line that last told of them
        self._flushers = 0
        self.is_closed = self._has_timed_out = False
        self._cause = self._last_complaint = ""
        self._thread: threading.Thread | None = None
        self._start()

    def add(self, line: bytes) -> None:
        with self._changed:
            if self.is_closed or self._bytes + len(line) > self._max_bytes:
                self.dropped += 1
                self._untold += 1
                self._cause = self._cause or "the queue was full"
                return
            self._append(line)
        if not self._thread:
            self._start()

    def flush(self, timeout: float) -> None:
        """Waits for the lines so far. An outage is waited for only once, however often this is called."""
        with self._changed:
            if self._has_timed_out or self.is_closed:
                return
            wanted = self._added
            self._flushers += 1
            self._changed.notify_all()
            try:
                self._has_timed_out = not self._changed.wait_for(
                    lambda: self._settled >= max(wanted, self._last_notice), timeout)
            finally:
                self._flushers -= 1

    def close(self) -> None:
        with self._changed:
            if self.is_closed:
                return
            self.is_closed = True
            self.dropped += self._added - self._settled
            lost = self._untold + self._added - self._settled
            self._lines.clear()
            self._changed.notify_all()
        if lost:
            self._complain(f"{lost} log records were not delivered: {self._cause or 'no answer in time'}")

    def _append(self, line: bytes) -> None:
        self._lines.append(line)
        self._bytes += len(line)
        self._added += 1
        if len(self._lines) == 1:
            self._changed.notify_all()

    def _start(self) -> None:
        thread = threading.Thread(target=self._run, name="cms-log", daemon=True)
        self._thread = thread
        try:
            thread.start()
        except RuntimeError as cause:  # the next line tries again
            self._thread, self._cause = None, str(cause)

    def _complain(self, text: str) -> None:
        if text != self._last_complaint:
            self._last_complaint = text
            with contextlib.suppress(Exception):
                sys.stderr.write(f"cms.Handler: {text}\n")

    def _run(self) -> None:
        pause = 0.0
        while self._await_work(pause):
            try:
                courier = self._find_courier()
                self._seal(courier)
                results = [self._try(courier, batch) for batch in list(self._batches)]
                pause = 0.0 if any(results) else back_off(pause)
            except Exception as cause:  # the configuration may yet be mended
                self._cause, pause = str(cause), min(max(2 * pause, 1.0), 60.0)
                self._complain(self._cause)

    def _await_work(self, pause: float) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self.is_closed or self._lines or self._batches)
            if pause:
                self._changed.wait(pause)  # a flush cuts it short
            elif self._bytes < BATCH_BYTES:
                self._changed.wait_for(lambda: self.is_closed or self._flushers, _GATHER_SECONDS)
            return not self.is_closed

    def _seal(self, courier: Courier) -> None:
        """A batch that is in doubt waits for its manager, while later ones go to another."""
        if len(self._batches) >= len(courier.service.addresses):
            return
        with self._changed:
            if not self._lines or not all(batch.in_doubt_at for batch in self._batches):
                return
            lines, size = [], 0
            while self._lines and size < BATCH_BYTES:
                lines.append(self._lines.popleft())
                size += len(lines[-1])
            self._batches.append(courier.seal(lines))

    def _try(self, courier: Courier, batch: Batch) -> bool:
        try:
            receipt = courier.deliver(batch)
            lost = receipt["rejected"]
            fault = receipt["errors"][0]["error"] if lost else ""
        except UnavailableError as cause:
            self._cause = str(cause)
            return False
        except Error as cause:
            lost, fault = batch.count, str(cause)
        if fault:
            self._complain(f"log records are dropped: {fault}")
        with self._changed:
            self._batches.remove(batch)
            if not self.is_closed:
                self._bytes -= len(batch.body)
                self._settled += batch.count
                self.dropped += lost
                self._has_timed_out, self._cause = False, ""
                if self._untold and not fault:
                    self._append(self._tell_of_drops(self._untold))
                    self._untold, self._last_notice = 0, self._added
            self._changed.notify_all()
        return True
