"""Where the daemons are. `cms config client` reads the configuration, so that the two never disagree."""

from __future__ import annotations

import json
import os
import re
import subprocess
from dataclasses import dataclass, fields
from typing import Sequence, Union

from ._errors import ConfigError

Path = Union[str, "os.PathLike[str]"]

_COMMAND_SECONDS = 60
_INET = re.compile(r"(https?://)?(?:\[([^\s/\[\]]+)\]|([^\s:/\[\]@]+)):([0-9]{1,5})/?", re.ASCII)


@dataclass(frozen=True)
class Address:
    text: str
    path: str = ""  # of a Unix socket
    host: str = ""
    port: int = 0
    is_tls: bool = False

    @staticmethod
    def parse(text: str) -> Address:
        if text.startswith("unix:") and text != "unix:":
            return Address(text, path=os.path.abspath(text[len("unix:"):]))
        match = _INET.fullmatch(text)
        if not match or not 0 < int(match[4]) < 65536:
            raise ConfigError(f"{text!r} is not an address: write unix:PATH, HOST:PORT or [IPV6]:PORT, "
                              "with https:// in front for TLS")
        return Address(text, host=match[2] or match[3], port=int(match[4]), is_tls=match[1] == "https://")


@dataclass(frozen=True)
class Settings:
    managers: Sequence[str]
    mirrors: Sequence[str]
    log: Sequence[str]
    token_file: Path | None = None
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    munge: bool = False
    munge_socket: str | None = None
    tz: str | None = None
    timeout_ms: float = 10_000


def discover(config: Path | None) -> Settings:
    command = ["cms", *(["--config", os.fspath(config)] if config is not None else []), "config", "client"]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True,
                              timeout=_COMMAND_SECONDS)
    except (OSError, subprocess.SubprocessError) as cause:
        raise ConfigError(f"cannot run cms, which reads the configuration: {cause}. "
                          "Put it on PATH, or give Client the managers' addresses") from None
    try:
        found = json.loads(done.stdout)
        return Settings(**{key.name: found[key.name] for key in fields(Settings) if key.name in found})
    except (ValueError, TypeError):
        complaint = done.stderr.decode(errors="replace").strip()
        raise ConfigError(complaint or "'cms config client' printed no settings") from None
