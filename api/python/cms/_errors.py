"""What the package raises and warns of."""

from __future__ import annotations

import sys
import warnings
from types import FrameType


class Error(Exception):
    """The base of the errors below."""


class ConfigError(Error):
    """The configuration, an address or a credential cannot be used."""


class UnavailableError(Error):
    """No daemon could answer. Trying again later may help."""


class PartialAnswerError(Error):
    """An answer broke off, so the rows before it are not all."""


class RequestError(Error):
    """A daemon refused the request, and would again. `status` is HTTP's."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


class AccessError(RequestError):
    """The caller is unknown, or its role is too low."""


class InsertError(Error):
    """Not all records were stored.

    `stored` are safe, `rejected` were bad, and `in_doubt` were sent but never acknowledged. Any that follow
    those were not stored.
    """

    def __init__(self, message: str, stored: int = 0, rejected: int = 0, in_doubt: int = 0) -> None:
        super().__init__(message)
        self.stored, self.rejected, self.in_doubt = stored, rejected, in_doubt


class GapError(Error):
    """A tail has missed records. It can be read on."""


class DaemonWarning(UserWarning):
    """An answer comes with a reservation, such as that it may be out of date."""


def warn(text: str) -> None:
    """Warns at the caller's line, however deep in the package this is."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, DaemonWarning, stacklevel=level)
