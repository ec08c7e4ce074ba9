"""Sending batches of records so that a retry stores nothing twice."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import Sequence

from ._errors import PartialAnswerError, RequestError, UnavailableError
from ._exchange import Exchange, Request, Row
from ._service import Service
from ._settings import Address

BATCH_BYTES = 512 * 1024  # with one more line, still less than an agent takes


@dataclass
class _Numbering:
    client: str = field(default_factory=lambda: os.urandom(16).hex())
    batch: int = 1
    pid: int = field(default_factory=os.getpid)


@dataclass(eq=False)
class Batch:
    body: bytes
    count: int
    numbering: _Numbering
    # Only the daemon that may have taken it would know it again, so no other may be sent it.
    in_doubt_at: Address | None = None


class Courier:
    """Thread-safe and fork-safe: batches that are under way together are numbered under different ids."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self._idle: list[_Numbering] = []  # a daemon remembers only so many ids, so they are used again

    def seal(self, lines: Sequence[bytes]) -> Batch:
        try:
            while (numbering := self._idle.pop()).pid != os.getpid():
                pass
        except IndexError:
            numbering = _Numbering()
        return Batch(b"".join(lines), len(lines), numbering)

    def deliver(self, batch: Batch) -> Row:
        """Returns the daemon's receipt. After UnavailableError, and only then, it may be called again."""
        failures = []
        for address in [batch.in_doubt_at] if batch.in_doubt_at else self.service.in_turn():
            exchange = self.service.exchange(address)
            try:
                receipt = self._post(exchange, batch)
            except UnavailableError as cause:
                failures.append(str(cause))
                if not exchange.may_have_acted:
                    continue
                if not batch.in_doubt_at:
                    self.service.prefer_another_than(address)
                batch.in_doubt_at = address
                break
            self.service.prefer(address)
            batch.numbering.batch += 1
            self._idle.append(batch.numbering)
            return receipt
        raise UnavailableError("; ".join(failures))

    @staticmethod
    def _post(exchange: Exchange, batch: Batch) -> Row:
        params = [("client", batch.numbering.client), ("batch", str(batch.numbering.batch))]
        try:
            receipts = [row for row in exchange.begin(Request("/v1/log", params, batch.body))
                        if "accepted" in row]
        except PartialAnswerError as cause:
            raise UnavailableError(str(cause)) from cause
        except RequestError:
            if "accepted" in exchange.refusal:  # every line was bad
                return exchange.refusal
            raise
        if not receipts:
            raise UnavailableError(f"{exchange.name} has not acknowledged the records")
        return receipts[0]
