#!/usr/bin/env python3
"""Starts, reloads and stops a daemon as systemd would, and prints what it learns at each step.

    supervise.py NOTIFY_SOCKET API_SOCKET CONFIG COMMAND...

CONFIG is the daemon's file. For a second reload it is spoilt, and afterwards put back.
"""
import json
import os
import pathlib
import signal
import socket
import struct
import subprocess
import sys
import time

PATIENCE = 60
CREDENTIALS = struct.Struct("3i")


def status(path):
    """Tries once: a daemon that has said READY gets no second chance."""
    with socket.socket(socket.AF_UNIX) as api:
        api.settimeout(PATIENCE)
        api.connect(path)
        api.sendall(b"GET /v1/status HTTP/1.0\r\n\r\n")
        return json.loads(api.makefile("rb").read().partition(b"\r\n\r\n")[2])


def main(name, api, config, *command):
    supervisor = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    supervisor.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
    supervisor.settimeout(PATIENCE)
    supervisor.bind(name.replace("@", "\0", 1))
    daemon = subprocess.Popen(command, env={**os.environ, "NOTIFY_SOCKET": name}, stdout=sys.stderr)

    def notice():
        text, extras, _, _ = supervisor.recvmsg(4096, socket.CMSG_SPACE(CREDENTIALS.size))
        assert CREDENTIALS.unpack(extras[0][2])[0] == daemon.pid, f"another process sent {text}"
        state, *rest = text.decode().split("\n")
        print(state)
        return dict(line.split("=") for line in rest)

    def reload():
        before = time.monotonic_ns() // 1000
        daemon.send_signal(signal.SIGHUP)
        assert before <= int(notice()["MONOTONIC_USEC"]) <= time.monotonic_ns() // 1000
        notice()
        print("refused" if any("reload failed" in text for text in status(api)["problems"]) else "reloaded")

    file = pathlib.Path(config)
    settings = file.read_bytes()
    try:
        notice()
        assert status(api)["pid"] == daemon.pid
        print("answers")
        reload()
        file.write_bytes(settings + b"}")
        reload()
        daemon.terminate()
        notice()
        print("exit", daemon.wait(PATIENCE))
    finally:
        daemon.kill()
        file.write_bytes(settings)


main(*sys.argv[1:])
