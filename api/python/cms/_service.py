"""Daemons of one kind, any of which can answer."""

from __future__ import annotations

from typing import Callable, Iterable, Iterator, Sequence, TypeVar

from ._credentials import Credentials
from ._errors import ConfigError, PartialAnswerError, UnavailableError, warn
from ._exchange import Exchange, Row
from ._settings import Address

_T = TypeVar("_T")


def back_off(pause: float) -> float:
    """The seconds to wait after one more failure."""
    return min(max(2 * pause, 0.05), 2.0)


def without_warnings(rows: Iterable[Row]) -> Iterator[Row]:
    """Passes the warning lines to the warnings module, and yields the rest."""
    for row in rows:
        if next(iter(row), None) == "warning":
            warn(row["warning"])
        else:
            yield row


class Service:
    def __init__(self, title: str, addresses: Sequence[str], credentials: Credentials,
                 timeout: float) -> None:
        if not addresses:
            raise ConfigError(f"at least one address of {title} is needed")
        self.addresses = [Address.parse(text) for text in dict.fromkeys(addresses)]
        self.timeout = timeout
        self._title, self._credentials = title, credentials
        self._preferred = 0

    def exchange(self, address: Address, timeout: float | None = None) -> Exchange:
        return Exchange(self._title, address, self._credentials, timeout or self.timeout)

    def in_turn(self) -> list[Address]:
        """From the last that answered on."""
        first = self._preferred
        return self.addresses[first:] + self.addresses[:first]

    def prefer(self, address: Address) -> None:
        self._preferred = self.addresses.index(address)

    def prefer_another_than(self, address: Address) -> None:
        self._preferred = (self.addresses.index(address) + 1) % len(self.addresses)

    def ask_any(self, ask: Callable[[Exchange], _T]) -> _T:
        """Calls ask, which must change nothing, for one daemon after another until it succeeds."""
        failures: list[UnavailableError | PartialAnswerError] = []
        for address in self.in_turn():
            try:
                result = ask(self.exchange(address))
            except (UnavailableError, PartialAnswerError) as cause:
                failures.append(cause)
            else:
                self.prefer(address)
                return result
        if len(failures) == 1:
            raise failures[0]
        raise UnavailableError("; ".join(dict.fromkeys(map(str, failures)))) from failures[-1]
