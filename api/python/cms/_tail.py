"""Following all managers as one stream.

The first that answers gives the earlier matches of all, from one snapshot of the database, and the places in
that snapshot where the others go on. The cursor is the managers' own with commas between, as in libcms.
"""

from __future__ import annotations

import collections
import contextlib
import os
import queue
import threading
import time
import weakref
from typing import Tuple, Union

from . import _rows
from ._errors import GapError, PartialAnswerError, UnavailableError, warn
from ._exchange import Exchange, Params, Row
from ._follower import Follower
from ._rows import Record
from ._service import Service

_Event = Tuple[Follower, Union[Row, Exception]]
_QUEUED_LINES = 256
_JOURNAL_ID_LENGTH = 16


def _follow(follower: Follower, events: queue.Queue[_Event | None]) -> None:
    """A thread's body. It holds no reference to the Tail, so that dropping one stops it."""
    def pass_on(line: Row | Exception) -> None:
        while not follower.stopping.is_set():
            with contextlib.suppress(queue.Full):
                return events.put((follower, line), timeout=1)

    with contextlib.closing(follower):
        follower.run(pass_on)


def _stop(followers: list[Follower], pid: int) -> None:
    if pid == os.getpid():  # a forked child shares the connections, and must not shut them down
        for follower in followers:
            follower.stop()


class Tail:
    """An iterator of new records, from Client.tail(). One thread may read it, and any may close it."""

    def __init__(self, service: Service, filters: Params, limit: int, cursor: str | None) -> None:
        self._followers = [Follower(service, address, filters) for address in service.addresses]
        self._places = dict.fromkeys(self._followers, "")
        self._running = set(self._followers)
        self._answered: set[Follower] = set()
        self._opening: collections.deque[_Event] = collections.deque()
        self._events: queue.Queue[_Event | None] = queue.Queue(_QUEUED_LINES)
        self._earlier = 0  # earlier matches that are not yet passed on
        self._stop = weakref.finalize(self, _stop, self._followers, os.getpid())
        try:
            self._start(service, limit, cursor)
        except BaseException:
            for follower in self._followers:
                follower.close()
            raise
        for follower in self._followers:
            threading.Thread(target=_follow, args=(follower, self._events), name="cms-tail",
                             daemon=True).start()

    @property
    def cursor(self) -> str | None:
        """Resumes after the last record that was returned. None until the earlier matches are through."""
        return None if self._earlier else ",".join(self._places.values())

    def __iter__(self) -> Tail:
        return self

    def __next__(self) -> Record:
        record = self._next(None)
        if record is None:
            raise StopIteration
        return record

    def poll(self, timeout: float = 0) -> Record | None:
        """The next record, or None if the tail has ended or none comes within that many seconds."""
        return self._next(time.monotonic() + timeout)

    def close(self) -> None:
        self._stop()
        with contextlib.suppress(queue.Full):
            self._events.put_nowait(None)  # wakes the reader

    def __enter__(self) -> Tail:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _start(self, service: Service, limit: int, cursor: str | None) -> None:
        lead, failures = None, []
        if cursor:
            # Each manager finds its own place in the whole. One whose part is empty was never reached.
            for follower, part in zip(self._followers, cursor.split(",") + [cursor] * len(self._followers)):
                self._places[follower], follower.position = part, part and cursor
        else:
            lead = service.ask_any(lambda exchange: self._lead(exchange, limit))
        for follower in self._followers:
            try:
                if follower is not lead:
                    self._opening.extend((follower, row) for row in follower.connect())
            except (UnavailableError, PartialAnswerError) as cause:
                failures.append(str(cause))
                loss = "" if follower.position else ", but what it logs until then will not be shown"
                self._opening.append((follower, {"warning": f"{cause}; reconnecting{loss}"}))
            if not cursor:
                self._places[follower] = self._places[follower] or follower.position
        if len(failures) == len(self._followers):
            raise UnavailableError("; ".join(failures))

    def _lead(self, exchange: Exchange, limit: int) -> Follower:
        lead = next(follower for follower in self._followers if follower.address == exchange.address)
        rows = lead.connect([("limit", str(limit)), ("places", str(int(len(self._followers) > 1)))])
        places = next((row["places"] for row in rows if "places" in row), "")
        for follower in self._followers:
            if follower is not lead:
                self._places[follower] = follower.position = places
        self._opening.extend((lead, row) for row in rows)
        self._earlier = sum("message" in row and "cursor" not in row for row in rows)
        return lead

    def _next(self, deadline: float | None) -> Record | None:
        while self._running and self._stop.alive:
            try:
                event = self._opening.popleft() if self._opening else self._events.get(
                    timeout=None if deadline is None else max(deadline - time.monotonic(), 0))
            except queue.Empty:
                break
            record = self._take(*event) if event and event[0] in self._running else None
            if record:
                return record
        return None

    def _take(self, follower: Follower, line: Row | Exception) -> Record | None:
        if isinstance(line, Exception):
            self.close()
            raise line
        if "end" in line or ("cursor" in line and self._repeats_another(follower, line["cursor"])):
            self._running.remove(follower)
            follower.stop()
            return None
        if "cursor" in line:
            self._answered.add(follower)
            self._places[follower] = line["cursor"]
        elif "message" in line:
            self._earlier -= 1
        if "gap" in line:
            raise GapError(line["gap"])
        if "warning" in line:
            warn(line["warning"])
        return _rows.build(Record, line) if "message" in line else None

    def _repeats_another(self, follower: Follower, cursor: str) -> bool:
        """One manager may be listed under two addresses."""
        return follower not in self._answered and any(
            self._places[other].startswith(cursor[:_JOURNAL_ID_LENGTH]) for other in self._answered)
