"""The calls of the API."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import os
import re
import socket
import sys
import time
from datetime import date, datetime, timedelta, timezone
from typing import Any, Iterable, Iterator, Mapping, Sequence

from . import _query, _rows
from ._credentials import Credentials
from ._delivery import BATCH_BYTES, Batch, Courier
from ._errors import Error, InsertError, PartialAnswerError, RequestError, UnavailableError, warn
from ._exchange import Exchange, Params, Request, Row
from ._query import Value
from ._rows import Group, Job, Node, Record
from ._service import Service, back_off, without_warnings
from ._settings import Path, Settings, discover
from ._tail import Tail

_STORE_PATIENCE = 3.0
# They change what a line of the answer is.
_SHAPING_PARAMS = {"by", "clock", "count", "detail", "histogram", "nodeset", "places", "summary"}


def own_program() -> str:
    name = os.path.basename(sys.argv[0]) if getattr(sys, "argv", None) else ""
    return "python" if name in ("", "-", "-c", "-m", "__main__.py") else name


def _batches(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch, size = [], 0
    for line in lines:
        batch.append(line)
        size += len(line)
        if size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Client:
    """The way to the daemons. It holds no connection, and threads and forked children may share it.

    Without `managers` it finds the daemons and credentials as the cms command does, in `config` if that is
    given. With them it reads no configuration. The other arguments replace what the configuration says.
    `timeout` is the seconds of silence after which a daemon counts as lost.
    """

    def __init__(self, managers: str | Sequence[str] | None = None, *, config: Path | None = None,
                 token: str | None = None, token_file: Path | None = None, ca_file: Path | None = None,
                 cert_file: Path | None = None, key_file: Path | None = None, munge: bool | None = None,
                 timeout: float | None = None) -> None:
        if managers is not None and config is not None:
            raise ValueError("give managers or config, not both")
        if timeout is not None and not timeout > 0:
            raise ValueError(f"timeout must be above 0, not {timeout}")
        addresses = [managers] if isinstance(managers, str) else managers
        found = discover(config) if addresses is None else Settings(addresses, addresses, addresses)
        given = {"token_file": token_file, "ca_file": ca_file, "cert_file": cert_file, "key_file": key_file,
                 "munge": munge}
        settings = dataclasses.replace(found, **{key: given[key] for key in given if given[key] is not None})
        access = Credentials(settings, token), timeout or settings.timeout_ms / 1000

        def title(listed: Sequence[str], otherwise: str) -> str:
            return "the log manager" if listed == settings.managers else otherwise

        self._managers = Service("the log manager", settings.managers, *access)
        self._mirrors = Service(title(settings.mirrors, "the state mirror"), settings.mirrors, *access)
        self._courier = Courier(Service(title(settings.log, "the node's agent"), settings.log, *access))
        self._zone = settings.tz
        self._seen_change = 0

    def insert(self, records: Record | Iterable[Record]) -> int:
        """Returns how many there were, once all are safe on disk; else raises InsertError.

        A record's time, host, program and pid default to now and to this process.
        """
        own = {"host": socket.gethostname(), "program": own_program(), "pid": str(os.getpid())}
        lines = (_rows.encode(record, time=datetime.now(timezone.utc), **own)
                 for record in ([records] if isinstance(records, Record) else records))
        stored, rejected, first_fault = 0, 0, ""
        for batch in map(self._courier.seal, _batches(lines)):
            try:
                receipt = self._deliver(batch)
            except Error as cause:
                in_doubt = batch.count if batch.in_doubt_at else 0
                doubt = f", and {in_doubt} may have been" if in_doubt else ""
                raise InsertError(f"{cause} ({stored} records were stored{doubt})", stored, rejected,
                                  in_doubt) from cause
            for fault in receipt["errors"][:0 if first_fault else 1]:
                first_fault = f"record {stored + rejected + fault['line']}: {fault['error']}"
            stored, rejected = stored + receipt["accepted"], rejected + receipt["rejected"]
        if rejected:
            raise InsertError(f"{first_fault} ({rejected} rejected, {stored} stored)", stored, rejected)
        return stored

    def search(self, *text: str | bytes, limit: int | None = None, **filters: Value) -> Iterator[Record]:
        """The stored records that match, oldest first, as they arrive; with a limit, the newest so many."""
        rows = self._search(self._filters(filters, text, limit))
        return (_rows.build(Record, row) for row in rows)

    def count(self, *text: str | bytes, **filters: Value) -> int:
        """How many stored records match."""
        rows = list(self._search([*self._filters(filters, text), ("count", "1")]))
        if not rows:
            raise PartialAnswerError("the log manager gave no count")
        return int(rows[0]["count"])

    def groups(self, by: str | Sequence[str], *text: str | bytes, limit: int | None = None,
               **filters: Value) -> list[Group]:
        """The matches by keys such as "host", "pattern" or "fields.K": the largest first, or by time."""
        keys = by.split(",") if isinstance(by, str) else list(by)
        rows = self._search([*self._filters(filters, text, limit), *_query.encode({"by": keys})])
        return [_rows.build(Group, {**row, "key": {key: row.get(key) for key in keys}}) for row in rows]

    def tail(self, *text: str | bytes, limit: int = 10, cursor: str | None = None, **filters: Value) -> Tail:
        """Follows every manager, from the last `limit` matches or after `cursor`."""
        for key in ("since", "until"):
            if not isinstance(filters.get(key), (date, timedelta, type(None))):
                # "5m" would mean a later time at each reconnection, and what lay between would be missed.
                raise TypeError(f"a tail's {key} must be a datetime or a timedelta")
        return Tail(self._managers, self._filters(filters, text), limit, cursor)

    def nodes(self, nodes: str | Iterable[str] | None = None, **filters: Value) -> list[Node]:
        """The nodes of a node set, or all, in name order."""
        return [_rows.build(Node, row) for row in self._state("/v1/nodes", {"nodes": nodes, **filters})]

    def jobs(self, **filters: Value) -> list[Job]:
        """The runs of jobs, by start."""
        return [_rows.build(Job, row) for row in self._state("/v1/jobs", filters)]

    def get(self, path: str, **params: Value) -> Iterator[dict[str, Any]]:
        """The lines of any other GET route of a manager, such as "/v1/job", as they arrive."""
        if not re.fullmatch(r"/v1/[\w/.-]*", path, re.ASCII):
            raise ValueError(f"{path!r} is not a path under /v1/; parameters are keyword arguments")
        return self._stream(Request(path, _query.encode(params), is_patient=True))

    def _filters(self, filters: Mapping[str, Value], text: Sequence[str | bytes] = (),
                 limit: int | None = None) -> Params:
        for key in _SHAPING_PARAMS.intersection(filters):
            raise TypeError(f"{key} is not a filter: use count(), groups() or get()")
        return [*_query.encode({"text": text or None, "limit": limit}),
                *_query.encode({"tz": self._zone, **filters})]

    def _deliver(self, batch: Batch) -> Row:
        deadline, pause = time.monotonic() + self._courier.service.timeout, 0.0
        while True:
            try:
                return self._courier.deliver(batch)
            except UnavailableError:
                pause = min(back_off(pause), deadline - time.monotonic())
                if pause <= 0:
                    raise
            time.sleep(pause)

    def _stream(self, request: Request) -> Iterator[Row]:
        """Reads the first line at once: until then another manager can be asked."""
        def begin(exchange: Exchange) -> Iterator[Row]:
            rows = exchange.begin(request)
            return itertools.chain(list(itertools.islice(rows, 1)), rows)

        return without_warnings(self._managers.ask_any(begin))

    def _search(self, params: Params) -> Iterator[Row]:
        """A manager stores what it has acknowledged before it searches, but knows nothing of the others.

        So each of several is first given a search that can match nothing.
        """
        managers, missed = self._managers, []
        nudge = Request("/v1/search", _query.encode({"count": 1, "received": 1, "until": "@1"}))
        for address in managers.addresses if len(managers.addresses) > 1 else ():
            try:
                with contextlib.suppress(RequestError):
                    list(managers.exchange(address, min(managers.timeout, _STORE_PATIENCE)).begin(nudge))
            except (UnavailableError, PartialAnswerError) as cause:
                missed.append(cause)
        rows = self._stream(Request("/v1/search", params, is_patient=True))
        for failure in missed:
            warn(f"one manager's newest records may be missing: {failure}")
        return rows

    def _state(self, path: str, filters: Mapping[str, Value]) -> Iterator[Row]:
        """No mirror may answer with less than this client has already seen."""
        params = [*self._filters(filters), *_query.encode({"min_change": self._seen_change or None})]

        def read(exchange: Exchange) -> list[Row]:
            rows = list(exchange.begin(Request(path, params, is_patient=True)))
            self._seen_change = max(self._seen_change, exchange.change)
            return rows

        return without_warnings(self._mirrors.ask_any(read))
