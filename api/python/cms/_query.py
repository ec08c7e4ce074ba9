"""Keyword arguments as the parameters of a request."""

from __future__ import annotations

from datetime import date, datetime, timedelta, timezone
from typing import Iterable, Iterator, Mapping, Union

_Scalar = Union[str, bytes, int, date, timedelta]
Value = Union[_Scalar, Iterable[_Scalar], Mapping[str, object], None]


def stamp(time: datetime) -> str:
    """A time without a zone is local, as elsewhere in Python."""
    return time.astimezone(timezone.utc).isoformat(timespec="microseconds")


def _texts(key: str, value: object) -> Iterator[str]:
    if isinstance(value, bytes):
        yield value.decode(errors="surrogateescape")
    elif isinstance(value, str):
        yield value
    elif isinstance(value, int):
        yield str(int(value))
    elif isinstance(value, timedelta):
        yield f"{int(value.total_seconds())}s" if key == "for" else stamp(datetime.now(timezone.utc) - value)
    elif isinstance(value, date):
        yield stamp(value if isinstance(value, datetime) else datetime(value.year, value.month, value.day))
    elif isinstance(value, Mapping):
        for name, text in value.items():  # spelt as an insert stores them
            yield f"{name}={text.decode(errors='backslashreplace') if isinstance(text, bytes) else text}"
    elif isinstance(value, Iterable):
        items = list(value)
        if not items:  # leaving the condition out would select everything
            raise ValueError(f"{key} is empty; None leaves a condition out")
        for item in items:
            yield from _texts(key, item)
    else:
        raise TypeError(f"{key} cannot be {value!r}")


def encode(arguments: Mapping[str, Value]) -> list[tuple[str, str]]:
    """A trailing underscore is dropped, for the names that Python reserves."""
    return [(key.rstrip("_"), text) for key, value in arguments.items() if value is not None
            for text in _texts(key.rstrip("_"), value)]
