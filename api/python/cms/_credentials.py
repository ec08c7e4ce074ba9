"""How a client proves itself over TCP: the first of a token, a certificate and MUNGE that it may read."""

from __future__ import annotations

import codecs
import ctypes
import functools
import os
import re
import ssl

from ._errors import ConfigError
from ._settings import Address, Path, Settings

_MUNGE_OPT_SOCKET = 8


def _check_token(token: str, where: str) -> str:
    if not re.fullmatch("[!-~]{1,1024}", token):
        raise ConfigError(f"{where}: a token has 1 to 1024 visible ASCII characters, without spaces")
    return token


def _read_token(path: Path) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(65536)
    except OSError as cause:
        raise ConfigError(f"{os.fspath(path)}: {cause.strerror}") from None
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    return _check_token(re.split("[\r\n]", text)[0].strip(), os.fspath(path))


@functools.lru_cache(maxsize=None)
def _libmunge() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL("libmunge.so.2")
    except OSError as cause:
        raise ConfigError(f"no MUNGE credential: {cause}") from None
    library.munge_ctx_create.restype = ctypes.c_void_p
    library.munge_ctx_strerror.restype = ctypes.c_char_p
    return library


def _encode_munge(socket: str | None, payload: bytes) -> str:
    library = _libmunge()
    context, credential = ctypes.c_void_p(library.munge_ctx_create()), ctypes.c_char_p()
    if not context:
        raise MemoryError
    try:
        if ((socket and library.munge_ctx_set(context, _MUNGE_OPT_SOCKET, os.fsencode(socket)))
                or library.munge_encode(ctypes.byref(credential), context, payload, len(payload))):
            # Not a ConfigError: munged may only be restarting.
            raise OSError(f"no MUNGE credential: {os.fsdecode(library.munge_ctx_strerror(context))}")
        return (credential.value or b"").decode()
    finally:
        library.free(credential)
        library.munge_ctx_destroy(context)


class Credentials:
    def __init__(self, settings: Settings, token: str | None) -> None:
        self._settings = settings
        self._token = None if token is None else _check_token(token.strip(), "token")
        self._tls: ssl.SSLContext | None = None
        self._lack = "neither a token nor MUNGE is configured"
        self._has_certificate = settings.cert_file is not None
        key_file = settings.key_file
        # One configuration serves root and users, so what only root may read is no error.
        if key_file and os.path.exists(key_file) and not os.access(key_file, os.R_OK, effective_ids=True):
            self._has_certificate, self._lack = False, f"{os.fspath(key_file)}: Permission denied"
        if token is None and settings.token_file is not None:
            try:
                self._token = _read_token(settings.token_file)
            except ConfigError as cause:
                self._lack = str(cause)

    def authorization(self, address: Address, method: str, path: str) -> str | None:
        if address.path:
            return None
        if self._token:
            return f"Bearer {self._token}"
        if self._settings.munge and not (address.is_tls and self._has_certificate):
            return "MUNGE " + _encode_munge(self._settings.munge_socket, f"cms {method} {path}".encode())
        return None

    def lack(self, address: Address) -> str | None:
        """Why nothing was shown, if that is so."""
        has_any = self._token or self._settings.munge or (address.is_tls and self._has_certificate)
        return None if has_any else self._lack

    def tls(self) -> ssl.SSLContext:
        if self._tls is None:
            settings = self._settings
            files = str(settings.ca_file)
            try:
                context = ssl.create_default_context(cafile=settings.ca_file)
                if settings.cert_file and self._has_certificate:
                    files = f"{settings.cert_file} or {settings.key_file}"
                    # Without a password, OpenSSL would ask for one on the terminal.
                    context.load_cert_chain(settings.cert_file, settings.key_file, password=b"")
            except OSError as cause:
                raise ConfigError(f"{files}: {cause.strerror}") from None
            context.minimum_version = ssl.TLSVersion.TLSv1_2
            # Python 3.13 made this the default, and would refuse a site's authority that cms accepts.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
            self._tls = context
        return self._tls
