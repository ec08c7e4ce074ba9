"""Following one manager's journal across lost connections, missing and repeating nothing."""

from __future__ import annotations

import threading
from typing import Callable, Iterator

from ._errors import PartialAnswerError, UnavailableError
from ._exchange import Exchange, Params, Request, Row
from ._service import Service, back_off
from ._settings import Address

_SHORTEST_SILENCE = 3.0  # a manager sends at least a cursor every second


class Follower:
    def __init__(self, service: Service, address: Address, filters: Params) -> None:
        self.address = address
        self.position = ""  # where the next connection resumes
        self.stopping = threading.Event()
        self._service, self._filters = service, filters
        self._exchange: Exchange | None = None
        self._rows: Iterator[Row] | None = None

    def connect(self, first_params: Params = (("limit", "0"),)) -> list[Row]:
        """Returns the lines up to the first cursor. Without that they could not be resumed from."""
        params = [*self._filters, *([("cursor", self.position)] if self.position else first_params)]
        self._exchange = exchange = self._service.exchange(self.address)
        rows, opening = exchange.begin(Request("/v1/tail", params, is_patient=True)), []
        for row in rows:
            opening.append(row)
            if "cursor" in row:
                exchange.expect_every(max(self._service.timeout, _SHORTEST_SILENCE))
                self.position, self._rows = row["cursor"], rows
                return opening
        raise PartialAnswerError(f"{exchange.name} closed the connection")

    def run(self, pass_on: Callable[[Row | Exception], None]) -> None:
        """Passes on lines until the last, a lasting error or stop(). An outage becomes one warning."""
        pause, in_outage = 0.0, self._rows is None
        while not self.stopping.wait(pause):
            try:
                for row in self._read():
                    pause, in_outage = 0.0, False
                    pass_on(row)
                    if "end" in row or self.stopping.is_set():
                        return
                raise PartialAnswerError(f"the log manager at {self.address.text} closed the connection")
            except (UnavailableError, PartialAnswerError) as cause:
                if not in_outage:
                    pass_on({"warning": f"{cause}; reconnecting"})
                pause, in_outage = back_off(pause), True
            except Exception as cause:
                pass_on(cause)
                return
            finally:
                self.close()

    def _read(self) -> Iterator[Row]:
        if self._rows is None:
            yield from self.connect()
        for row in self._rows or ():
            self.position = row.get("cursor", self.position)
            yield row

    def close(self) -> None:
        """Only for the thread that reads."""
        self._rows = None
        if self._exchange:
            self._exchange.close()

    def stop(self) -> None:
        self.stopping.set()
        if self._exchange:
            self._exchange.interrupt()
