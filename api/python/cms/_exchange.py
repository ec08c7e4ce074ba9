"""One request to one daemon, and the JSON lines of its answer."""

from __future__ import annotations

import contextlib
import http.client
import io
import json
import os
import socket
from dataclasses import dataclass
from typing import Any, Callable, Dict, Iterator, Sequence, Tuple
from urllib.parse import urlencode

from ._credentials import Credentials
from ._errors import AccessError, Error, PartialAnswerError, RequestError, UnavailableError
from ._settings import Address

Row = Dict[str, Any]
Params = Sequence[Tuple[str, str]]

_SOCKET_PATH_MAX = 107
_FAULTS = (OSError, http.client.HTTPException, ValueError)


@dataclass(frozen=True)
class Request:
    path: str
    params: Params = ()
    body: bytes | None = None  # makes it a POST
    is_patient: bool = False  # silence is no failure for as long as the daemon answers others


def _connect_unix(path: str, timeout: float) -> socket.socket:
    with contextlib.ExitStack() as folders, contextlib.ExitStack() as on_failure:
        connection = on_failure.enter_context(socket.socket(socket.AF_UNIX))
        connection.settimeout(timeout)
        if len(os.fsencode(path)) > _SOCKET_PATH_MAX:
            folder = os.open(os.path.dirname(path), os.O_PATH | os.O_DIRECTORY)
            folders.callback(os.close, folder)
            path = f"/proc/self/fd/{folder}/{os.path.basename(path)}"
        connection.connect(path)
        on_failure.pop_all()
    return connection


class _Reader(io.RawIOBase):
    """A socket for http.client, whose own file cannot be read again after a timeout."""

    def __init__(self, connection: socket.socket, may_wait_on: Callable[[], bool]) -> None:
        self._connection, self._may_wait_on = connection, may_wait_on

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            try:
                return self._connection.recv_into(buffer)
            except socket.timeout:
                if not self._may_wait_on():
                    raise


class Exchange:
    def __init__(self, title: str, address: Address, credentials: Credentials, timeout: float) -> None:
        self.address = address
        self.name = f"{title} at {address.text}"
        self.may_have_acted = False
        self.status = 0
        self.change = 0  # the header Cms-Change
        self.refusal: Row = {}
        self._credentials, self._timeout = credentials, timeout
        self._is_patient = False
        self._connection: socket.socket | None = None

    def begin(self, request: Request) -> Iterator[Row]:
        """Returns the lines of a 200 answer, warnings included. The connection closes after the last."""
        self._is_patient = request.is_patient
        try:
            response = self._ask(request)
            if response.status != http.client.OK:
                raise self._read_refusal(response)
        except BaseException as cause:
            self.close()
            if isinstance(cause, _FAULTS):
                verb = "lost" if self.may_have_acted else "cannot reach"
                raise UnavailableError(f"{verb} {self.name}: {self._explain(cause)}") from cause
            raise
        return self._rows(response)

    def expect_every(self, seconds: float) -> None:
        """From now on, this much silence is a failure."""
        self._is_patient, self._timeout = False, seconds
        if self._connection:
            with contextlib.suppress(OSError):
                self._connection.settimeout(seconds)

    def interrupt(self) -> None:
        """From any thread: makes the one that reads fail."""
        if self._connection:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(self._connection, socket.SHUT_RDWR)  # beneath TLS, which is in use

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def _connect(self) -> socket.socket:
        address = self.address
        if address.path:
            return _connect_unix(address.path, self._timeout)
        context = self._credentials.tls() if address.is_tls else None
        connection = socket.create_connection((address.host, address.port), self._timeout)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return context.wrap_socket(connection, server_hostname=address.host) if context else connection

    def _head(self, request: Request) -> bytes:
        method, address = "GET" if request.body is None else "POST", self.address
        query = urlencode(request.params, errors="surrogateescape")
        host = f"[{address.host}]" if ":" in address.host else address.host
        lines = [f"{method} {request.path}{'?' if query else ''}{query} HTTP/1.1",
                 "Host: " + ("cms" if address.path else f"{host}:{address.port}")]
        authorization = self._credentials.authorization(address, method, request.path)
        if authorization:
            lines.append(f"Authorization: {authorization}")
        if request.body is not None:
            lines.append(f"Content-Length: {len(request.body)}")
        return "\r\n".join([*lines, "", ""]).encode()

    def _ask(self, request: Request) -> http.client.HTTPResponse:
        self._connection = self._connect()
        self._connection.sendall(self._head(request) + (request.body or b""))
        self.may_have_acted = True
        reader: Any = _Reader(self._connection, self._is_alive)
        response = http.client.HTTPResponse(reader)
        response.begin()
        if not response.chunked and response.length is None:  # http.client takes a cut head for a whole one
            raise http.client.IncompleteRead(b"")
        self.status = response.status
        self.change = int(response.getheader("Cms-Change", "0"))
        return response

    def _is_alive(self) -> bool:
        """Any answer shows that, so this asks for something that costs the daemon nothing."""
        if not self._is_patient:
            return False
        probe = Exchange("", self.address, self._credentials, self._timeout)
        with contextlib.closing(probe), contextlib.suppress(*_FAULTS):
            probe._ask(Request("/v1/"))
        return probe.status != 0

    def _read_refusal(self, response: http.client.HTTPResponse) -> Error:
        status = response.status
        with contextlib.suppress(*_FAULTS, TypeError):
            self.refusal = dict(json.loads(response.read(65536)))
        text = str(self.refusal.get("error", f"{self.name} answers with HTTP status {status}"))
        self.may_have_acted = status >= 500 and status != http.client.SERVICE_UNAVAILABLE
        if status >= 500:
            return UnavailableError(text)
        lack = self._credentials.lack(self.address)
        if status == http.client.UNAUTHORIZED and lack:
            text = f"{text} ({lack})"
        is_denied = status in (http.client.UNAUTHORIZED, http.client.FORBIDDEN)
        return (AccessError if is_denied else RequestError)(text, status)

    def _rows(self, response: http.client.HTTPResponse) -> Iterator[Row]:
        rest = b""
        try:
            # Unlike readline(), read1() tells a connection that was cut from the last chunk.
            while data := response.read1(65536):
                *lines, rest = (rest + data).split(b"\n")
                yield from map(self._parse, lines)
            if response.length or rest:
                raise http.client.IncompleteRead(rest)
        except _FAULTS as cause:
            raise PartialAnswerError(f"lost {self.name}: {self._explain(cause)}") from cause
        finally:
            self.close()

    def _parse(self, line: bytes) -> Row:
        row = json.loads(line) if line.startswith(b"{") else None
        if not isinstance(row, dict):
            raise ValueError("the answer is not JSON lines")
        if line.startswith(b'{"error":'):
            raise PartialAnswerError(row["error"])
        return row

    def _explain(self, cause: BaseException) -> str:
        if isinstance(cause, socket.timeout):
            return f"no answer for {self._timeout:g} s"
        if isinstance(cause, http.client.IncompleteRead):
            return "the connection closed before the end of the answer"
        if isinstance(cause, (FileNotFoundError, ConnectionRefusedError)):
            return f"{cause.strerror} (is it running?)"
        if isinstance(cause, http.client.BadStatusLine) and not isinstance(cause, OSError):
            return "the answer is not HTTP"
        return str(getattr(cause, "strerror", None) or cause)
