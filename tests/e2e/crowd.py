"""Open many connections to a port of the test's own daemon, on loopback, and hold them until killed.

Each sends standard input, as far as the kernel takes it. Then this prints "ready"."""

import argparse
import contextlib
import resource
import socket
import ssl
import sys
import time


def client_hello() -> bytes:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    outgoing = ssl.MemoryBIO()
    with contextlib.suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), outgoing, server_hostname="localhost").do_handshake()
    return outgoing.read()


def connect(port: int, data: bytes) -> socket.socket:
    sock = socket.socket()
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 17)
    sock.connect(("127.0.0.1", port))
    sock.setblocking(False)
    with contextlib.suppress(OSError):
        sock.send(data)
    return sock


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--tls", action="store_true", help="send the start of a TLS handshake instead")
    parser.add_argument("--drip", action="store_true", help="then send a byte a second")
    args = parser.parse_args()

    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    data = client_hello()[:100] if args.tls else sys.stdin.buffer.read()
    sockets = [connect(args.port, data) for _ in range(args.count)]
    print("ready", flush=True)
    for _ in range(300):
        time.sleep(1)
        for sock in sockets if args.drip else []:
            with contextlib.suppress(OSError):
                sock.send(b"x")


if __name__ == "__main__":
    main()
