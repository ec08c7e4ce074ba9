"""Records, groups, nodes and jobs, and their lines of JSON. A key without a value is None, or empty."""

from __future__ import annotations

import base64
import dataclasses
import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Mapping, Sequence, TypeVar

from ._exchange import Row
from ._query import stamp

_T = TypeVar("_T", "Record", "Group", "Node", "Job")
_TIME_KEYS = ("time", "received", "first", "last", "since", "submit", "start", "end")

# One more than a manager keeps, so that it cuts, flags and counts what is too long.
_MESSAGE_BYTES = 64 * 1024 + 1
_NAME_CHARACTERS = 256
_FIELDS_BYTES = 56 * 1024


@dataclass(frozen=True)
class Record:
    """A line of the log. The manager sets cname, received, origin and trusted, and ignores yours."""

    message: str = ""
    time: datetime | None = None
    severity: str = "notice"
    facility: str = "user"
    host: str | None = None
    program: str | None = None
    pid: str | None = None
    msgid: str | None = None
    type: str | None = None
    job: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    source: str = "app"
    count: int = 1
    message_bytes: bytes | None = None  # in answers, only if they are not UTF-8; message then shows \xNN
    cname: str | None = None
    received: datetime | None = None
    origin: str | None = None
    trusted: bool = False
    imported: bool = False
    context: bool = False  # a neighbour of a match
    pattern: str | None = None

    @property
    def raw(self) -> bytes:
        """The exact bytes of the message."""
        return _bytes_of(self.message) if self.message_bytes is None else self.message_bytes


@dataclass(frozen=True)
class Group:
    """The records that agree in some keys. `key` has each of them, with None where they have no value."""

    key: Mapping[str, str | None]
    count: int
    first: datetime
    last: datetime
    nodes: str = ""


@dataclass(frozen=True)
class Node:
    name: str
    state: str
    reason: str | None = None
    since: datetime | None = None
    set_by: str | None = None
    source: str | None = None
    cname: str | None = None
    nid: int | None = None
    type: str | None = None
    aliases: Sequence[str] = field(default_factory=list)
    cabinet: str | None = None
    chassis: str | None = None
    slot: str | None = None
    opinions: Sequence[Mapping[str, Any]] = field(default_factory=list)
    jobs: Sequence[str] = field(default_factory=list)
    attrs: Mapping[str, str] = field(default_factory=dict)
    readings: Sequence[Mapping[str, Any]] = field(default_factory=list)
    stale: bool = False


@dataclass(frozen=True)
class Job:
    """One run of a job."""

    id: str
    state: str
    step: str | None = None
    array_id: str | None = None
    scheduler: str | None = None
    cluster: str | None = None
    name: str | None = None
    user: str | None = None
    uid: int | None = None
    account: str | None = None
    partition: str | None = None
    exit_code: int | None = None
    signal: int | None = None
    submit: datetime | None = None
    start: datetime | None = None
    end: datetime | None = None
    end_unknown: bool = False
    nodes: str | None = None
    node_count: int | None = None
    exec_host: str | None = None
    reservation: str | None = None
    apid: str | None = None
    batch_id: str | None = None
    stale: bool = False


def build(kind: type[_T], row: Row) -> _T:
    """Leaves out the keys of a newer daemon."""
    values = {key: value for key, value in row.items() if key in kind.__dataclass_fields__}
    for key in _TIME_KEYS:
        if key in values:
            values[key] = datetime.fromisoformat(values[key].replace("Z", "+00:00"))
    if "message_base64" in row:
        values["message_bytes"] = base64.b64decode(row["message_base64"])
    return kind(**values)


def _bytes_of(text: str) -> bytes:
    """Python keeps the stray bytes of file names and arguments as lone surrogates."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace")


def _clean(value: object, limit: int) -> str:
    data = value[:limit] if isinstance(value, bytes) else _bytes_of(str(value)[:limit])
    return data.decode(errors="backslashreplace")


def _dump(row: Row) -> bytes:
    return json.dumps(row, ensure_ascii=False, separators=(",", ":")).encode()


def _encode_fields(fields: Mapping[str, object]) -> dict[str, str]:
    """A manager would drop a long value whole. This cuts it, and lets the short ones go first."""
    pairs = [(_clean(key, _NAME_CHARACTERS).replace("\0", r"\x00"), _clean(value, _FIELDS_BYTES + 1))
             for key, value in fields.items()]
    kept, room = {}, _FIELDS_BYTES
    for key, value in sorted(pairs, key=lambda pair: len(pair[1])):
        while (size := len(_dump({key: value}))) > room:
            kept["truncated"] = "true"
            if not value:
                break
            value = value[:len(value) * room // size]
        else:
            kept[key] = value
            room -= size
    return {key: kept[key] for key in [*dict(pairs), "truncated"] if key in kept}


def encode(record: Record, **defaults: Any) -> bytes:
    """A line for POST /v1/log, of bounded length. defaults stand in for the keys that are None."""
    absent = {key: value for key, value in defaults.items() if getattr(record, key) is None}
    record = dataclasses.replace(record, **absent) if absent else record
    line: Row = {"count": record.count}
    for key in ("severity", "facility", "source", "host", "program", "pid", "msgid", "type", "job"):
        if getattr(record, key) is not None:
            line[key] = _clean(getattr(record, key), _NAME_CHARACTERS)
    if record.time:
        line["time"] = stamp(record.time)
    if record.fields:
        line["fields"] = _encode_fields(record.fields)
    data = record.raw[:_MESSAGE_BYTES + 3]  # with room to end a character
    try:
        line["message"] = data.decode()
    except UnicodeDecodeError:
        line["message_base64"] = base64.b64encode(data).decode()
    return _dump(line) + b"\n"
